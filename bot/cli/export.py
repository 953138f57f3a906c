"""`desk export`: everything that is stored about one person."""

import json
from typing import Annotated, Any

import typer

from bot.cli.running import fail, run


def export(person: Annotated[str, typer.Argument(help="Their id, such as U01ABC.")]) -> None:
    """Print everything that is stored about one person, as JSON."""
    tables = run(_read(person))
    if not any(tables.values()):
        fail(f"Nothing is stored about {person}. Give their id, not their name.")
    typer.echo(json.dumps(tables, indent=2, ensure_ascii=False, default=str))


async def _read(person: str) -> dict[str, list[dict[str, Any]]]:
    from sqlalchemy.ext.asyncio import AsyncSession

    from bot.settings import Settings
    from bot.store import database, personal

    async with database.opened(Settings()) as engine, AsyncSession(engine) as db:
        return await personal.export(db, person)
