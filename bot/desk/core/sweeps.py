"""Running a step for each session whose deadline has passed."""

import logging
from collections.abc import Awaitable, Callable

from sqlalchemy import Select

from bot.desk.core import case as cases
from bot.desk.core import work as works
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk

log = logging.getLogger(__name__)

BATCH = 500


async def each(desk: Desk, due: Select[int], step: Callable[[Case], Awaitable[None]]) -> None:
    """A step checks its deadline again under the session's lock, so a second replica finds none."""
    async with desk.reading() as db:
        ids = (await db.scalars(due.limit(BATCH))).all()
    for session_id in ids:
        try:
            async with works.begin(desk) as work:
                if case := await cases.lock(work, session_id):
                    await step(case)
        except Exception:
            log.exception("sweep_failed", extra={"session": session_id})
