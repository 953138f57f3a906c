"""The desk's posts, as calls to Slack."""

import contextlib
import datetime
import re
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from slack_sdk.http_retry import BackoffRetryIntervalCalculator, Jitter
from slack_sdk.http_retry import builtin_async_handlers as retries
from slack_sdk.web.async_client import AsyncWebClient
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncSession

from bot.desk.core.platform import PlatformError, Throttled, Undeliverable
from bot.domain.inputs import File
from bot.domain.places import Place
from bot.platforms.slack import api, blocks, mrkdwn
from bot.platforms.slack.directory import PLATFORM, SlackDirectory, is_person
from bot.store import holds
from bot.views.content import Aside, Content, Line, Persona, Strong

Database = Callable[[], contextlib.AbstractAsyncContextManager[AsyncSession]]

CALL_SECONDS = 10
CLOCK_SKEW_SECONDS = 600
WORKING = "eyes"

_REACTIONS = "slack:react"
_BAD_BLOCKS = frozenset({"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long"})
_PERMALINK = re.compile(r"/archives/(\w+)/p(\d+)(\d{6})(?:\S*?[?&]thread_ts=([\d.]+))?")


@dataclass(frozen=True, slots=True)
class Identity:
    """Who the app is in its workspace."""

    team: str
    enterprise: str | None  # on Enterprise Grid
    user: str
    bot: str
    url: str
    scopes: frozenset[str] | None  # None if a proxy dropped the header that lists them


class Slack:
    def __init__(
        self, client: AsyncWebClient, reader: AsyncWebClient, me: Identity, database: Database
    ) -> None:
        self.client, self.reader, self.me, self._database = client, reader, me, database
        self.directory = SlackDirectory(reader, me.team, me.enterprise)
        self.renderer = blocks.Renderer(me.url)
        self._personas = me.scopes is None or "chat:write.customize" in me.scopes

    def owns(self, id: str) -> bool:
        return bool(mrkdwn.ID.fullmatch(id))

    async def send(self, post: str, place: Place, content: Content, only_for: str | None) -> str:
        where = {"channel": await self._channel(place), "thread_ts": place.thread or None}
        try:
            return await self._post(post, where, content, only_for, rich=True)
        except Undeliverable as error:
            if str(error) == "missing_scope" and content.persona and self._personas:
                self._personas = False
                return await self.send(post, place, content, only_for)
            if str(error) in _BAD_BLOCKS:
                return await self._post(post, where, content, only_for, rich=False)
            raise

    async def _post(
        self,
        post: str,
        where: dict[str, Any],
        content: Content,
        only_for: str | None,
        *,
        rich: bool,
    ) -> str:
        parts, persona = content.parts, content.persona
        if persona and not self._personas:
            parts, persona = (Line((Strong(persona.name),)), *parts), None
        if rich:
            gist = self.renderer.text(part for part in parts if not isinstance(part, Aside))
            body = {
                "text": gist[: blocks.TEXT],
                "blocks": _marked(post, self.renderer.blocks(parts)),
            }
        else:
            body = {"text": self.renderer.text(parts)}
        arguments: dict[str, Any] = where | body | _persona(persona)
        with api.sorted_errors():
            if only_for:
                await self.client.chat_postEphemeral(user=only_for, **arguments)
                return ""
            metadata = {"event_type": "deskhand_post", "event_payload": {"id": post}}
            sent = await self.client.chat_postMessage(
                metadata=metadata, unfurl_links=False, unfurl_media=False, **arguments
            )
        return str(sent["ts"])

    async def find(self, post: str, place: Place, since: datetime.datetime) -> list[str]:
        oldest = min(since.timestamp(), time.time()) - CLOCK_SKEW_SECONDS
        messages = await self.history(place, oldest)
        ours = (m for m in messages if m.get("bot_id") == self.me.bot)
        return sorted(message["ts"] for message in ours if post in _marks(message))

    async def history(self, place: Place, oldest: float) -> list[dict[str, Any]]:
        """A thread's messages, or a conversation's top-level ones, from a moment on."""
        channel = await self._channel(place)
        since = {"channel": channel, "oldest": f"{oldest:.6f}", "include_all_metadata": True}
        since["limit"] = 999
        if place.thread:
            return await api.every(
                "messages", self.client.conversations_replies, ts=place.thread, **since
            )
        return await api.every("messages", self.client.conversations_history, **since)

    async def replace(self, post: str, place: Place, ref: str, content: Content | None) -> None:
        channel = await self._channel(place)
        with api.sorted_errors():
            if content is None:
                await self.client.chat_delete(channel=channel, ts=ref)
                return
            # An edit cannot turn unfurling off, so its `text` holds none of what people wrote.
            await self.client.chat_update(
                channel=channel,
                ts=ref,
                text=self.renderer.text(content.parts[:1]),
                blocks=_marked(post, self.renderer.blocks(content.parts)),
            )

    def limit(self, place: Place, *, edit: bool) -> tuple[str, float]:
        """Slack allows 50 edits a minute in a workspace, and a post a second in a channel."""
        return ("slack:edit", 1.2) if edit else (f"slack:post:{place.conversation}", 1)

    async def indicate(self, place: Place, ref: str, *, working: bool) -> None:
        """No replica adds a reaction while reactions, or the channel's posts, are held up."""
        try:
            if working:
                posts, _ = self.limit(place, edit=False)
                async with self._database() as db:
                    if await db.scalar(select(holds.on(_REACTIONS, posts))):
                        raise PlatformError("held")
            await self._react(place, ref, working=working)
        except SQLAlchemyError:
            raise PlatformError("database") from None

    async def _react(self, place: Place, ref: str, *, working: bool) -> None:
        react = self.client.reactions_add if working else self.reader.reactions_remove
        try:
            with api.sorted_errors():
                await react(channel=place.conversation, timestamp=ref, name=WORKING)
        except Throttled as throttled:
            async with self._database() as db:
                await holds.join(db, _REACTIONS, throttled.seconds)
            raise
        except Undeliverable as error:
            if str(error) != "already_reacted":  # by a turn that died, so this one removes it
                raise
        except PlatformError:
            pass  # it may have been added all the same, and must then be removed

    async def download(self, file: File) -> bytes:
        """The request carries the bot's token, so it goes to Slack's own hosts only."""
        home, url = urlsplit(self.client.base_url), urlsplit(file.url)
        slacks = (f"files.{home.hostname}", "files.slack.com", "files.slack-gov.com")
        if url[:2] != home[:2] and not (url.scheme == "https" and url.netloc in slacks):
            raise Undeliverable("foreign_file")
        assert self.client.session
        token = {"Authorization": f"Bearer {self.client.token}"}
        with api.sorted_errors():
            async with self.client.session.get(
                file.url, headers=token, proxy=self.client.proxy, raise_for_status=True
            ) as response:
                if response.content_type == "text/html":  # a sign-in page: `files:read` is missing
                    raise Undeliverable("missing_scope")
                return await response.read()

    def locate(self, link: str) -> Place | None:
        if found := _PERMALINK.search(link):
            return Place(PLATFORM, found[1], found[4] or f"{found[2]}.{found[3]}")
        return None

    async def _channel(self, place: Place) -> str:
        if is_person(place.conversation):
            return (await self.directory.direct(place.conversation)).conversation
        return place.conversation


