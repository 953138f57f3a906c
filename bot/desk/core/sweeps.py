"""Running a step for each session whose deadline has passed."""

import contextlib
import logging
from collections.abc import Awaitable, Callable

from sqlalchemy import Select

from bot.desk.core.desk import Desk, Refused

log = logging.getLogger(__name__)

BATCH = 500


async def each(desk: Desk, due: Select[int], step: Callable[[Desk, int], Awaitable[None]]) -> None:
    """A step checks its deadline again under the session's lock, so a second replica finds none."""
    async with desk.reading() as db:
        ids = (await db.scalars(due.limit(BATCH))).all()
    for session_id in ids:
        try:
            with contextlib.suppress(Refused):  # the session has been erased
                await step(desk, session_id)
        except Exception:
            log.exception("sweep_failed", extra={"session": session_id})
