"""Moving a session: into a direct message, or to another team."""

from collections.abc import Sequence

from agents.config.keys import Priority
from agents.config.registry import ORCHESTRATOR, Agent
from agents.session.handoff import Why
from agents.session.turn import Reason
from bot.desk.core import recognition
from bot.desk.core.case import Case
from bot.desk.core.copies import revise_copies
from bot.desk.core.desk import Desk
from bot.desk.core.placement import go_direct
from bot.desk.curation import noting
from bot.desk.support import cards, escalations
from bot.domain.places import Place
from bot.store.tables import (
    Ending,
    Handoff,
    Message,
    Role,
    Stage,
    Status,
)
from bot.views.content import Line, Mention, Quote


async def reroute(
    case: Case,
    to: Agent,
    actor: str,
    direct: Place | None,
    note: str = "",
    *,
    to_staff: bool = False,
) -> None:
    """A person says that the request is another team's.

    Its staff get it if staff have it or `to_staff`. Otherwise its agent answers the last question.
    """
    session, source = case.session, case.agent
    if session.status is Status.CLOSED:
        await case.reopen(actor, afresh=False)
    await noting.rerouted(case, to, actor)
    if (review := await case.escalation()) and cards.is_review(review):
        await escalations.end(case, review, Ending.MOVED, actor)
        case.become(Status.OPEN)
    private = source.config.private or to.config.private
    case.work.db.add(
        Handoff(
            session_id=session.id,
            at=case.work.now,
            turn=session.turns,
            source=source.id,
            target=to.id,
            why=Why.REROUTED,
            private=private,
        )
    )
    case.record("rerouted", actor=actor, agent=to.id, source=source.id)
    if direct and not session.direct:
        await go_direct(case, direct)
    # Only the requester may take their words out of a private team.
    may_carry = actor == session.requester or not source.config.private
    if session.with_staff:
        await _to_staff(case, to, actor, note)
    elif to_staff:
        await _carry_to(case, to, by_requester=may_carry)
        escalations.announce(case, await escalations.open_for(case, to, Reason.ASKED))
    elif may_carry:
        await _ask_again(case, to)
    else:
        case.give_to(to)
        case.become(Status.OPEN)
        case.say(Line(case.words("rerouted", agent=to.config.name)))


def last_question(desk: Desk, messages: Sequence[Message]) -> list[Message]:
    """The requester's messages of the latest turn that had a topic."""
    said = [m for m in messages if m.role is Role.REQUESTER and m.stage is Stage.REMEMBERED]
    turns = (m.turn for m in said if m.files or recognition.has_topic(desk.wording, m.text))
    latest = max((turn or 0 for turn in turns), default=None)
    return [message for message in said if message.turn == latest]


async def _to_staff(case: Case, to: Agent, actor: str, note: str) -> None:
    old = await case.escalation()
    assert old
    by_requester = actor == case.session.requester
    if old.team == to.id:
        old.sealed &= not by_requester
        await cards.refresh(case, old)
        return
    await escalations.end(case, old, Ending.MOVED, actor)
    await _carry_to(case, to, by_requester=by_requester)
    sealed = old.sealed and not by_requester and not to.config.private
    new = await escalations.open_for(
        case, to, Reason(old.reason), Priority(old.priority), sealed=sealed
    )
    if note:
        cards.under(case, new, Line(case.desk.words("moved_note", who=Mention(actor))), Quote(note))
    escalations.announce(case, new)


async def _carry_to(case: Case, team: Agent, *, by_requester: bool) -> None:
    if team.config.private:
        await _make_private(case, team)
    elif by_requester:
        for message in last_question(case.desk, await case.messages()):
            case.file(message, team)


async def _make_private(case: Case, team: Agent) -> None:
    """Take what was said away from the agents and the card that had it by mistake."""
    for message in await case.messages():
        if message.stage is Stage.WITHHELD and message.author == case.session.requester:
            case.file(message, team)
        elif message.agent and not message.private:
            message.agent, message.private = team.id, True
            if message.role is not Role.AGENT:
                await revise_copies(case, message.id, None)
    _forget_public_notes(case)


async def _ask_again(case: Case, to: Agent) -> None:
    messages = await case.messages()
    turns = {message.turn for message in last_question(case.desk, messages)}
    for message in messages:
        if message.stage is Stage.REMEMBERED and message.turn in turns:
            message.stage = Stage.PENDING if message.role is Role.REQUESTER else Stage.PAST
            message.agent, message.addressed = None, True
            message.private |= to.config.private
    if to.config.private:
        _forget_public_notes(case)
    await case.cancel_replies()
    case.give_to(to)
    case.session.chosen, case.session.quiet = bool(turns), False
    case.become(Status.OPEN)
    if any(message.stage is Stage.PENDING for message in messages):
        case.wake()
    else:
        case.say(Line(case.words("rerouted", agent=to.config.name)))


def _forget_public_notes(case: Case) -> None:
    with case.notes() as board:
        for agent_id in {ORCHESTRATOR, case.session.agent}:
            if not case.desk.agent(agent_id).config.private:
                board.wipe(agent_id)