@contextlib.asynccontextmanager
async def clients(token: str, api_url: str) -> AsyncIterator[tuple[AsyncWebClient, AsyncWebClient]]:
    """One client that never repeats a call, and one for calls that are safe to repeat."""
    url = f"{api_url.rstrip('/')}/"
    soon = BackoffRetryIntervalCalculator(0.02, _NoJitter())  # a click has three seconds in all
    patient = [
        retries.AsyncConnectionErrorRetryHandler(3, soon),
        retries.AsyncServerErrorRetryHandler(3, soon),
        retries.AsyncRateLimitErrorRetryHandler(2),
    ]
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(CALL_SECONDS)) as once,
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(CALL_SECONDS, sock_read=5)) as again,
    ):
        # By default the SDK repeats a call after a dropped connection, which would post twice.
        yield (
            AsyncWebClient(token, url, session=once, retry_handlers=[]),
            AsyncWebClient(token, url, session=again, retry_handlers=patient),
        )


class _NoJitter(Jitter):
    def recalculate(self, duration: float) -> float:
        return duration


async def identify(client: AsyncWebClient) -> Identity:
    with api.sorted_errors():
        me = await client.auth_test()
    if not me.get("bot_id"):
        raise Undeliverable("not_a_bot_token")
    granted = me.headers.get("x-oauth-scopes")
    scopes = frozenset(scope.strip() for scope in granted.split(",")) if granted else None
    return Identity(
        me["team_id"], me.get("enterprise_id"), me["user_id"], me["bot_id"], me["url"], scopes
    )


def _persona(persona: Persona | None) -> dict[str, str]:
    if persona is None:
        return {}
    key = "icon_url" if (persona.icon or "").startswith("http") else "icon_emoji"
    return {"username": persona.name} | ({key: persona.icon} if persona.icon else {})


def _marked(post: str, rendered: list[blocks.Block]) -> list[blocks.Block]:
    """Repeat the post's id in a block, in case Slack withholds metadata."""
    for block in rendered:
        if block["type"] != "markdown":  # which would discard it
            block["block_id"] = post
            break
    return rendered


def _marks(message: dict[str, Any]) -> list[str | None]:
    tagged = message.get("metadata", {}).get("event_payload", {}).get("id")
    return [tagged, *(block.get("block_id") for block in message.get("blocks") or ())]
