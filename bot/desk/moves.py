"""Moving a session: into a direct message, or to another team."""

from collections.abc import Sequence

from sqlalchemy import select, text

from agents.config.keys import Priority
from agents.config.registry import ORCHESTRATOR, Agent
from agents.session.handoff import Why
from agents.session.turn import Reason
from bot.desk import cards, escalations, manners
from bot.desk import case as cases
from bot.desk.case import Case
from bot.desk.content import Content, Line, Mention, Place, Quote
from bot.desk.desk import Desk
from bot.desk.learning import noting
from bot.store.tables import (
    Ending,
    Handoff,
    Message,
    Post,
    Role,
    Sending,
    Session,
    Stage,
    Status,
)


async def direct_place(desk: Desk, session: Session, agent: Agent) -> Place | None:
    """Where the session must go before this agent has it. Ask before the transaction begins."""
    if session.direct or not (agent.config.private or agent.config.audience):
        return None
    return await desk.platforms[session.platform].directory.direct(session.requester)


async def take_direct(case: Case, place: Place) -> None:
    """Give the top level of a direct message to this session."""
    await case.work.take_turns(f"{place.conversation}:")
    previous = await cases.bound_to(case.work, place)
    if previous and previous.session.id != case.session.id:
        await step_aside(previous)
    await case.bind(place)


async def step_aside(case: Case) -> None:
    """Leave the top level of a direct message, for a thread under the session's first post."""
    session = case.session
    if session.thread:
        return
    first = (
        select(Post.ref)
        .where(Post.session_id == session.id, Post.conversation == session.conversation)
        .where(Post.ref.is_not(None), Post.thread == "")
        .order_by(Post.position)
    )
    asked = select(Message.ref).where(Message.session_id == session.id, Message.ref.is_not(None))
    asked = asked.where(Message.conversation == session.conversation).order_by(Message.id)
    db = case.work.db
    if root := await db.scalar(asked.limit(1)) or await db.scalar(first.limit(1)):
        await case.bind(Place(session.platform, session.conversation, root, direct=True))
        if session.with_staff:
            case.say(Line(case.words("stepped_aside", team=case.agent.team)))


async def go_direct(case: Case, place: Place) -> None:
    """Continue in a direct message. The thread gets a line that names no topic or team."""
    case.say(Line(case.words("moved_to_direct")))
    await take_direct(case, place)
    case.session.quiet = False
    case.record("moved_to_direct")


async def split_off(case: Case, messages: Sequence[Message], direct: Place) -> None:
    """Make a new request of these messages, in their author's direct messages."""
    child = await cases.start(case.work, direct, messages[0].author, parent=case.session.id)
    await take_direct(child, direct)
    for message in messages:
        message.session_id, message.stage = child.session.id, Stage.PENDING
        message.addressed = True
    child.record("opened", actor=messages[0].author)
    child.wake()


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
    turns = (m.turn for m in said if m.files or manners.has_topic(desk.wording, m.text))
    latest = max((turn or 0 for turn in turns), default=None)
    return [message for message in said if message.turn == latest]


async def revise_copies(case: Case, message_id: int, shown: Content | None) -> None:
    """Edit, or with no content delete, the posts that show a stored message."""
    copies = select(Post).where(Post.message_id == message_id, text("posts.message_id IS NOT NULL"))
    for post in (await case.work.db.scalars(copies)).all():
        if shown is None and post.state is Sending.PENDING and not post.attempts:
            post.state, post.content = Sending.CANCELLED, None
        elif post.state in (Sending.PENDING, Sending.SENT):
            place = Place(post.platform, post.conversation, post.thread)
            case.work.post(
                place, shown, lane=post.lane, session_id=post.session_id, replaces=post.id
            )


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
