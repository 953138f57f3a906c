"""Deciding what a message gets: first the rules that need no model, then the agents."""

import dataclasses
import datetime
from dataclasses import dataclass, field

from agents.config.keys import UrgentTopic
from agents.conversation.loop import Conversation
from agents.routing.expertise import SAME_TOPIC
from agents.session.blackboard import Blackboard
from agents.session.handoff import Why
from agents.session.turn import (
    Answer,
    Choice,
    Done,
    Escalate,
    MakePlan,
    Outcome,
    Propose,
    Reason,
    Trail,
    Turn,
)
from bot.desk.conversation import screening, snapshots, splits
from bot.desk.conversation.snapshots import Snapshot
from bot.desk.core import people, recognition
from bot.desk.core.case import place_of
from bot.desk.core.desk import Desk
from bot.desk.core.people import Audience
from bot.desk.core.platform import PlatformError
from bot.desk.runs import starting
from bot.domain import visibility
from bot.domain.places import Place
from bot.domain.session import Ending, Status
from bot.store.tables import Incident
from knowledge.articles import Scope

LOOKUP_PATIENCE = datetime.timedelta(seconds=90)


@dataclass(frozen=True, slots=True)
class Silence:
    """Chatter, or talk between people."""


@dataclass(frozen=True, slots=True)
class Offer:
    """It may not have been meant for the desk."""


@dataclass(frozen=True, slots=True)
class Relay:
    """Staff have the thread, and the message is for them."""

    withhold: bool = False


@dataclass(frozen=True, slots=True)
class Notice:
    """Fixed wording in place of an answer."""

    key: str
    values: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class StartRunbook:
    id: str


Ruling = Outcome | Silence | Offer | Relay | Notice | StartRunbook | UrgentTopic | Incident


@dataclass(frozen=True, slots=True)
class Decision:
    ruling: Ruling
    trail: Trail
    blackboard: Blackboard
    locale: str | None = None
    direct: Place | None = None  # the direct message that the session must move to
    unread: tuple[str, ...] = ()  # the names of attachments that nothing looked at
    other_part: splits.OtherPart | None = None


async def after_crashes(snapshot: Snapshot, trail: Trail) -> Decision:
    """Deciding keeps failing, so a person gets the message without its being looked at again."""
    session = snapshot.session
    ruling = Relay(withhold=True) if session.with_staff else Escalate(Reason.CRASHED)
    return Decision(ruling, trail, Blackboard(session.blackboard))


async def decide(desk: Desk, snapshot: Snapshot, trail: Trail) -> Decision:
    session, audience = snapshot.session, await _audience(desk, snapshot)
    turn = await _screened(desk, snapshot, snapshot.turn(desk, audience))
    if audience.overheard:
        turn = dataclasses.replace(turn, readers=audience.requester)
    claude = desk.claude_within(snapshot.gauges.spent_today)
    talk = Conversation(desk.expertise, claude, turn, trail, desk.gateway)

    ruling = await _rule(desk, snapshot, audience, talk)
    from_agents, other_part = ruling is None, None
    if ruling is None:
        if claude and snapshot.files:
            talk.turn = await snapshots.with_attachments(desk, snapshot, turn)
        ruling = await talk.run()
        # A run acts for its session's requester, so a colleague's needs a session of their own.
        for_colleague = snapshot.author != session.requester and isinstance(
            ruling, Propose | MakePlan
        )
        trail.discreet |= for_colleague
        if turn.private_to == trail.agent.id and not isinstance(ruling, Choice):
            other_part = await splits.find(desk, turn.text, audience.requester)
    read = {file.name for file in talk.turn.attachments} if isinstance(ruling, Answer) else set()
    direct = None
    reply = visibility.DIRECT if trail.discreet else visibility.OPEN
    # Fixed wording about a call for a person, or a limit, tells a guest nothing.
    overheard = audience.overheard and (from_agents or isinstance(ruling, StartRunbook | Incident))
    if visibility.must_go_direct(reply, in_direct=session.direct, overheard=overheard):
        direct = await desk.platforms[session.platform].directory.direct(snapshot.author)
    return Decision(
        ruling,
        trail,
        turn.blackboard,
        locale=audience.person.locale if audience.person else None,
        direct=direct,
        unread=tuple(file.name for file in snapshot.files if file.name not in read),
        other_part=other_part,
    )


async def _audience(desk: Desk, snapshot: Snapshot) -> Audience:
    """A failed look-up is waited out for a while. A call for a person never waits."""
    try:
        return await people.audience(desk, place_of(snapshot.session), snapshot.author)
    except PlatformError:
        text = snapshot.text
        calls = recognition.wants_person(desk, text) or recognition.urgent_topic(desk, text)
        if not calls and desk.clock() - snapshot.batch[0].at < LOOKUP_PATIENCE:
            raise
        return Audience.unknown(snapshot.author)


async def _screened(desk: Desk, snapshot: Snapshot, turn: Turn) -> Turn:
    if (
        snapshot.session.chosen
        or turn.after_tool
        or desk.has_departed(desk.holder(snapshot.session))
    ):
        return turn
    return dataclasses.replace(
        turn, private_to=await screening.private_team(desk, turn.text, snapshot.session)
    )


