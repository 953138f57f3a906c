"""Joining a desk to Slack, over Socket Mode or signed HTTP."""

import contextlib
import functools
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from fastapi import APIRouter, Request, Response
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.adapter.starlette.async_handler import AsyncSlackRequestHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.desk.core.desk import Desk
from bot.desk.core.platform import PlatformError
from bot.platforms.slack import api, catch_up, gaps, listeners, platform
from bot.platforms.slack.directory import PLATFORM
from bot.platforms.slack.platform import Slack
from bot.settings import Misconfigured, Settings

log = logging.getLogger(__name__)

LARGEST_REQUEST = 2**20  # bytes; Slack's longest message is a small part of this


def manifest() -> dict[str, Any]:
    """The wheel holds a copy of the manifest that a checkout keeps at its root."""
    packaged = resources.files("bot.platforms.slack") / "manifest.yml"
    file = packaged if packaged.is_file() else Path(__file__).parents[3] / "manifest.yml"
    return dict(yaml.safe_load(file.read_bytes()))


@contextlib.asynccontextmanager
async def joined(desk: Desk, settings: Settings) -> AsyncIterator[Slack]:
    """Let the desk post to Slack, and read what it has missed there."""
    token = settings.required("slack_bot_token")
    async with platform.clients(token, settings.slack_api_url) as (client, reader):
        slack = Slack(client, reader, await sign_in(reader), desk.reading)
        desk.platforms[PLATFORM] = slack
        desk.queue.handle(gaps.CATCH_UP, functools.partial(catch_up.run, desk, slack))
        yield slack


async def sign_in(client: AsyncWebClient) -> platform.Identity:
    try:
        return await platform.identify(client)
    except PlatformError as error:
        raise Misconfigured(
            f"Signing in to Slack failed ({error}). Check SLACK_BOT_TOKEN, which starts with "
            f"xoxb-, and that {client.base_url} can be reached."
        ) from None


async def socket_url(client: AsyncWebClient, token: str) -> str:
    try:
        with api.sorted_errors():
            return str((await client.apps_connections_open(app_token=token))["url"])
    except PlatformError as error:
        raise Misconfigured(
            f"Opening a Socket Mode connection failed ({error}). SLACK_APP_TOKEN must be an "
            "app-level token, which starts with xapp-, with the scope connections:write."
        ) from None


@contextlib.asynccontextmanager
async def socket(
    desk: Desk, slack: Slack, watch: gaps.Watch, token: str
) -> AsyncIterator[Callable[[], Awaitable[bool]]]:
    """Take events over Socket Mode. Yields a check of the connection."""
    handler = AsyncSocketModeHandler(_bolt_app(desk, slack, watch, None), token)
    client = handler.client

    async def on_message(_client: object, message: dict[str, Any], _raw: object) -> None:
        if message.get("type") == "hello":  # which opens every connection
            log.info("socket_connected")
            watch.lose_touch()

    async def is_connected() -> bool:
        if not (connected := await client.is_connected()):
            client.wss_uri = None  # it works once, but the SDK would try it for ever
        return connected

    client.message_listeners.append(on_message)
    try:
        # Asked for here because the handler would retry a wrong token for ever.
        client.wss_uri = await socket_url(slack.reader, token)
        await handler.connect_async()  # type: ignore[no-untyped-call]
        yield is_connected
    finally:
        await handler.close_async()  # type: ignore[no-untyped-call]


def _bolt_app(desk: Desk, slack: Slack, watch: gaps.Watch, signing_secret: str | None) -> AsyncApp:
    app = listeners.bolt_app(desk, slack, signing_secret)

    @app.error
    async def failed(error: Exception, body: dict[str, Any]) -> None:
        kind = body.get("event", body).get("type", "command")
        log.error("not_acknowledged", extra={"kind": kind}, exc_info=error)
        if kind == "message":
            watch.lose_touch()

    return app


def routes(desk: Desk, slack: Slack, watch: gaps.Watch, signing_secret: str) -> APIRouter:
    handler = AsyncSlackRequestHandler(_bolt_app(desk, slack, watch, signing_secret))
    router = APIRouter()

    @router.post("/slack/events")
    async def events(request: Request) -> Response:
        length = request.headers.get("content-length")
        if length is None or int(length) > LARGEST_REQUEST:
            return Response(status_code=413 if length else 411)
        return await handler.handle(request)

    return router
