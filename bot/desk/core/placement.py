"""Where a session lives: moving it into a direct message, or aside within one."""

from collections.abc import Sequence

from sqlalchemy import select

from agents.config.registry import Agent
from bot.desk.core import case as cases
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk
from bot.domain import session as states
from bot.domain import visibility
from bot.domain.places import Place
from bot.store.tables import (
    Message,
    Post,
    Session,
    Stage,
)
from bot.views.content import Line


async def direct_place(desk: Desk, session: Session, agent: Agent) -> Place | None:
    """Where the session must go before this agent has it. Ask before the transaction begins."""
    reply = visibility.DIRECT if agent.config.audience else visibility.OPEN
    reply = reply.owned_by(cases.owner_of(agent))
    if not visibility.must_go_direct(reply, in_direct=session.direct, overheard=False):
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
    case.apply(states.address(case.state))
    case.record("moved_to_direct")


async def split_off(case: Case, messages: Sequence[Message], direct: Place) -> None:
    """Make a new request of these messages, in their author's direct messages."""
    child = await cases.start(case.work, direct, messages[0].author, parent=case.session.id)
    await take_direct(child, direct)
    for message in messages:
        message.session_id, message.stage = child.session.id, Stage.PENDING
        message.addressed = True
        child.include(message.visibility)
    child.record("opened", actor=messages[0].author)
    child.wake()
