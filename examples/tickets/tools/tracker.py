"""An MCP server for a tracker that is one JSON file, named by TICKETS_FILE."""

import json
import os
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("tracker")


# The tools are async and never wait, so that no two of them use the file at once.
@server.tool()
async def open_ticket(key: str, title: str, body: str = "") -> str:
    """Open a ticket, and return its id and address."""
    tickets = _read()
    id = f"T-{len(tickets) + 1}"
    _write(tickets | {id: {"key": key, "title": title, "body": body, "status": "open"}})
    return json.dumps({"id": id, "url": f"https://tracker.example/{id}"})


@server.tool()
async def close_ticket(id: str, outcome: str) -> str:
    """Close a ticket."""
    tickets = _read()
    tickets[id] |= {"status": "closed", "outcome": outcome}
    _write(tickets)
    return f"{id} is closed."


def _read() -> dict[str, dict[str, str]]:
    file = Path(os.environ["TICKETS_FILE"])
    return json.loads(file.read_text()) if file.exists() else {}


def _write(tickets: dict[str, dict[str, str]]) -> None:
    Path(os.environ["TICKETS_FILE"]).write_text(json.dumps(tickets, indent=2))


if __name__ == "__main__":
    server.run()
