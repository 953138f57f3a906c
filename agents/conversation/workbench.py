"""An agent's tools for the length of one task: it runs look-ups, and only proposes changes."""

import asyncio
import dataclasses
from collections.abc import Sequence

from agents.config.catalogue import FETCH_ARTIFACT
from agents.config.registry import Registry
from agents.conversation import prompting
from agents.llm import addresses, flagging
from agents.llm.model import Tool, ToolReply, ToolRequest
from agents.session.turn import Propose, Trail
from agents.tools.calls import Call, Caller, Result, Spec, ToolRefused, ToolUse
from agents.tools.gateway import Gateway

UNKNOWN_TOOL = "(unknown)"  # in the audit trail, for a name that a model made up
MOST_AT_ONCE = 8


class Workbench:
    def __init__(self, gateway: Gateway, registry: Registry, caller: Caller, trail: Trail) -> None:
        self._gateway, self._registry, self._trail = gateway, registry, trail
        self._stored = caller.artifacts
        self._caller = dataclasses.replace(caller, artifacts=self._artifact)
        self.specs: list[Spec] = []
        self.results: list[tuple[Call, Result]] = []

    @classmethod
    async def open(
        cls, gateway: Gateway, registry: Registry, caller: Caller, trail: Trail
    ) -> "Workbench":
        bench = cls(gateway, registry, caller, trail)
        bench.specs = await gateway.offered(registry, caller)
        return bench

    @property
    def tools(self) -> list[Tool]:
        return [Tool(s.name, flagging.mark(s.description).text, s.schema) for s in self.specs]

    @property
    def used(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(call.tool for call, result in self.results if result.ok))

    def links(self) -> set[str]:
        """The addresses that tools supplied, less any that the model could have put there."""
        # A query can spell out any address, and its result can be read back as an artifact.
        queries = {spec.name for spec in self.specs if spec.config.database}
        unsafe = queries and queries | {FETCH_ARTIFACT}
        texts = [r.text for call, r in self.results if r.ok and call.tool not in unsafe]
        own = [str(value) for call, _ in self.results for value in call.arguments.values()]
        return addresses.supplied(texts) - addresses.supplied(own)

    def recap(self) -> str:
        """The results so far, for a fresh attempt that should not need to ask again."""
        return "".join(
            f"{prompting.result(result.text, call.tool, call.arguments)}\n"
            for call, result in self.results
            if result.ok
        )

    async def use(self, requests: Sequence[ToolRequest]) -> list[ToolReply] | Propose:
        """Answer every request, unless one is a change: then nothing runs, and it is proposed."""
        prepared = [await self._prepare(request, n) for n, request in enumerate(requests)]
        tools = self._registry.catalogue.tools
        changes = [c for c in prepared if isinstance(c, Call) and not tools[c.tool].runs_in_turn]
        if not changes:
            return await asyncio.gather(*map(self._reply, requests, prepared))
        self._touch(changes[0].tool)
        self._record(changes[0].tool, "proposed")
        for other in changes[1:]:
            self._record(other.tool, "refused:second_change")
        return Propose(changes[0])

    async def _prepare(self, request: ToolRequest, position: int) -> Call | ToolRefused:
        try:
            if position >= MOST_AT_ONCE:
                raise ToolRefused("too_many", f"Make at most {MOST_AT_ONCE} calls at once.")
            return await self._gateway.prepare(
                self._registry, self._caller, request.name, request.arguments
            )
        except ToolRefused as refusal:
            return self._refused(request.name, refusal)

    async def _reply(self, request: ToolRequest, call: Call | ToolRefused) -> ToolReply:
        outcome = await self._run(call) if isinstance(call, Call) else call
        if isinstance(outcome, ToolRefused):
            return ToolReply(request.id, prompting.result(f"Refused. {outcome.detail}"), False)
        return ToolReply(request.id, prompting.result(outcome.text), outcome.ok)

    async def _run(self, call: Call) -> Result | ToolRefused:
        try:
            result = await self._gateway.run(self._registry, self._caller, call)
        except ToolRefused as refusal:
            return self._refused(call.tool, refusal)
        except asyncio.CancelledError:  # the task's deadline passed
            self._record(call.tool, "unknown")
            raise
        self._touch(call.tool)
        self._record(call.tool, result.code)
        self.results.append((call, result))
        self._trail.flagged += result.flagged
        if result.artifact and result.artifact not in self._trail.artifacts:
            self._trail.artifacts.append(result.artifact)
        return result

    async def _artifact(self, id: str) -> str | None:
        """Those made in this task are not stored yet."""
        made = (artifact.text for artifact in self._trail.artifacts if artifact.id == id)
        return next(made, None) or await self._stored(id)

    def _touch(self, tool: str) -> None:
        if self._registry.catalogue.tools[tool].private_data:
            self._trail.discreet = self._trail.restricted = True

    def _refused(self, tool: str, refusal: ToolRefused) -> ToolRefused:
        self._record(tool, f"refused:{refusal.code}")
        return refusal

    def _record(self, tool: str, outcome: str) -> None:
        name = tool if tool in self._registry.catalogue.tools else UNKNOWN_TOOL
        self._trail.tool_calls.append(ToolUse(self._caller.agent.id, name, outcome))
