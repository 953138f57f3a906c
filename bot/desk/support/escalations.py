"""The life of an escalation: opened, claimed, released, moved and ended."""

from sqlalchemy import delete, select

from agents.config.keys import Priority, UrgentTopic
from agents.config.registry import Agent
from agents.session import signals
from agents.session.turn import Reason
from bot.desk.core import disclosure
from bot.desk.core.case import Case
from bot.desk.support import cards, deadlines, sharing
from bot.domain import events, hours, visibility
from bot.domain import session as states
from bot.domain.session import Ending
from bot.store.learning import HeldReply
from bot.store.tables import Escalation, Role, Session
from bot.views.content import Buttons, Channel, Line, Mention, Moment, Part, Prose, joined, line


async def open_for(
    case: Case,
    team: Agent,
    reason: Reason,
    priority: Priority = Priority.NORMAL,
    *,
    claimer: str | None = None,
    held: HeldReply | None = None,
) -> Escalation:
    """Put the session in front of a team's staff. From here on no model answers in it."""
    now = case.work.now
    escalation = Escalation(
        session_id=case.session.id,
        team=team.id,
        private=team.config.private,
        reason=reason,
        priority=max(priority, await _priority_in_words(case, team), key=_RANK.index),
        channel=await _channel(case, team),
        card="",
        opened_at=now,
    )
    deadlines.set_targets(case.desk, escalation)
    case.work.db.add(escalation)
    await case.work.db.flush()
    case.give_to(team)
    case.apply(states.escalate(case.state))
    case.outdate()
    if held:
        held.escalation_id = escalation.id
        case.work.db.add(held)
        await case.work.db.flush()
        case.record("held", agent=team.id)
    else:
        await _count(case, escalation)
    if claimer:
        await sharing.tell(case, escalation, await _assign(case, escalation, claimer, claimer))
    await cards.post(case, escalation)
    return escalation


async def take_over(case: Case, review: Escalation, reason: Reason) -> None:
    """Drop a held reply. Staff keep the thread, so from here on it counts as an escalation."""
    await _drop_held(case, review)
    review.reason = reason
    await _count(case, review)


async def announce(case: Case, escalation: Escalation) -> None:
    """Tell the requester who has the request and, out of hours, when they are back."""
    words, team = case.words, case.desk.agent(escalation.team)
    back = hours.next_at_work(team.config.hours, case.work.now)
    key = "review_waiting" if escalation.is_review else "escalated"
    key += "_out_of_hours" if back > case.work.now else ""
    told = Line(words(key, team=team.team, when=Moment(back)))
    buttons = [] if escalation.is_review else [_waiting_buttons(case, escalation)]
    await sharing.tell(case, escalation, told, below=buttons)


async def raise_alarm(case: Case, team: Agent, topic: UrgentTopic) -> None:
    """Show the admin's own text and alert the named contact, whatever the hour."""
    words, session = case.desk.words, case.session
    contacts = case.desk.ids_on(session.platform, topic.contact)
    contact = joined(", ", map(Mention, contacts)) or team.team
    escalation = await case.escalation()
    if escalation and escalation.team != team.id:
        await end(case, escalation, Ending.MOVED)
    if escalation and not escalation.ending:
        if escalation.is_review:
            await take_over(case, escalation, Reason.URGENT)
        await prioritise(case, escalation, Priority.URGENT)
    else:
        escalation = await open_for(case, team, Reason.URGENT, Priority.URGENT)
    told = case.words("escalated_urgent", contact=contact, team=team.team)
    notice: list[Part] = [Prose(topic.text), Line(told)]
    if contacts and team.config.private and topic.agent != team.id:
        notice.append(Line(case.words("urgent_unnamed", contact=contact, team=team.team)))
    await sharing.tell(case, escalation, *notice, below=[_waiting_buttons(case, escalation)])
    cards.under(case, escalation, Line(words("urgent_card", contact=contact, topic=topic.name)))
    # The contact may not be on a private team's staff, so the alert names no person or topic.
    alert = words("urgent_alert", id=session.id, channel=Channel(escalation.channel))
    case.work.alert(session.platform, contacts, line(alert), session.id)


async def step_in(case: Case, person: str) -> None:
    """A member of staff has replied in the thread, which claims it."""
    case.touch()
    escalation = await case.escalation()
    if escalation is None:
        await open_for(case, case.agent, Reason.STEPPED_IN, claimer=person)
    elif escalation.claimer is None:
        await claim(case, escalation, person, person)
    else:
        deadlines.expect_claimer(case.desk, escalation, case.work.now)