async def _rule(
    desk: Desk, snapshot: Snapshot, audience: Audience, talk: Conversation
) -> Ruling | None:
    """The ruling, if there is one that needs no agent."""
    session = snapshot.session
    if talk.turn.after_tool:
        if session.with_staff:
            return Relay()
        return Escalate(Reason.NO_OWNER) if desk.has_departed(talk.trail.agent) else None
    if session.status is Status.OFFERED and not (
        snapshot.addressed and await _is_request_after_all(desk, talk)
    ):
        return Offer()
    if ruling := await _for_staff(desk, snapshot, audience, talk):
        return ruling
    if session.status is Status.CLOSED and session.ending in (Ending.SOLVED, Ending.CLOSED):
        return Silence()
    if not snapshot.addressed:
        return Silence()
    if desk.has_departed(talk.trail.agent):
        return Escalate(Reason.NO_OWNER)
    if session.passing and session.passing["until"] <= desk.clock().timestamp():
        await talk.route()
        return Escalate(Reason.OUT_OF_TIME)
    return (
        _courtesy(desk, snapshot, talk)
        or await _refusal(desk, snapshot, audience, talk)
        or await _incident(desk, snapshot, audience, talk)
        or await _runbook(desk, snapshot, audience, talk)
    )


async def _for_staff(
    desk: Desk, snapshot: Snapshot, audience: Audience, talk: Conversation
) -> Ruling | None:
    """An urgent topic, a message for those who have the thread, or a call for a person."""
    session, text, private_to = snapshot.session, snapshot.text, talk.turn.private_to
    if not session.chosen and (topic := recognition.urgent_topic(desk, text)):
        named = desk.agent(topic.agent) if topic.agent else talk.trail.agent
        # No phrase takes a request away from a private team.
        private = (agent.id for agent in (named, talk.trail.agent) if agent.config.private)
        _give(talk, next(private, private_to or named.id), Why.URGENT)
        return topic
    if session.with_staff:
        return Relay(withhold=private_to not in (None, session.agent))
    if not recognition.wants_person(desk, text):
        return None
    team = recognition.team_asked_for(desk, text)
    if team and team.is_open_to(audience.requester) and not private_to:
        _give(talk, team.id, Why.REROUTED)
    elif recognition.has_topic(desk.wording, text):
        await talk.route()
    return Escalate(Reason.ASKED)


def _give(talk: Conversation, team: str, why: Why) -> None:
    if team != talk.trail.agent.id:
        talk.hand_over(team, why)


async def _runbook(
    desk: Desk, snapshot: Snapshot, audience: Audience, talk: Conversation
) -> Ruling | None:
    if talk.turn.chosen or snapshot.author != snapshot.session.requester:
        return None
    if (id := starting.matching(desk, snapshot.text, audience.requester)) is None:
        return None
    runbook = desk.registry.runbooks[id]
    if private_to := talk.turn.private_to:
        if all(step.agent != private_to for step in runbook.steps.values()):
            return None
        await talk.route()
    talk.trail.discreet |= starting.needs_discretion(desk, runbook)
    return StartRunbook(id)


async def _is_request_after_all(desk: Desk, talk: Conversation) -> bool:
    if starting.matching(desk, talk.turn.text, talk.turn.requester):
        return True
    open_teams = (
        agent.id for agent in desk.registry.front if agent.is_open_to(talk.turn.requester)
    )
    scope = Scope(frozenset(open_teams), talk.turn.requester)
    found = await desk.expertise.search(scope, talk.turn.text)
    if not any(desk.wording.heard(name).occur_in(talk.turn.text) for name in ("own", "hint")):
        return found.convincing
    return found.relevant or (await desk.expertise.route(talk.turn.text)).confident


def _courtesy(desk: Desk, snapshot: Snapshot, talk: Conversation) -> Ruling | None:
    wording, text = desk.wording, snapshot.text
    if not recognition.is_small_talk(wording, text):
        return None
    if snapshot.files:
        return None if talk.claude else Notice("files_only")
    underway = bool(talk.turn.history(talk.trail.agent))
    if underway and text and (talk.claude or talk.trail.agent.config.remote):
        return None  # only the agent knows whether "ok" answers its question or ends the matter
    if recognition.is_greeting(wording, text) or not text:
        return Notice("greeting")
    if underway:
        return Done() if recognition.is_done(wording, text) else Silence()
    return Silence() if snapshot.session.turns else Notice("greeting")


async def _refusal(
    desk: Desk, snapshot: Snapshot, audience: Audience, talk: Conversation
) -> Notice | None:
    limits = desk.config.limits
    longest = max(len(message.text) for message in snapshot.batch)
    if audience.outsider:
        notice = Notice(
            "outsider" if audience.person or snapshot.session.external else "lookup_failed"
        )
    elif snapshot.gauges.messages_this_minute > limits.messages_per_minute:
        notice = Notice("too_fast", {"limit": limits.messages_per_minute})
    elif longest > limits.message_characters or len(snapshot.text) > 3 * limits.message_characters:
        notice = Notice(
            "too_long", {"length": len(snapshot.text), "limit": limits.message_characters}
        )
    else:
        return None
    await talk.route()  # so that Talk to a person reaches the right team, a private one above all
    return notice


async def _incident(
    desk: Desk, snapshot: Snapshot, audience: Audience, talk: Conversation
) -> Incident | None:
    """A known outage that the message is about."""
    private = talk.turn.private_to or talk.trail.agent.config.private
    if not snapshot.incidents or private or snapshot.session.chosen:
        return None
    scores = await desk.expertise.similarity(
        snapshot.text, [known.title for known in snapshot.incidents]
    )
    score, best = max(zip(scores, snapshot.incidents, strict=True), key=lambda pair: pair[0])
    if score < SAME_TOPIC:
        return None
    await talk.route()
    return best
