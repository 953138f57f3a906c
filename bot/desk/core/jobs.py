"""The shape of every job that asks a model: read, think, commit, account.

The caller has read what it needs. Thinking holds no connection and changes nothing, so a job can
always run again.
"""

import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

from agents.session.turn import Trail
from bot.desk.core import accounts
from bot.desk.core import case as cases
from bot.desk.core import work as works
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk
from bot.desk.core.platform import PlatformError, Throttled, Undeliverable
from bot.store.queries import Gauges
from bot.store.queue import Later

log = logging.getLogger(__name__)

Thought = TypeVar("Thought")
Result = TypeVar("Result")

CRASHES_BEFORE_A_PERSON = 3
FAULT_SECONDS = 2


async def run(
    desk: Desk,
    session_id: int,
    trail: Trail,
    gauges: Gauges,
    *,
    think: Awaitable[Thought],
    commit: Callable[[Case, Thought], Awaitable[Result]],
) -> Result | None:
    """None if the session has gone. The trail's model calls are paid for whatever happens."""
    try:
        thought = await think
        async with desk.turn_slots, works.begin(desk) as work:
            case = await cases.lock(work, session_id)
            result = await commit(case, thought) if case else None
            await accounts.account(work, session_id if case else None, trail, gauges)
    except Exception:
        if trail.usage:
            desk.unaccounted.append((session_id, trail))
            await accounts.sweep_unaccounted(desk)
        raise
    return result


@contextlib.contextmanager
def outlasting_faults() -> Iterator[None]:
    """A fault of the platform's that may pass postpones the job, and is no crash of the job's."""
    try:
        yield
    except Throttled as throttled:
        raise Later(throttled.seconds) from None
    except Undeliverable:
        raise
    except PlatformError as error:
        log.warning("platform_fault", extra={"code": str(error)})
        raise Later(FAULT_SECONDS) from None