async def hand_back(case: Case, escalation: Escalation, ending: Ending, actor: str) -> None:
    """End the escalation, and let the agent answer again."""
    await end(case, escalation, ending, actor)
    case.apply(states.hand_back(case.state))


async def claim(case: Case, escalation: Escalation, claimer: str, actor: str) -> None:
    case.say(await _assign(case, escalation, claimer, actor))
    await cards.refresh(case, escalation)


async def release(case: Case, escalation: Escalation, actor: str) -> None:
    escalation.claimer = escalation.nudge_at = None
    escalation.claim_alerts = 0
    deadlines.schedule(case.desk, escalation)
    case.apply(states.release(case.state))
    case.record("released", actor=actor, agent=escalation.team)
    case.say(Line(case.words("released", team=case.desk.agent(escalation.team).team)))
    await cards.refresh(case, escalation)


async def prioritise(
    case: Case, escalation: Escalation, priority: Priority, actor: str | None = None
) -> None:
    escalation.priority = priority
    escalation.claim_alerts = escalation.resolve_alerts = 0
    deadlines.set_targets(case.desk, escalation)
    case.record("prioritised", actor=actor, agent=escalation.team, priority=priority)
    await cards.refresh(case, escalation)


async def end(case: Case, escalation: Escalation, ending: Ending, actor: str | None = None) -> None:
    """End the escalation. The caller decides what becomes of the session."""
    escalation.ending, escalation.closed_at, escalation.due_at = ending, case.work.now, None
    if actor and ending in (Ending.RESOLVED, Ending.HANDED_BACK):
        escalation.claimer = actor
    if escalation.is_review:
        await _drop_held(case, escalation)
    case.record(
        "review_ended" if escalation.is_review else "escalation_ended",
        actor=actor,
        agent=escalation.team,
        ending=ending,
        escalation=escalation.id,
    )
    await cards.refresh(case, escalation)
    await case.emit(events.EscalationEnded(escalation.team))
    await case.work.db.flush()  # the next one may open only after this one has ended


async def finish(case: Case, ending: Ending, actor: str | None = None) -> None:
    """Close the session, and with it any escalation."""
    if escalation := await case.escalation():
        await end(case, escalation, ending, actor)
    case.apply(states.close(case.state, ending), actor)


def rating_buttons(case: Case) -> Buttons:
    return Buttons(tuple(map(case.button, ("rate_good", "rate_bad"))))


async def _count(case: Case, escalation: Escalation) -> None:
    """What a review does not do: enter the figures, and raise the event that opens tickets."""
    case.session.escalated = True
    case.record(
        "escalated", agent=escalation.team, reason=escalation.reason, escalation=escalation.id
    )
    await case.emit(events.Escalated(escalation.team, escalation.reason))


async def _drop_held(case: Case, review: Escalation) -> None:
    await case.work.db.execute(delete(HeldReply).where(HeldReply.escalation_id == review.id))


def _waiting_buttons(case: Case, escalation: Escalation) -> Buttons:
    withdraw = case.button("withdraw", escalation.token)
    return Buttons((withdraw, case.button("new_request")) if case.session.direct else (withdraw,))


async def _channel(case: Case, team: Agent) -> str:
    """A team that has left the desk folder keeps the channel that it last had."""
    platform = case.session.platform
    if case.desk.has_departed(team):
        theirs = select(Escalation.channel).join(Session).where(Session.platform == platform)
        latest = theirs.where(Escalation.team == team.id).order_by(Escalation.id.desc()).limit(1)
        if channel := await case.work.db.scalar(latest):
            return channel
    return case.desk.channel_of(team, platform)


async def _assign(case: Case, escalation: Escalation, claimer: str, actor: str) -> Line:
    """Returns what to tell the requester."""
    escalation.claimer = claimer
    escalation.claimed_at = escalation.claimed_at or case.work.now
    deadlines.expect_claimer(case.desk, escalation, case.work.now)
    case.apply(states.claim(case.state))
    case.touch()
    await case.cancel_replies()
    case.record("claimed", actor=actor, agent=escalation.team, claimer=claimer)
    team = case.desk.agent(escalation.team).team
    return Line(case.words("claimed", who=Mention(claimer), team=team))


_RANK = [Priority.LOW, Priority.NORMAL, Priority.HIGH, Priority.URGENT]


async def _priority_in_words(case: Case, team: Agent) -> Priority:
    messages = disclosure.messages(await case.messages(), visibility.Model(team.id))
    said = "\n".join(message.text for message in messages if message.role is Role.REQUESTER)
    heard = case.desk.wording.heard
    blocked, many = heard("blocked").occur_in(said), heard("affects_many").occur_in(said)
    return signals.priority(blocked=blocked, affects_many=many)
