"""`desk serve`, `desk worker` and `desk migrate`."""

from pathlib import Path

import typer

from bot.commands.running import DeskOption, run


def serve(desk: DeskOption) -> None:
    """Run the desk: migrate, take events and work jobs."""
    run(_serve(desk, listen=True))


def worker(desk: DeskOption) -> None:
    """Work jobs beside `desk serve`, without taking events."""
    run(_serve(desk, listen=False))


def migrate() -> None:
    """Bring the database's schema up to date, as `serve` also does."""
    run(_migrate())


async def _serve(path: Path, *, listen: bool) -> None:
    import asyncio
    import logging

    from bot.settings import Settings
    from bot.slack import tokens

    settings = Settings()
    tokens.check(settings, listen=listen)

    from bot import app, logs, server  # slow, so only once the settings look right

    logs.configure()
    if not listen and "desk_port" not in settings.model_fields_set:
        settings.desk_port = 0  # or a worker would clash with the server beside it
    async with (
        app.opened(settings, path) as opened,
        server.serving(opened, settings, listen=listen) as url,
    ):
        mode = "model" if opened.desk.claude else "quote"
        logging.getLogger(__name__).info("ready", extra={"url": url, "mode": mode})
        await asyncio.Event().wait()


async def _migrate() -> None:
    from bot.settings import Settings
    from bot.store import database

    async with database.opened(Settings()):
        typer.echo("The schema is up to date.")
