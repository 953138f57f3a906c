"""`desk articles`."""

from pathlib import Path

import typer

from bot.cli.running import DeskOption, fail, run


def articles(desk: DeskOption) -> None:
    """Export the articles that staff saved, as Markdown in the desk folder."""
    try:
        lines = run(_export(desk))
    except OSError as error:
        fail(f"Cannot write {error.filename}: {error.strerror}.")
    typer.echo("\n".join(lines) or "There are no saved articles.")


async def _export(path: Path) -> list[str]:
    from sqlalchemy.ext.asyncio import AsyncSession

    from agents.config import folder
    from bot.desk.curation import lessons
    from bot.settings import Settings
    from bot.store import database

    registry = folder.load(path)
    async with database.opened(Settings()) as engine, AsyncSession(engine) as db, db.begin():
        return await lessons.export(db, registry)
