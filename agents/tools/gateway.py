"""The one way to a tool: what the agent may ever do, and the person may, and the task was given."""

import asyncio
import importlib
import logging
from collections.abc import Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Self

from agents import tracing
from agents.config.catalogue import Json, Signature, ToolConfig
from agents.config.registry import Agent, Registry
from agents.llm import flagging
from agents.text import clean
from agents.tools import builtin, schemas
from agents.tools.artifacts import Artifact
from agents.tools.calls import Call, Caller, Code, Result, Spec, ToolFailed, ToolRefused

if TYPE_CHECKING:
    from agents.tools.servers import Server

__all__ = ["Call", "Caller", "Gateway", "Result", "Spec", "ToolRefused", "permitted"]

log = logging.getLogger(__name__)

INLINE_CHARACTERS = 8000  # a longer result becomes an artifact
START_CHARACTERS = 2000
MAX_RESULT_CHARACTERS = 1_000_000
THREADS = 16


def permitted(registry: Registry, caller: Caller, name: str) -> ToolConfig:
    """Raises `ToolRefused`. The registry decides, even if the caller's agent is an older one."""
    agent = registry.agents.get(caller.agent.id)
    if agent is None or name not in agent.config.tools:
        raise ToolRefused("unlisted", "You have no such tool.")
    config = registry.catalogue.tools[name]
    if config.audience and caller.identities.isdisjoint(config.audience):
        raise ToolRefused("audience", "This tool is not for this requester.")
    if not agent.is_open_to(caller.identities):
        raise ToolRefused("audience", "This specialist is not for this requester.")
    if caller.scopes is not None and name not in caller.scopes:
        raise ToolRefused("not_delegated", "This task may not use this tool.")
    if config.identity and not caller.person:
        raise ToolRefused("identity", "This tool acts for a requester, and there is none.")
    return config


