"""Reminders for an escalation that has missed a target. Each is sent once, however late."""

from sqlalchemy import select

from bot.desk.core import case as cases
from bot.desk.core import people, sweeps
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk
from bot.desk.support import cards, deadlines
from bot.store.tables import Escalation, Session
from bot.views.content import Channel, Line, Mention, Moment, joined, line

MOST_MENTIONED = 10


async def sweep_escalations(desk: Desk) -> None:
    due = select(Escalation.session_id).where(Escalation.due_at <= desk.clock())
    await sweeps.each(desk, due.order_by(Escalation.due_at), _remind)


async def _remind(desk: Desk, session_id: int) -> None:
    live = select(Escalation, Session.platform).join(Session).where(Escalation.ending.is_(None))
    async with desk.reading() as db:
        found = (await db.execute(live.where(Session.id == session_id))).first()
    if found:
        seen, platform = found
        staff = await people.staff_of(desk, platform, seen)
        async with cases.opened(desk, session_id) as case:
            await _alert(case, seen.id, staff)


async def _alert(case: Case, escalation_id: int, staff: frozenset[str]) -> None:
    desk, escalation = case.desk, await case.escalation()
    if escalation is None or escalation.id != escalation_id:
        return
    for name, at in deadlines.alerts(desk, escalation).items():
        if at <= case.work.now:
            _send(case, escalation, name, staff)
            case.record("overdue", agent=escalation.team, alert=name, escalation=escalation.id)
    deadlines.schedule(desk, escalation)


def _send(case: Case, escalation: Escalation, name: str, staff: frozenset[str]) -> None:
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
        case.work.alert(session.platform, called, told, session.id)
    elif escalation.claimer:
        called = [escalation.claimer]
    else:
        called = sorted(staff - {session.requester})[:MOST_MENTIONED]
    who = joined(" ", map(Mention, called))
    cards.under(case, escalation, Line(desk.words(f"alert_{name}", who=who, target=Moment(target))))
