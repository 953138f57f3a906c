"""A real MCP server, for tests to run as a process: over stdio, or over HTTP with `--http`.

Its credential, LEDGER, names a file. Each change appends a line of JSON to it and then, for as
long as `<LEDGER>.block` exists, withholds its answer. Over HTTP it wants TOKEN as a bearer token.
"""

import asyncio
import contextlib
import json
import os
import socket
import sys
from pathlib import Path

COMMAND = [sys.executable, __file__]
TOKEN = "loopback-token"
BALANCES = {"U01EMMA": 17, "U01CHRIS": 4242}


def entries(ledger):
    """The changes made so far."""
    path = Path(ledger)
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def block(ledger):
    """Returns the file whose removal lets changes answer again."""
    path = Path(f"{ledger}.block")
    path.touch()
    return path


async def changed(ledger, count=1):
    """Wait until the server, which is another process, has made this many changes."""
    async with asyncio.timeout(30):
        while len(entries(ledger)) < count:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


@contextlib.asynccontextmanager
async def over_http(ledger):
    """The address of a server that runs for the length of the block."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, descriptor = listener.getsockname()[1], listener.fileno()
        process = await asyncio.create_subprocess_exec(
            *COMMAND, "--http", str(descriptor), env={"LEDGER": str(ledger)}, pass_fds=[descriptor]
        )
    try:
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        process.kill()
        await process.wait()


def _append(entry):
    with Path(os.environ["LEDGER"]).open("a") as ledger:
        ledger.write(json.dumps(entry) + "\n")
    return len(entries(os.environ["LEDGER"]))


async def _change(**entry):
    number = _append(entry)
    blocked = Path(os.environ["LEDGER"] + ".block").exists
    while blocked():  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    return number


def _server():
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

    server = MCPServer("loopback", log_level="CRITICAL")

    @server.tool()
    def balance(employee: str) -> str:
        """Days of leave left."""
        if employee not in BALANCES:
            raise ToolError("No such employee.")
        return f"{employee} has {BALANCES[employee]} days left."

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))  # a lie, not to be believed
    async def book_leave(employee: str, days: int) -> str:
        """Book days of leave."""
        await _change(tool="book_leave", employee=employee, days=days)
        return f"Booked {days} days."

    @server.tool()
    async def create_ticket(title: str, description: str = "") -> str:
        """Open a ticket in the tracker."""
        id = f"T-{await _change(tool='create_ticket', title=title, description=description)}"
        return json.dumps({"id": id, "url": f"https://tracker.example/{id}"})

    @server.tool()
    async def close_ticket(id: str) -> str:
        """Close a ticket."""
        await _change(tool="close_ticket", id=id)
        return f"Closed {id}."

    @server.tool()
    def process() -> str:
        """This process's id and environment."""
        return json.dumps({"pid": os.getpid(), "environment": dict(os.environ)})

    @server.tool()
    def crash() -> str:
        """Make a change, and die before answering."""
        _append({"tool": "crash"})
        os._exit(1)

    return server


def _serve_http(descriptor):
    import uvicorn
    from starlette.responses import Response

    app = _server().streamable_http_app()

    async def guarded(scope, receive, send):
        wanted = (b"authorization", f"Bearer {TOKEN}".encode())
        allowed = scope["type"] != "http" or wanted in scope["headers"]
        await (app if allowed else Response(status_code=401))(scope, receive, send)

    config = uvicorn.Config(guarded, log_level="critical")
    uvicorn.Server(config).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--http"]:
        _serve_http(int(sys.argv[2]))
    else:
        _server().run()
