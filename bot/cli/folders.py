"""`desk init` and `desk check`."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import STARTER, DeskOption, fail, run

if TYPE_CHECKING:
    from agents.config.registry import Registry
    from bot.views.wording import Words


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Copy the starter desk, to make your own from."""
    try:
        if folder.exists() and any(entry.name != ".git" for entry in folder.iterdir()):
            fail(f"{folder} is not empty, so nothing was copied. Name a new folder.")
        leftovers = shutil.ignore_patterns("__pycache__")
        shutil.copytree(STARTER, folder, ignore=leftovers, dirs_exist_ok=True)
    except OSError as error:
        fail(f"Cannot write to {folder}: {error.strerror or error}.")
    typer.echo(f"Copied the starter desk. Edit {folder / 'desk.yml'}, then try it:\n")
    typer.echo(f"  desk check --desk {folder}\n  desk demo --desk {folder}")


def check(desk: DeskOption) -> None:
    """Name every mistake in a desk folder, and every file that would be skipped."""
    from agents.config import folder
    from bot.views import wording
    from knowledge.sources import shelf

    try:
        registry = folder.load(desk)
        words = wording.load(registry.path, registry.config.language).words(None)
    except folder.InvalidDesk as invalid:
        fail(invalid)
    skipped = 0
    for agent in registry.agents.values():
        read = shelf.read(agent.folders)
        articles = len({passage.article for passage in read.passages})
        private = ", private" if agent.config.private else ""
        typer.echo(f"{agent.id} ({agent.config.name}{private}): {articles} articles")
        for file in read.skipped:
            typer.echo(f"  skipped {file.path}: {file.cause}")
        skipped += len(read.skipped)
    for warning in run(_orphans(registry, words)):
        typer.echo(f"Warning: {warning}")
    files = f", without {skipped} skipped file{'s' * (skipped > 1)}" if skipped else ""
    typer.echo(f"{registry.config.name} is ready to serve{files}.")


async def _orphans(registry: "Registry", words: "Words") -> list[str]:
    """Requests that this folder would leave without their team, if there is a database to ask."""
    from sqlalchemy import exc
    from sqlalchemy.ext.asyncio import AsyncSession

    from bot.desk.curation import renaming
    from bot.settings import Settings
    from bot.store import database, private, renames

    settings = Settings()
    if not (settings.database_url or private.exists(settings.desk_data_dir)):
        return []
    try:
        async with (
            database.located(settings) as url,
            database.connected(url) as engine,
            AsyncSession(engine) as db,
        ):
            adopted = [
                old
                for agent in registry.agents.values()
                for old in agent.config.formerly
                if await renaming.may_adopt(db, agent, old)
            ]
            left = await renames.orphans(db, [*registry.agents, *adopted])
    except exc.ProgrammingError:  # no desk has used it yet
        return []
    except (exc.OperationalError, private.PostgresUnavailable):
        return [
            "The database cannot be reached, so open requests were not compared with the folder."
        ]
    return [renaming.described(words, registry, orphans) for orphans in left]
