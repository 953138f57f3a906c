"""An idle thread gets one check-in, and then closes."""

import datetime

from sqlalchemy import select

from bot.desk.core import case as cases
from bot.desk.core import sweeps
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk
from bot.desk.runs import flow
from bot.domain import session as states
from bot.domain.session import Status
from bot.store.tables import Kind, Session
from bot.views.content import Buttons, Line


async def sweep_idle(desk: Desk) -> None:
    """An idle thread gets one check-in and then closes. One that waits on staff has no deadline."""
    due = select(Session.id).where(Session.due_at <= desk.clock()).order_by(Session.due_at)
    await sweeps.each(desk, due, _idle)


async def _idle(desk: Desk, session_id: int) -> None:
    async with cases.opened(desk, session_id) as case:
        session = case.session
        if session.due_at is None or session.due_at > case.work.now:
            return
        if session.status is Status.OFFERED:
            await case.work.db.delete(session)  # it never became a request
        elif session.passing:
            session.due_at = None
            case.wake()  # the agent's own worker never took the turn
        elif session.incident_id or await flow.under_way(case):
            session.due_at = None  # the all-clear, or the end of the run, starts the timer again
        else:
            _check_in_or_close(case)


def _check_in_or_close(case: Case) -> None:
    session, asked_before = case.session, case.session.checked_in
    case.apply(states.idle(case.state, answered=session.answered_at is not None))
    if session.checked_in:
        wait = datetime.timedelta(hours=case.desk.config.timers.close_hours)
        session.due_at = case.work.now + wait
        buttons = Buttons((case.button("solved"), case.button("person")))
        case.say(Line(case.words("check_in")), buttons, kind=Kind.COSMETIC)
    elif asked_before:
        case.say(Line(case.words("closed_idle")), kind=Kind.COSMETIC)
