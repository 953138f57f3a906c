"""Reading a spell of missed events back from Slack's history.

What is left to read is kept as marks, one for each conversation or thread, so that the work
survives restarts and rate limits. A part is `rank:conversation:thread`, and low ranks go first.
"""

import datetime
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import delete, select, text

from bot.desk.conversation import edits, intake
from bot.desk.core import jobs, people
from bot.desk.core import work as works
from bot.desk.core.desk import Desk
from bot.desk.core.platform import PlatformError, Undeliverable
from bot.domain import secrets
from bot.domain.inputs import Incoming, Revision
from bot.domain.places import Place
from bot.platforms.slack import api, events, gaps
from bot.platforms.slack.directory import PLATFORM
from bot.platforms.slack.events import Event
from bot.platforms.slack.platform import Slack
from bot.store import database
from bot.store.queue import Later
from bot.store.tables import Mark, Message, Session, Thread

log = logging.getLogger(__name__)

LONGEST = datetime.timedelta(days=3)
# History shows which threads have new replies only by listing their first messages.
THREAD_SECONDS = 7 * 24 * 3600
PARTS_PER_RUN = 100
THREAD, BUSY, OTHER = 1, 2, 3


async def run(desk: Desk, slack: Slack, _key: str, _crashes: int) -> None:
    # Whatever retention has removed must not come back.
    longest = min(LONGEST, datetime.timedelta(days=desk.config.retention_days) / 2)
    for _ in range(PARTS_PER_RUN):
        part, marks = await _next(desk)
        if not marks:
            return
        since = max(min(mark.at for mark in marks), gaps.now() - longest)
        found: list[str] = []
        try:
            with jobs.outlasting_faults():
                found = await _Reader(desk, slack, since.timestamp()).read(part)
        except Undeliverable as error:
            log.warning("history_unreadable", extra={"part": part, "code": str(error)})
        async with works.begin(desk) as work:
            await gaps.note_unread(work, found, since)
            await work.db.execute(delete(Mark).where(Mark.key.in_([mark.key for mark in marks])))
    raise Later(0)


async def _next(desk: Desk) -> tuple[str, Sequence[Mark]]:
    """The most pressing part, and every note of it."""
    unread = select(Mark.key).where(Mark.key.startswith(gaps.UNREAD)).order_by(Mark.key)
    async with desk.reading() as db:
        if not (first := await db.scalar(unread.limit(1))):
            return "", ()
        prefix = first.partition("#")[0]
        marks = await db.scalars(select(Mark).where(Mark.key.startswith(f"{prefix}#")))
        return prefix.removeprefix(gaps.UNREAD), marks.all()


@dataclass(frozen=True)
class _Reader:
    desk: Desk
    slack: Slack
    since: float

    async def read(self, part: str) -> list[str]:
        """Feed one part to the desk, and return the parts that it points to."""
        if part == gaps.EVERYWHERE:
            return await self._everywhere()
        _, conversation, thread = part.split(":")
        place = Place(PLATFORM, conversation, thread, direct=conversation.startswith("D"))
        if thread:
            await self._feed(place, await self.slack.history(place, 0))
            return []
        listed = await self.slack.history(place, self.since - THREAD_SECONDS)
        active = {m["ts"] for m in listed if float(m.get("latest_reply", 0)) > self.since}
        # A question waits for its thread to be read, because staff may have answered it there.
        await self._feed(place, [m for m in listed if place.direct or m["ts"] not in active])
        return [f"{THREAD}:{conversation}:{ts}" for ts in active]

    async def _everywhere(self) -> list[str]:
        log.info("catching_up", extra={"seconds": round(gaps.now().timestamp() - self.since)})
        unfinished = select(Thread.conversation, Thread.thread).join(Session)
        unfinished = unfinished.where(Thread.platform == PLATFORM, text("status <> 'closed'"))
        async with self.desk.reading() as db:
            threads = (await db.execute(unfinished)).all()
        busy = {conversation for conversation, _ in threads}
        busy.update(self.desk.ids_on(PLATFORM, self.desk.config.help_channels))
        unlisted = [(c, ts) for c, ts in threads if ts and float(ts) <= self.since - THREAD_SECONDS]
        return [
            *(f"{BUSY}:{conversation}:" for conversation in busy),
            *(f"{OTHER}:{conversation}:{ts}" for conversation, ts in unlisted),
            *(f"{OTHER}:{conversation}:" for conversation in await self._joined() - busy),
        ]

    async def _joined(self) -> set[str]:
        try:
            joined = await api.every(
                "channels",
                self.slack.client.users_conversations,
                types="public_channel,private_channel,im",
                exclude_archived=True,
                limit=999,
            )
        except Undeliverable as error:
            log.warning("history_unreadable", extra={"part": "list", "code": str(error)})
            return set()
        return {conversation["id"] for conversation in joined}

    async def _feed(self, place: Place, listed: Sequence[Event]) -> None:
        recent = {m["ts"]: m for m in listed if events.changed_at(m) > self.since}
        if not recent:
            return
        here = (Message.platform == PLATFORM) & (Message.conversation == place.conversation)
        async with self.desk.reading() as db:
            rows = await db.scalars(select(Message).where(here, Message.ref.in_(recent)))
            stored = {row.ref or "": row for row in rows}
        for ts, message in sorted(recent.items()):
            try:
                if ts in stored:
                    await self._revise(message, stored[ts])
                elif float(ts) > self.since:
                    await self._receive(place, message, stored)
            except Exception as error:
                if isinstance(error, Later | PlatformError) or database.is_outage(error):
                    raise
                log.exception(
                    "message_skipped", extra={"conversation": place.conversation, "ts": ts}
                )

    async def _receive(self, place: Place, message: Event, stored: Mapping[str, Message]) -> None:
        event = message | {"channel": place.conversation, "channel_type": place.direct and "im"}
        given = events.translate(event, self.slack.me.user, external=False)
        if not isinstance(given, Incoming) or await self._is_old_aside(given, stored):
            return
        if await self.slack.directory.is_external(place.conversation):
            given = replace(given, place=replace(given.place, external=True))
        await intake.receive(self.desk, given)

    async def _is_old_aside(self, given: Incoming, stored: Mapping[str, Message]) -> bool:
        """A colleague's reply is never stored, so it would hush a thread that has moved on."""
        later = [row for ref, row in stored.items() if ref > given.ref and row.addressed]
        if given.top_level or given.mentions_desk or given.own_thread or not later:
            return False
        asking = any(row.author == given.author for row in stored.values())
        return not (asking or await people.teams_of(self.desk, PLATFORM, given.author))

    async def _revise(self, message: Event, row: Message) -> None:
        if row.session_id is None or not (row.text or row.files):  # erased, or deleted already
            return
        if message.get("edited") or message.get("subtype") == "tombstone":
            change = {"channel": row.conversation, "subtype": "message_changed", "message": message}
            revision = events.translate(change, self.slack.me.user, external=False)
            if isinstance(revision, Revision) and secrets.mask(revision.text or "") != row.text:
                await edits.apply(self.desk, revision)
