"""One agent's connection to one MCP server. The SDK is slow to import, so import this late."""

import asyncio
import contextlib
import contextvars
import json
import logging
import os
import sys
import time
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

import mcp
from mcp import types
from mcp.client.oauth import BearerAuth
from mcp.client.stdio import stdio_client
from mcp.shared.exceptions import MCPError, SessionNotFoundError

from agents.config.catalogue import Json, ServerConfig, Signature
from agents.tools.calls import ToolFailed

log = logging.getLogger(__name__)
logging.getLogger("mcp").setLevel(logging.CRITICAL)  # its lines quote requests and results

REST_SECONDS = 30  # after a failure, so that turns do not each wait for a server that is down
_NEVER_STARTED = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)


class _Link:
    """An open client. The SDK must be left by the task that entered it, so it gets its own."""

    def __init__(self, opening: contextlib.AbstractAsyncContextManager[mcp.Client]) -> None:
        self._client: asyncio.Future[mcp.Client | None] = asyncio.Future()
        self._users = 0
        self._retired = False
        self.task = asyncio.create_task(self._hold(opening), context=contextvars.Context())
        self.task.add_done_callback(self._ended)

    def _ended(self, _: object) -> None:
        if not self._client.done():
            self._client.set_result(None)

    async def _hold(self, opening: contextlib.AbstractAsyncContextManager[mcp.Client]) -> None:
        try:
            async with opening as client:
                self._client.set_result(client)
                await asyncio.Future()
        except Exception as error:
            log.warning("tool_server_closed", extra={"error": type(error).__name__})

    @contextlib.asynccontextmanager
    async def used(self) -> AsyncIterator[mcp.Client]:
        self._users += 1
        try:
            client = await asyncio.shield(self._client)
            if client is None or self.task.done():
                raise ToolFailed("The tool's server cannot be reached.")
            yield client
        finally:
            self._users -= 1
            if self._retired:
                self.retire()

    def retire(self) -> None:
        """Close as soon as no call is under way."""
        self._retired = True
        if not self._users:
            self.close()

    def close(self) -> None:
        if not self.task.cancelling():  # a second cancellation would cut its clean-up short
            self.task.cancel()


class Server:
    def __init__(
        self, name: str, config: ServerConfig, folder: Path, credentials: Mapping[str, str]
    ) -> None:
        self._name, self._config = name, config
        self._folder, self._credentials = folder, credentials
        self._link: _Link | None = None
        self._links: list[_Link] = []  # with those that are still closing
        self._signatures: dict[str, Signature] | None = None
        self._resting_until = 0.0

    async def signatures(self, *, fresh: bool = False) -> Mapping[str, Signature]:
        """Its tools by name. Asking afresh also proves, just before a call, that it is there."""
        if not fresh and self._signatures is not None:
            return self._signatures
        if fresh or time.monotonic() >= self._resting_until:
            for _ in range(2 if self._link else 1):  # an old connection may just have gone stale
                if (listed := await self._list()) is not None:
                    self._signatures = listed
                    return listed
            self._signatures, self._resting_until = None, time.monotonic() + REST_SECONDS
        raise ToolFailed("The tool's server cannot be reached.")

    async def call(self, tool: str, arguments: Json) -> str:
        async with self._connected().used() as client:
            try:
                result = await client.call_tool(tool, arguments)
            except MCPError as error:
                if error.code in _NEVER_STARTED or isinstance(error, SessionNotFoundError):
                    raise ToolFailed(error.message) from None
                raise
        if result.is_error:
            raise ToolFailed(_text(result))
        return _text(result)

    def retire(self) -> None:
        for link in self._links:
            link.retire()
        self._link = None

    async def close(self) -> None:
        for link in self._links:
            link.close()
        await asyncio.gather(*(link.task for link in self._links), return_exceptions=True)

    def _connected(self) -> _Link:
        if self._link is None:
            self._link = _Link(self._open())
            self._links = [*(link for link in self._links if not link.task.done()), self._link]
        return self._link

    async def _list(self) -> dict[str, Signature] | None:
        link = self._connected()
        try:
            async with asyncio.timeout(self._config.seconds), link.used() as client:
                page = await client.list_tools()
                tools = list(page.tools)
                while page.next_cursor:
                    page = await client.list_tools(cursor=page.next_cursor)
                    tools += page.tools
        except Exception as error:
            extra = {"server": self._name, "error": type(error).__name__}
            log.warning("tool_server_unreachable", extra=extra)
            link.retire()
            if self._link is link:
                self._link = None
            return None
        return {tool.name: Signature(tool.description or "", tool.input_schema) for tool in tools}

    @contextlib.asynccontextmanager
    async def _open(self) -> AsyncIterator[mcp.Client]:
        config = self._config
        async with contextlib.AsyncExitStack() as stack:
            if config.url:
                client = mcp.Client(
                    config.url,
                    auth=BearerAuth(self._credentials[config.token]) if config.token else None,
                    keep_open_on_network_error=True,
                    cache=None,
                    validate_tool_results=False,
                )
            else:
                program, *arguments = config.command
                process = mcp.StdioServerParameters(
                    command=sys.executable if program == "python" else program,
                    args=arguments,
                    env=dict(self._credentials),  # the SDK adds PATH, HOME and a few like them
                    cwd=self._folder,
                )
                # What a server prints may quote a request, and the desk's log holds no such text.
                nowhere = stack.enter_context(Path(os.devnull).open("w"))  # noqa: ASYNC230, SIM115
                transport = stdio_client(process, errlog=nowhere)
                client = mcp.Client(transport, cache=None, validate_tool_results=False)
            yield await stack.enter_async_context(client)


def _text(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_block_text, result.content))


def _block_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"(Left out: {block.type} content.)"
