"""`desk backup` and `desk restore`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.running import fail, run


def backup(file: Annotated[Path, typer.Argument(dir_okay=False)]) -> None:
    """Write the whole database to a file that only you can read. The desk may be running."""
    run(_transfer(file, restoring=False))
    typer.echo(f"Wrote {file}. It holds people's messages, so keep it as safe as the database.")


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Load a backup into an empty database."""
    run(_transfer(file, restoring=True))
    typer.echo(f"Restored {file}.")


async def _transfer(file: Path, *, restoring: bool) -> None:
    import asyncio

    from bot.settings import Settings
    from bot.store import backups, database

    async with database.located(Settings()) as url:
        try:
            await asyncio.to_thread(backups.restore if restoring else backups.write, url, file)
        except OSError as error:
            fail(f"Cannot {'read' if restoring else 'write'} {file}: {error.strerror}.")
