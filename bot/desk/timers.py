"""Sweeps over deadlines in Postgres. Each fires once, on any replica, however late."""

import datetime
import logging
from collections.abc import Awaitable, Callable

from sqlalchemy import Select, select

from bot.desk import cards, deadlines, people
from bot.desk import case as cases
from bot.desk import work as works
from bot.desk.case import Case
from bot.desk.content import Buttons, Channel, Line, Mention, Moment, joined, line
from bot.desk.desk import Desk
from bot.desk.runs import flow
from bot.store.tables import Ending, Escalation, Kind, Session, Status

log = logging.getLogger(__name__)

BATCH = 500
MOST_MENTIONED = 10


async def sweep_idle(desk: Desk) -> None:
    """An idle thread gets one check-in and then closes. One that waits on staff has no deadline."""
    due = select(Session.id).where(Session.due_at <= desk.clock()).order_by(Session.due_at)
    await _each(desk, due, _idle)


async def sweep_escalations(desk: Desk) -> None:
    due = select(Escalation.session_id).where(Escalation.due_at <= desk.clock())
    await _each(desk, due.order_by(Escalation.due_at), _alert)


async def _each(desk: Desk, due: Select[int], step: Callable[[Case], Awaitable[None]]) -> None:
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


async def _alert(case: Case) -> None:
    desk, escalation = case.desk, await case.escalation()
    if escalation is None:
        return
    for name, at in deadlines.alerts(desk, escalation).items():
        if at <= case.work.now:
            await _send(case, escalation, name)
            case.record("overdue", agent=escalation.team, alert=name, escalation=escalation.id)
    deadlines.schedule(desk, escalation)


async def _send(case: Case, escalation: Escalation, name: str) -> None:
    desk, session = case.desk, case.session
    claiming, target = name.startswith("claim"), escalation.resolve_by
    if claiming:
        escalation.claim_alerts, target = escalation.claim_alerts + 1, escalation.claim_by
    elif name == "nudge":
        escalation.nudge_at = None
    else:
        escalation.resolve_alerts += 1
    if name.endswith("backup"):
        backup = desk.agent(escalation.team).config.backup or desk.config.admins
        called = desk.ids_on(session.platform, backup)
        # They may not be in the channel, where a mention would not reach them.
        told = line(desk.words("backup_alert", id=session.id, channel=Channel(escalation.channel)))
        for person in await people.expand(desk, session.platform, called):
            case.work.tell(session.platform, person, told, session.id)
    elif escalation.claimer:
        called = [escalation.claimer]
    else:
        staff = await people.staff_of(desk, session.platform, escalation)
        called = sorted(staff - {session.requester})[:MOST_MENTIONED]
    who = joined(" ", map(Mention, called))
    cards.under(case, escalation, Line(desk.words(f"alert_{name}", who=who, target=Moment(target))))
