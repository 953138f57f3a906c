"""Noticing the spells in which Slack's events may not have been stored.

Slack repeats an event for a few minutes at most. A spell is therefore noted in the database, and a
job reads it back from history. Times here are the real clock's, as Slack's timestamps are.
"""

import asyncio
import datetime
import logging
import uuid
from collections.abc import Awaitable, Callable, Iterable

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert

from bot.desk.core import work as works
from bot.desk.core.desk import Desk
from bot.desk.core.work import Work
from bot.store.tables import Mark

log = logging.getLogger(__name__)

CATCH_UP = "catch_up"
UNREAD = "slack:unread:"
EVERYWHERE = "0"

TICK_SECONDS = 2
# A process that stands still for this long has let Slack's three seconds run out several times.
FROZEN = datetime.timedelta(seconds=10)
# A dead socket looks alive for some 20 seconds, and Slack's clock is not ours.
OVERLAP = datetime.timedelta(seconds=60)

_FIRST_START, _HEARD = "slack:first_start", "slack:heard"


def now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


async def note_unread(work: Work, parts: Iterable[str], since: datetime.datetime) -> None:
    """Each note has its own key, so one that is made while its part is being read survives that."""
    note = uuid.uuid4().hex[:8]
    if rows := [{"key": f"{UNREAD}{part}#{note}", "at": since} for part in parts]:
        await work.db.execute(insert(Mark), rows)


class Watch:
    """One listening process's account of when it was last sure to be storing every event."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._sure_until = now()
        self._in_touch = True

    def lose_touch(self) -> None:
        self._in_touch = False

    async def begin(self) -> None:
        """Take up from the moment when any replica was last listening."""
        async with works.begin(self._desk) as work:
            await work.take_turns(_HEARD)
            if heard := await work.db.scalar(select(Mark.at).where(Mark.key == _HEARD)):
                self._sure_until, self._in_touch = heard, False
            else:
                await _advance(work, _FIRST_START, self._sure_until)
                await _advance(work, _HEARD, self._sure_until)

    async def keep(self, is_connected: Callable[[], Awaitable[bool]] | None) -> None:
        while True:
            try:
                if is_connected is None or await is_connected():
                    await self.tick()
            except Exception:
                self.lose_touch()
                log.warning("watch_failed", exc_info=True)
            await asyncio.sleep(TICK_SECONDS)

    async def tick(self) -> None:
        moment = now()
        missed = not self._in_touch or moment - self._sure_until > FROZEN
        self._in_touch = True
        async with works.begin(self._desk) as work:
            if missed:
                since = self._sure_until - OVERLAP
                first = await work.db.scalar(select(Mark.at).where(Mark.key == _FIRST_START))
                await note_unread(work, [EVERYWHERE], max(since, first or since))
                work.enqueue(CATCH_UP, "slack")
            await _advance(work, _HEARD, moment)
        self._sure_until = moment


async def _advance(work: Work, key: str, to: datetime.datetime) -> None:
    mark = insert(Mark).values(key=key, at=to)
    await work.db.execute(
        mark.on_conflict_do_update("pk_marks", set_={"at": func.greatest(Mark.at, to)})
    )
