"""`/desk`: every command, by name. Replies are private."""

import dataclasses
from collections.abc import Awaitable, Callable

from bot.desk import erasure, incidents, receipts
from bot.desk.content import Content
from bot.desk.desk import Desk
from bot.desk.inputs import Command

# A handler is given the text after its name. It checks who is asking, and may refuse.
Handler = Callable[[Desk, Command], Awaitable[Content]]

COMMANDS: dict[str, Handler] = {
    "incident": incidents.command,
    "receipt": receipts.command,
    "erase": erasure.erase_command,
    "export": erasure.export_command,
}


async def run(desk: Desk, given: Command) -> Content:
    name, _, rest = given.text.strip().partition(" ")
    return await COMMANDS[name.lower()](desk, dataclasses.replace(given, text=rest.strip()))
