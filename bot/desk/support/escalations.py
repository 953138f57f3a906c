"""The life of an escalation: opened, claimed, released, moved and ended."""

from sqlalchemy import delete

from agents.config.keys import Priority, UrgentTopic
from agents.config.registry import ORCHESTRATOR, Agent
from agents.session import signals
from agents.session.turn import Reason
from bot.desk.core import disclosure, people, work
from bot.desk.core.case import Case
from bot.desk.curation import noting
from bot.desk.support import cards, deadlines
from bot.domain import hours
from bot.store.learning import HeldReply
from bot.store.tables import Ending, Escalation, Role, Stage, Status
from bot.views.content import Button, Buttons, Channel, Line, Mention, Moment, Prose, joined, line
from bot.views.wording import Words

MOST_TEAM_BUTTONS = 20


async def open_for(
    case: Case,
    team: Agent,
    reason: Reason,
    priority: Priority = Priority.NORMAL,
    *,
    sealed: bool = False,
    claimer: str | None = None,
    held: HeldReply | None = None,
) -> Escalation:
    """Put the session in front of a team's staff. From here on no model answers in it."""
    now = case.work.now
    escalation = Escalation(
        session_id=case.session.id,
        team=team.id,
        private=team.config.private,
        sealed=sealed,
        reason=reason,
        priority=max(priority, await _priority_in_words(case, team), key=_RANK.index),
        channel=case.desk.channel_of(team, case.session.platform),
        card="",
        opened_at=now,
    )
    deadlines.set_targets(case.desk, escalation)
    case.work.db.add(escalation)
    await case.work.db.flush()
    case.give_to(team)
    case.session.ending = None
    case.become(Status.WAITING)
    if held:
        held.escalation_id = escalation.id
        case.work.db.add(held)
        await case.work.db.flush()
        case.record("held", agent=team.id)
    else:
        await _count(case, escalation)
    if claimer:
        await _assign(case, escalation, claimer, claimer)
    await cards.post(case, escalation)
    return escalation


async def take_over(case: Case, review: Escalation, reason: Reason) -> None:
    """Drop a held reply. Staff keep the thread, so from here on it counts as an escalation."""
    await _drop_held(case, review)
    review.reason = reason
    await _count(case, review)


def announce(case: Case, escalation: Escalation) -> None:
    """Tell the requester who has the request and, out of hours, when they are back."""
    words, team = case.words, case.desk.agent(escalation.team)
    back = hours.next_at_work(team.config.hours, case.work.now)
    key = "review_waiting" if cards.is_review(escalation) else "escalated"
    key += "_out_of_hours" if back > case.work.now else ""
    told = Line(words(key, team=team.team, when=Moment(back)))
    case.say(told, *([] if cards.is_review(escalation) else [_waiting_buttons(case)]))
    if escalation.sealed and case.session.direct:
        ask_for_team(case)


def ask_for_team(case: Case) -> None:
    case.say(Line(case.words("pick_team")), Buttons(team_buttons(case, "pick_team")))


async def raise_alarm(case: Case, team: Agent, topic: UrgentTopic) -> None:
    """Show the admin's own text and alert the named contact, whatever the hour."""
    words, session = case.desk.words, case.session
    contacts = case.desk.ids_on(session.platform, topic.contact)
    contact = joined(", ", map(Mention, contacts)) or team.team
    for message in await case.messages() if session.direct and not team.config.private else ():
        if message.agent == ORCHESTRATOR and message.turn != session.turns:
            message.stage = Stage.PAST  # nobody chose a team for these words
    escalation = await case.escalation()
    if escalation and escalation.team != team.id:
        await end(case, escalation, Ending.MOVED)
    if escalation and not escalation.ending:
        escalation.sealed = False
        if cards.is_review(escalation):
            await take_over(case, escalation, Reason.URGENT)
        await prioritise(case, escalation, Priority.URGENT)
    else:
        escalation = await open_for(case, team, Reason.URGENT, Priority.URGENT)
    told = case.words("escalated_urgent", contact=contact, team=team.team)
    case.say(Prose(topic.text), Line(told), _waiting_buttons(case))
    cards.under(case, escalation, Line(words("urgent_card", contact=contact, topic=topic.name)))
    # The contact may not be on a private team's staff, so the alert names no person or topic.
    alert = words("urgent_alert", id=session.id, channel=Channel(escalation.channel))
    for person in await people.expand(case.desk, session.platform, contacts):
        case.work.tell(session.platform, person, line(alert), session.id)
        case.record("alerted", agent=team.id, contact=person)


