"""The door to the Web API: tokens, scopes, rate limits, faults and the record of calls."""

import secrets
from dataclasses import dataclass

import pydantic
from aiohttp import web

from bot.sandbox import delivery
from bot.sandbox.blockkit import Json
from bot.sandbox.errors import ApiError
from bot.sandbox.faults import Fault, Faults
from bot.sandbox.interactions import Interactions
from bot.sandbox.limits import Limiter
from bot.sandbox.methods import METHODS, Methods
from bot.sandbox.team import Team


@dataclass
class Call:
    method: str
    args: Json
    at: float
    fault: Fault | None = None
    error: str | None = None
    response: Json | None = None


class Api:
    def __init__(
        self, team: Team, interactions: Interactions, limiter: Limiter, faults: Faults
    ) -> None:
        self.bot_token = f"xoxb-sandbox-{secrets.token_hex(12)}"
        self.app_token = f"xapp-sandbox-{secrets.token_hex(12)}"
        self.calls: list[Call] = []
        self._team = team
        self._limiter = limiter
        self._faults = faults
        self._methods = Methods(team, interactions, limiter)

    async def serve(self, request: web.Request) -> web.Response:
        call = Call(request.match_info["method"], {}, self._team.clock())
        try:
            token = await _read(request, call)
            self._admit(call.method, token)
            call.fault = self._faults.for_call(call.method, call.args)
            call.response = {"ok": True} | self._perform(call)
            response = web.json_response(call.response)
        except ApiError as error:
            call.error, call.response = error.code, error.body
            response = web.json_response(error.body, status=error.status, headers=error.headers)
        self.calls.append(call)
        self._team.changes.announce()
        if call.fault == "hang":
            await self._faults.hang()
        if call.fault in ("hang", "drop"):
            delivery.cut_off(request)
        response.headers["x-oauth-scopes"] = ",".join(sorted(self._team.app.scopes))
        return response

    async def serve_file(self, request: web.Request) -> web.Response:
        if _bearer(request) != self.bot_token or "files:read" not in self._team.app.scopes:
            # Slack sends the caller to its sign-in page: HTML, with status 200.
            raise web.HTTPFound("/")
        file = self._team.files.get(request.match_info["id"])
        if file is None:
            raise web.HTTPNotFound
        return web.Response(body=file.content, content_type=file.mimetype)

    def _admit(self, name: str, token: str) -> None:
        if name not in METHODS:
            raise ApiError("unknown_method")
        if not token:
            raise ApiError("not_authed")
        if token not in (self.bot_token, self.app_token):
            raise ApiError("invalid_auth")
        if (token == self.app_token) != (name == "apps.connections.open"):
            raise ApiError("not_allowed_token_type")
        if scope := METHODS[name].scope:
            self._methods.require(scope)
        self._limiter.spend(name, METHODS[name].rate)

    def _perform(self, call: Call) -> Json:
        match call.fault:
            case 429 | "ratelimited":
                raise ApiError("ratelimited", status=429, retry_after=self._faults.retry_after)
            case int(status):
                raise ApiError("service_unavailable", status=status)
            case str(code) if code != "drop":
                raise ApiError(code)
        try:
            return METHODS[call.method].run(self._methods, **call.args)
        except pydantic.ValidationError as error:
            raise ApiError.explaining("invalid_arguments", error) from None


async def _read(request: web.Request, call: Call) -> str:
    """Fill in the call's arguments and return its token."""
    is_json = request.content_type == "application/json" and request.body_exists
    try:
        given = {**request.query, **(await request.json() if is_json else await request.post())}
    except (ValueError, TypeError):
        raise ApiError("invalid_json") from None
    # Bolt adds team_id to every call; Slack ignores it for a workspace's own token.
    call.args = {
        name: value
        for name, value in given.items()
        if value is not None and name not in ("token", "team_id")
    }
    return _bearer(request) or str(given.get("token", ""))


def _bearer(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")
