"""A running process: its platforms, its workers and its HTTP endpoints."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Awaitable, Callable

import uvicorn
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from bot.app import App, running
from bot.desk.core.desk import Desk
from bot.platforms.slack import connection, gaps
from bot.settings import Misconfigured, Settings

Check = Callable[[], Awaitable[bool]]


class _Uvicorn(uvicorn.Server):
    def capture_signals(self) -> contextlib.nullcontext[None]:  # type: ignore[override]
        """The command handles signals, so that workers stop in order too."""
        return contextlib.nullcontext()


@contextlib.asynccontextmanager
async def serving(
    app: App, settings: Settings, *, listen: bool = True, work: bool = True
) -> AsyncIterator[str]:
    """Take events if `listen`, and run jobs and timers if `work`. Intake stops first."""
    desk = app.desk
    http = FastAPI(openapi_url=None)
    checks: dict[str, Check] = {"database": lambda: _database_answers(desk)}
    async with contextlib.AsyncExitStack() as stack:
        slack = None
        if settings.uses_slack:
            slack = await stack.enter_async_context(connection.joined(desk, settings))
        if settings.uses_teams:
            from bot.platforms.teams import (
                connection as teams_connection,  # its SDK takes seconds to import
            )

            teams = await stack.enter_async_context(teams_connection.joined(desk, settings))
            if listen:
                http.include_router(teams_connection.routes(desk, teams))
        if work:
            await stack.enter_async_context(app.working())
            checks["worker"] = lambda: _is_working(desk)
        watch = gaps.Watch(desk)
        if slack and listen:
            await watch.begin()
        if slack and listen and settings.slack_app_token:
            token = settings.required("slack_app_token")
            connecting = connection.socket(desk, slack, watch, token)
            checks["slack"] = await stack.enter_async_context(connecting)
        elif slack and listen:
            secret = settings.required("slack_signing_secret")
            http.include_router(connection.routes(desk, slack, watch, secret))
        _add_health(http, checks)
        url = await stack.enter_async_context(_listening(http, settings))
        if slack and listen and work:
            await stack.enter_async_context(running(watch.keep(checks.get("slack"))))
        yield url


def _add_health(http: FastAPI, checks: dict[str, Check]) -> None:
    @http.get("/livez")
    async def alive() -> JSONResponse:
        return JSONResponse({})

    @http.get("/healthz")
    @http.get("/readyz")
    async def ready() -> JSONResponse:
        results = {name: await check() for name, check in checks.items()}
        return JSONResponse(results, 200 if all(results.values()) else 503)


async def _database_answers(desk: Desk) -> bool:
    try:
        async with asyncio.timeout(2), desk.reading() as db:
            await db.execute(select(1))
    except (SQLAlchemyError, TimeoutError):
        return False
    return True


async def _is_working(desk: Desk) -> bool:
    return desk.queue.working


@contextlib.asynccontextmanager
async def _listening(http: FastAPI, settings: Settings) -> AsyncIterator[str]:
    host, port = settings.desk_host, settings.desk_port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise Misconfigured(
            f"Cannot listen on {host} port {port} ({error.strerror}). Set DESK_PORT or DESK_HOST."
        ) from None
    config = uvicorn.Config(
        http,
        lifespan="off",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=3,
        ws="none",
    )
    server = _Uvicorn(config)
    with listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await task