async def claim(case: Case, escalation: Escalation, claimer: str, actor: str) -> None:
    await _assign(case, escalation, claimer, actor)
    await cards.refresh(case, escalation)


async def release(case: Case, escalation: Escalation, actor: str) -> None:
    escalation.claimer = escalation.nudge_at = None
    escalation.claim_alerts = 0
    deadlines.schedule(case.desk, escalation)
    case.become(Status.WAITING)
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
    if cards.is_review(escalation):
        await _drop_held(case, escalation)
    case.record(
        "review_ended" if cards.is_review(escalation) else "escalation_ended",
        actor=actor,
        agent=escalation.team,
        ending=ending,
        escalation=escalation.id,
    )
    await cards.refresh(case, escalation)
    case.work.enqueue(work.RESUME, case.session.id)
    await case.work.db.flush()  # the next one may open only after this one has ended


async def finish(case: Case, ending: Ending, actor: str | None = None) -> None:
    """Close the session, and with it any escalation."""
    if escalation := await case.escalation():
        await end(case, escalation, ending, actor)
    case.close(ending, actor)


def team_buttons(case: Case, action: str) -> tuple[Button, ...]:
    """One for each team that everyone may use."""
    registry = case.desk.registry
    teams = [agent for agent in registry.specialists if not agent.config.audience]
    choices = [*teams[:MOST_TEAM_BUTTONS], registry.orchestrator]
    return tuple(team_button(case, agent, action) for agent in choices)


def team_button(case: Case, agent: Agent, action: str = "pick_team") -> Button:
    value = f"{case.session.id}:{case.session.turns}/{agent.id}"
    return Button(team_label(case.words, agent), action, value)


def team_label(words: Words, agent: Agent) -> str:
    return words.plain("general_team") if agent.id == ORCHESTRATOR else agent.team


def rating_buttons(case: Case) -> Buttons:
    return Buttons(tuple(case.words.button(n, case.session.id) for n in ("rate_good", "rate_bad")))


async def _count(case: Case, escalation: Escalation) -> None:
    """What a review does not do: enter the figures, and raise the event that opens tickets."""
    case.session.escalated = True
    case.record(
        "escalated", agent=escalation.team, reason=escalation.reason, escalation=escalation.id
    )
    await noting.escalated(case, escalation)


async def _drop_held(case: Case, review: Escalation) -> None:
    await case.work.db.execute(delete(HeldReply).where(HeldReply.escalation_id == review.id))


def _waiting_buttons(case: Case) -> Buttons:
    names = ("withdraw", "new_request") if case.session.direct else ("withdraw",)
    return Buttons(tuple(case.words.button(name, case.session.id) for name in names))


async def _assign(case: Case, escalation: Escalation, claimer: str, actor: str) -> None:
    escalation.claimer = claimer
    escalation.claimed_at = escalation.claimed_at or case.work.now
    deadlines.expect_claimer(case.desk, escalation, case.work.now)
    case.become(Status.CLAIMED)
    await case.cancel_replies()
    case.record("claimed", actor=actor, agent=escalation.team, claimer=claimer)
    team = case.desk.agent(escalation.team).team
    case.say(Line(case.words("claimed", who=Mention(claimer), team=team)))


_RANK = [Priority.LOW, Priority.NORMAL, Priority.HIGH, Priority.URGENT]


async def _priority_in_words(case: Case, team: Agent) -> Priority:
    messages = disclosure.readable(await case.messages(), team.id)
    said = "\n".join(message.text for message in messages if message.role is Role.REQUESTER)
    heard = case.desk.wording.heard
    blocked, many = heard("blocked").occur_in(said), heard("affects_many").occur_in(said)
    return signals.priority(blocked=blocked, affects_many=many)