class Gateway:
    """One for the process. It is given the registry with each call, so it follows reloads."""

    def __init__(self, environ: Mapping[str, str], *, sql: builtin.Query | None = None) -> None:
        self._environ = environ
        self._sql = sql
        self._servers: dict[tuple[str, str], tuple[Hashable, Server]] = {}
        self._replaced: list[Server] = []
        # Its own threads, so that functions that hang cannot hold up search.
        self._threads = ThreadPoolExecutor(THREADS, "tool")

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        servers = [*self._replaced, *(server for _, server in self._servers.values())]
        await asyncio.gather(*(server.close() for server in servers))

    async def offered(self, registry: Registry, caller: Caller) -> list[Spec]:
        """The tools that this caller may use, less any that cannot be reached."""
        names = dict.fromkeys(caller.agent.config.tools)
        specs = await asyncio.gather(*(self._spec(registry, caller, name) for name in names))
        return [spec for spec in specs if spec]

    async def prepare(self, registry: Registry, caller: Caller, name: str, arguments: Json) -> Call:
        """The call as it would be sent. Raises `ToolRefused`."""
        config = permitted(registry, caller, name)
        if config.identity:
            if config.identity in arguments:
                raise ToolRefused("identity", "This tool acts for the requester and nobody else.")
            arguments = {config.identity: caller.person, **arguments}
        try:
            signature = await self._signature(registry, caller, name)
        except ToolFailed as failure:
            raise ToolRefused("unavailable", str(failure)) from None
        schemas.check(arguments, signature.schema, config.identity)
        return Call(name, dict(arguments), config.needs_approval, config.approver)

    async def run(
        self, registry: Registry, caller: Caller, call: Call, *, approved: bool = False
    ) -> Result:
        """Send the call once. Raises `ToolRefused` unless today's rules still allow it."""
        config = permitted(registry, caller, call.tool)
        if config.needs_approval and not approved:
            raise ToolRefused("unapproved", "This call needs approval.")
        if config.identity and call.arguments.get(config.identity) != caller.person:
            raise ToolRefused("identity", "This call was prepared for someone else.")
        named = {"gen_ai.tool.name": call.tool}
        with tracing.operation("execute_tool", call.tool, caller.agent.id, named) as span:
            result = _result(call.tool, *await self._attempt(registry, caller, call, config))
            span.set_attributes({"desk.outcome": result.code, "desk.flagged": result.flagged})
            if result.artifact:
                span.set_attribute("desk.artifact.ids", [result.artifact.id])
            if not result.ok:
                tracing.fail(span, result.code)
            return result

    async def _spec(self, registry: Registry, caller: Caller, name: str) -> Spec | None:
        try:
            config = permitted(registry, caller, name)
        except ToolRefused:
            return None
        try:
            signature = await self._signature(registry, caller, name)
            schema = schemas.shown(signature.schema, config.identity)
        except (ToolFailed, ToolRefused) as error:
            log.warning("tool_left_out", extra={"tool": name, "cause": str(error)})
            return None
        return Spec(name, config.description or signature.description, schema, config)

    async def _signature(
        self, registry: Registry, caller: Caller, name: str, *, fresh: bool = False
    ) -> Signature:
        catalogue, agent = registry.catalogue, registry.agents[caller.agent.id]
        config = catalogue.tools[name]
        for needed in catalogue.credentials_for(name):
            if needed not in self._credentials(agent):
                raise ToolFailed(f"{agent.config.credentials[needed]} is not set.")
        if config.server:
            server = await self._server(registry, agent, config.server)
            listed = await server.signatures(fresh=fresh)
            if signature := listed.get(config.remote_name or name):
                return signature
            raise ToolFailed("The server has no such tool.")
        if config.function:
            return catalogue.functions[name].signature
        return builtin.SQL if config.database else builtin.FETCH

    async def _attempt(
        self, registry: Registry, caller: Caller, call: Call, config: ToolConfig
    ) -> tuple[Code, str]:
        try:
            signature = await self._signature(registry, caller, call.tool, fresh=True)
        except ToolFailed as failure:
            return "error", str(failure)
        schemas.check(call.arguments, signature.schema, config.identity)
        try:
            async with asyncio.timeout(config.seconds):
                return "ok", await self._send(registry, caller, call, config)
        except ToolFailed as failure:
            return "error", str(failure)
        except (Exception, SystemExit) as error:  # its message may hold a credential
            cause = type(error).__name__
            log.warning("tool_result_unknown", extra={"tool": call.tool, "error": cause})
            return "unknown", f"The tool gave no answer ({cause})."

    async def _send(
        self, registry: Registry, caller: Caller, call: Call, config: ToolConfig
    ) -> str:
        agent, given = registry.agents[caller.agent.id], call.arguments
        credentials = self._credentials(agent)
        if config.server:
            server = await self._server(registry, agent, config.server)
            return await server.call(config.remote_name or call.tool, given)
        if config.function:
            function = registry.catalogue.functions[call.tool]
            return await builtin.python(function, given, credentials, self._threads)
        if config.database:
            if self._sql is None:
                raise ToolFailed("This process cannot reach databases.")
            url = credentials[config.database]
            return await builtin.sql(self._sql, url, given["query"], config)
        start = int(given.get("start", 0))
        return await builtin.fetch_artifact(caller.artifacts, given["id"], start)

    def _credentials(self, agent: Agent) -> dict[str, str]:
        named = agent.config.credentials.items()
        return {name: value for name, variable in named if (value := self._environ.get(variable))}

    async def _server(self, registry: Registry, agent: Agent, name: str) -> "Server":
        if not self._servers:
            await asyncio.to_thread(importlib.import_module, "agents.tools.servers")
        from agents.tools.servers import Server

        config, credentials = registry.catalogue.servers[name], self._credentials(agent)
        version = (config, registry.path, registry.catalogue.version, tuple(credentials.items()))
        known, server = self._servers.get((agent.id, name), (None, None))
        if server and known == version:
            return server
        if server:
            server.retire()
            self._replaced.append(server)
        server = Server(name, config, registry.path, credentials)
        self._servers[agent.id, name] = version, server
        return server


def _result(tool: str, code: Code, text: str) -> Result:
    artifact = None
    if len(text) > MAX_RESULT_CHARACTERS:
        cut = f"(Only the first {MAX_RESULT_CHARACTERS} of {len(text)} characters were kept.)\n"
        text = cut + text[:MAX_RESULT_CHARACTERS]
    text = clean(text)
    if len(text) > INLINE_CHARACTERS:
        artifact = Artifact.of(tool, text)
        rest = f"(This is only the start. All {len(text)} characters are artifact {artifact.id}.)"
        text = f"{text[:START_CHARACTERS]}\n{rest}"
    return Result(text, code == "ok", code, flagging.mark(text).flagged, artifact)
