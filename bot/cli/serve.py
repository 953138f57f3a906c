"""`desk serve`, `desk worker` and `desk migrate`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.running import DeskOption, run


def serve(desk: DeskOption) -> None:
    """Run the desk: migrate, take events and work jobs."""
    run(_serve(desk, listen=True))


def worker(
    desk: DeskOption,
    agent: Annotated[str | None, typer.Option(help="Run this specialist alone.")] = None,
) -> None:
    """Work jobs beside `desk serve`, without taking events."""
    run(_serve(desk, listen=False, agent=agent))


def migrate() -> None:
    """Bring the database's schema up to date, as `serve` also does."""
    run(_migrate())


async def _serve(path: Path, *, listen: bool, agent: str | None = None) -> None:
    import asyncio
    import gc
    import logging
    import sys

    from bot.platforms.slack import tokens
    from bot.settings import Settings

    settings = Settings()
    if settings.uses_slack:
        tokens.check(settings, listen=listen)
    if settings.uses_teams:
        for name in "teams_client_id", "teams_client_secret", "teams_tenant_id":
            settings.required(name)

    from bot import app, server
    from bot.cli.process import (
        logs,
        telemetry,  # slow, so only once the settings look right
    )

    logs.configure()
    if not listen and "desk_port" not in settings.model_fields_set:
        settings.desk_port = 0  # or a worker would clash with the server beside it
    with telemetry.exporting(settings):
        async with (
            app.opened(settings, path, only_agent=agent) as opened,
            server.serving(opened, settings, listen=listen) as url,
        ):
            gc.freeze()  # or every full collection would walk all that was imported and indexed
            gc.set_threshold(20_000)
            sys.setswitchinterval(0.001)  # how long a search may keep the event loop waiting
            mode = "model" if opened.desk.claude else "quote"
            logging.getLogger(__name__).info("ready", extra={"url": url, "mode": mode})
            await asyncio.Event().wait()


async def _migrate() -> None:
    from bot.settings import Settings
    from bot.store import database

    async with database.opened(Settings()):
        typer.echo("The schema is up to date.")
