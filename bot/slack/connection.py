"""Joining a desk to Slack, over Socket Mode or signed HTTP."""

import contextlib
from collections.abc import AsyncIterator
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from fastapi import APIRouter, Request, Response
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.adapter.starlette.async_handler import AsyncSlackRequestHandler

from bot.desk.desk import Desk
from bot.desk.platform import PlatformError
from bot.settings import Misconfigured, Settings
from bot.slack import api, listeners, platform
from bot.slack.directory import PLATFORM
from bot.slack.platform import Slack

LARGEST_REQUEST = 2**20  # bytes; Slack's longest message is a small part of this


def manifest() -> dict[str, Any]:
    """The wheel holds a copy of the manifest that a checkout keeps at its root."""
    packaged = resources.files("bot.slack") / "manifest.yml"
    file = packaged if packaged.is_file() else Path(__file__).parents[2] / "manifest.yml"
    return dict(yaml.safe_load(file.read_bytes()))


@contextlib.asynccontextmanager
async def joined(desk: Desk, settings: Settings) -> AsyncIterator[Slack]:
    """Let the desk post to Slack."""
    async with contextlib.AsyncExitStack() as stack:
        connecting = platform.connected(
            settings.required("slack_bot_token"), settings.slack_api_url
        )
        try:
            slack = await stack.enter_async_context(connecting)
        except PlatformError as error:
            raise Misconfigured(
                f"Signing in to Slack failed ({error}). Check SLACK_BOT_TOKEN, which starts with "
                f"xoxb-, and that {settings.slack_api_url} can be reached."
            ) from None
        desk.platforms[PLATFORM] = slack
        yield slack


@contextlib.asynccontextmanager
async def socket(desk: Desk, slack: Slack, token: str) -> AsyncIterator[AsyncSocketModeHandler]:
    handler = AsyncSocketModeHandler(listeners.bolt_app(desk, slack, None), token)
    try:
        try:
            # Asked for here because the handler would retry a wrong token for ever.
            with api.sorted_errors():
                opened = await slack.reader.apps_connections_open(app_token=token)
        except PlatformError as error:
            raise Misconfigured(
                f"Opening a Socket Mode connection failed ({error}). SLACK_APP_TOKEN must be an "
                "app-level token, which starts with xapp-, with the scope connections:write."
            ) from None
        handler.client.wss_uri = opened["url"]
        await handler.connect_async()  # type: ignore[no-untyped-call]
        yield handler
    finally:
        await handler.close_async()  # type: ignore[no-untyped-call]


def routes(desk: Desk, slack: Slack, signing_secret: str) -> APIRouter:
    handler = AsyncSlackRequestHandler(listeners.bolt_app(desk, slack, signing_secret))
    router = APIRouter()

    @router.post("/slack/events")
    async def events(request: Request) -> Response:
        length = request.headers.get("content-length")
        if length is None or int(length) > LARGEST_REQUEST:
            return Response(status_code=413 if length else 411)
        return await handler.handle(request)

    return router
