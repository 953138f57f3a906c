"""Finding the row that a command is aimed at."""

from typing import TypeVar

from bot.desk.core.desk import Desk, Refused
from bot.domain.commands import Command
from bot.store.tables import Aimable

Row = TypeVar("Row", bound=Aimable)


async def row(desk: Desk, table: type[Row], command: Command, missing: str = "gone") -> Row:
    """The row as it stands. It is refused if its id has since been given to another."""
    async with desk.reading() as db:
        found = await db.get(table, command.target.id)
    if found is None:
        raise Refused(desk.words(missing))
    if found.target != command.target:
        raise Refused(desk.words("stale_button"))
    return found
