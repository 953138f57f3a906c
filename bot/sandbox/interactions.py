"""The short-lived permissions that come with a click or command: triggers and response URLs."""

import secrets
from dataclasses import dataclass

import pydantic
from aiohttp import web

from bot.sandbox.blockkit import Json
from bot.sandbox.errors import ApiError
from bot.sandbox.surfaces import Message
from bot.sandbox.team import Team

TRIGGER_SECONDS = 3
RESPONSE_SECONDS = 30 * 60
RESPONSE_USES = 5


@dataclass
class _Grant:
    user: str
    expires: float
    uses: int
    channel: str = ""
    original: Message | None = None


class _Response(pydantic.BaseModel, extra="forbid"):
    text: str | None = None
    blocks: list[Json] | None = None
    response_type: str = "ephemeral"
    replace_original: bool = True
    delete_original: bool = False
    thread_ts: str | None = None
    unfurl_links: bool | None = None
    unfurl_media: bool | None = None


class Interactions:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._triggers: dict[str, _Grant] = {}
        self._responses: dict[str, _Grant] = {}

    def trigger(self, user: str) -> str:
        key = secrets.token_hex()
        self._triggers[key] = _Grant(user, self._team.clock() + TRIGGER_SECONDS, uses=1)
        return key

    def exchange(self, trigger_id: str) -> str:
        """Spend a trigger and return the user who caused it."""
        grant = self._triggers.get(trigger_id)
        return self._spend(
            grant, "invalid_trigger_id", "expired_trigger_id", "exchanged_trigger_id"
        ).user

    def response_url(self, user: str, channel: str, original: Message | None = None) -> str:
        key, expires = secrets.token_hex(), self._team.clock() + RESPONSE_SECONDS
        self._responses[key] = _Grant(user, expires, RESPONSE_USES, channel, original)
        return f"{self._team.url}respond/{key}"

    async def serve_response(self, request: web.Request) -> web.Response:
        grant = self._responses.get(request.match_info["key"])
        try:
            grant = self._spend(grant, "invalid_token", "expired_url", "used_url", status=404)
            self.respond(grant.user, grant.channel, await request.json(), grant.original)
        except ApiError as error:
            return web.json_response(error.body, status=max(error.status, 400))
        return web.json_response({"ok": True})

    def respond(
        self, user: str, channel: str, body: Json, original: Message | None = None
    ) -> Message:
        try:
            response = _Response.model_validate(body)
        except pydantic.ValidationError as error:
            raise ApiError.explaining("invalid_payload", error) from None
        if original and original.deleted:
            original = None
        if original and response.delete_original:
            self._delete(original)
            if not (response.text or response.blocks):
                return original
        content = response.model_dump(
            exclude={"response_type", "replace_original", "delete_original"}
        )
        message = self._team.draft(channel, **content)
        if original and response.replace_original and not original.deleted:
            event = self._team.revise(original, message.text, message.blocks)
            if not original.only_for:
                self._team.emit(event)
            return original
        if response.response_type == "in_channel":
            self._team.emit(self._team.post(message))
        else:
            self._team.whisper(user, message)
        return message

    def _delete(self, message: Message) -> None:
        if message.only_for:
            self._team.dismiss(message)
        else:
            self._team.emit(self._team.remove(message))

    def _spend(
        self, grant: _Grant | None, unknown: str, expired: str, used: str, status: int = 200
    ) -> _Grant:
        if grant is None:
            raise ApiError(unknown, status=status)
        if not grant.uses:
            raise ApiError(used, status=status)
        if self._team.clock() > grant.expires:
            raise ApiError(expired, status=status)
        grant.uses -= 1
        return grant
