"""An idle thread gets one check-in, and then closes."""

import datetime

from sqlalchemy import select

from bot.desk.core import sweeps
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk
from bot.desk.runs import flow
from bot.store.tables import Ending, Kind, Session, Status
from bot.views.content import Buttons, Line


async def sweep_idle(desk: Desk) -> None:
    """An idle thread gets one check-in and then closes. One that waits on staff has no deadline."""
    due = select(Session.id).where(Session.due_at <= desk.clock()).order_by(Session.due_at)
    await sweeps.each(desk, due, _idle)


async def _idle(case: Case) -> None:
    session, now = case.session, case.work.now
    if session.due_at is None or session.due_at > now:
        return
    if session.status is Status.OFFERED:
        await case.work.db.delete(session)  # it never became a request
    elif session.passing:
        session.due_at = None
        case.wake()  # the agent's own worker never took the turn
    elif session.incident_id or await flow.under_way(case):
        session.due_at = None  # the all-clear, or the end of the run, starts the timer again
    elif session.ending or session.quiet or not session.answered_at:
        case.close(session.ending or Ending.SILENT)
    elif session.checked_in:
        case.close(Ending.SILENT)
        case.say(Line(case.words("closed_idle")), kind=Kind.COSMETIC)
    else:
        session.checked_in = True
        session.due_at = now + datetime.timedelta(hours=case.desk.config.timers.close_hours)
        buttons = Buttons(tuple(case.words.button(n, session.id) for n in ("solved", "person")))
        case.say(Line(case.words("check_in")), buttons, kind=Kind.COSMETIC)
        case.record("checked_in")
