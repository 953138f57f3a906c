"""Joining a desk to Teams, and the endpoint that takes its activities."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator

import jwt
import pydantic
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from microsoft_teams.apps.auth import TokenValidator

from bot.desk.core.desk import Desk
from bot.desk.core.platform import PlatformError
from bot.platforms.teams import ids
from bot.platforms.teams.activities import Activity
from bot.platforms.teams.api import Api, Reading
from bot.platforms.teams.listeners import Listeners
from bot.platforms.teams.platform import Teams
from bot.settings import Misconfigured, Settings

log = logging.getLogger(__name__)

LARGEST_REQUEST = 2**20  # bytes; Teams' longest message is a tenth of this


@contextlib.asynccontextmanager
async def joined(desk: Desk, settings: Settings) -> AsyncIterator[Teams]:
    """Let the desk post to Teams."""
    async with signed_in(desk.reading, settings) as microsoft:
        desk.platforms[ids.PLATFORM] = teams = Teams(desk, microsoft)
        yield teams


@contextlib.asynccontextmanager
async def signed_in(reading: Reading, settings: Settings) -> AsyncIterator[Api]:
    microsoft = Api(reading, settings)
    async with microsoft.http:
        environment = microsoft.cloud.environment
        try:
            await microsoft.token(environment.bot_scope)
        except PlatformError as error:
            raise Misconfigured(
                f"Signing in to Microsoft failed ({error}). Check TEAMS_CLIENT_ID, TEAMS_TENANT_ID "
                "and TEAMS_CLIENT_SECRET, which is the secret's value and not its id, and that "
                f"{environment.login_endpoint} can be reached."
            ) from None
        yield microsoft


def routes(desk: Desk, teams: Teams) -> APIRouter:
    # The validator that the SDK's own server uses also takes any tenant's Agent 365 tokens.
    validator = TokenValidator.for_service(teams.api.client_id, None, teams.api.cloud.environment)
    listeners, router = Listeners(desk, teams), APIRouter()

    @router.post("/teams/messages")
    async def messages(request: Request) -> Response:
        service_url = await _authenticate(validator, request)
        activity = await _read(request)
        if not service_url or activity.service_url.rstrip("/") != service_url.rstrip("/"):
            raise _refusal(401, "wrong_service_url")
        # In the bot's other channels, such as Web Chat, a client says for itself who it is.
        if activity.channel_id != "msteams" or activity.tenants != {teams.api.tenant}:
            raise _refusal(403, "foreign_tenant")
        answer = await listeners.receive(activity)
        return JSONResponse(answer) if answer else Response()

    return router


async def _authenticate(validator: TokenValidator, request: Request) -> str:
    """The connector's address, as the token vouches for it."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token:
        raise _refusal(401, "no_token")
    try:
        # Though a coroutine, it blocks while it fetches Microsoft's keys.
        claims = await asyncio.to_thread(lambda: asyncio.run(validator.validate_token(token)))
    except jwt.PyJWKClientConnectionError:
        raise _refusal(503, "keys_unreachable") from None
    except jwt.PyJWTError:
        raise _refusal(401, "bad_token") from None
    return str(claims.get("serviceurl", ""))


async def _read(request: Request) -> Activity:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_REQUEST:
            raise _refusal(413, "too_large")
    try:
        return Activity.model_validate_json(body)
    except pydantic.ValidationError:
        raise _refusal(400, "not_an_activity") from None


def _refusal(status: int, code: str) -> HTTPException:
    log.warning("activity_refused", extra={"code": code})
    return HTTPException(status, code)
