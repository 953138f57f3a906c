"""`desk init` and `desk check`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.running import STARTER, DeskOption, fail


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
        wording.load(registry.path, registry.config.language)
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
    files = f", without {skipped} skipped file{'s' * (skipped > 1)}" if skipped else ""
    typer.echo(f"{registry.config.name} is ready to serve{files}.")
