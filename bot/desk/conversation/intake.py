"""Intake: one transaction stores a message, finds or starts its session, and queues a turn."""

import dataclasses
import datetime

from sqlalchemy import select, text, union_all, update
from sqlalchemy.dialects.postgresql import insert

from agents.config.registry import ORCHESTRATOR
from bot.desk.core import case as cases
from bot.desk.core import people, placement, recognition
from bot.desk.core import work as works
from bot.desk.core.case import Case, owner_of
from bot.desk.core.desk import Desk
from bot.desk.core.recognition import Verdict
from bot.desk.core.work import Work
from bot.desk.support import escalations, sharing
from bot.domain import secrets, visibility
from bot.domain import session as states
from bot.domain.inputs import Incoming
from bot.domain.session import Status
from bot.domain.visibility import Visibility
from bot.store.tables import Message, Post, Role, Session, Stage, columns_of

# A bare attachment this soon after its author's question belongs to that question.
AFTERTHOUGHT = datetime.timedelta(seconds=60)
LINGERING = datetime.timedelta(days=7)


class _AlreadyStored(Exception):
    """Platforms repeat events. This undoes whatever the repeat began."""


async def receive(desk: Desk, message: Incoming) -> None:
    """Returns only once the message is safe, so that the platform may then be acknowledged."""
    verdict = _verdict(desk, message)
    if message.top_level and verdict is Verdict.CHATTER:
        return
    teams = frozenset[str]()
    if not (message.top_level or message.own_thread or message.place.direct):
        teams = await people.teams_of(desk, message.place.platform, message.author)
    typed = message.text
    message = dataclasses.replace(message, text=secrets.mask(typed))
    try:
        async with works.begin(desk) as work:
            case = await _take(work, message, verdict, teams)
            if case and message.text != typed:
                case.warn_of_secret(message.place, message.ref, message.author)
    except _AlreadyStored:
        pass


def _verdict(desk: Desk, message: Incoming) -> Verdict:
    """What the message is, supposing that it belongs to no session."""
    if message.place.direct or message.mentions_desk:
        return Verdict.REQUEST
    if message.top_level and _listens_in(desk, message.place.conversation):
        return recognition.judge(desk, message)
    return Verdict.CHATTER


def _listens_in(desk: Desk, channel: str) -> bool:
    return channel in desk.config.help_channels and channel not in desk.config.mention_only_channels


async def _take(
    work: Work, message: Incoming, verdict: Verdict, teams: frozenset[str]
) -> Case | None:
    case = await _session_for(work, message)
    if case is None:
        await work.take_turns(f"{message.place.conversation}:{message.place.thread}")
        case = await cases.bound_to(work, message.place)
    if case is None and verdict is Verdict.CHATTER:
        await _keep_early(work, message, teams)
        return None
    if case is None or _starts_anew(case, message):
        return await _begin(work, message, verdict, case)
    if message.author == case.session.requester or message.mentions_desk:
        await _continue(case, message)
    elif not case.session.private_to:  # or a reaction in the old thread would give it away
        await _overhear(case, message, teams)
    return case


async def _session_for(work: Work, message: Incoming) -> Case | None:
    place = message.place
    if message.top_level and not place.direct:
        return await _afterthought(work, message) if message.files and not message.text else None
    if case := await cases.bound_to(work, place):
        return case
    if not (place.direct and place.thread):
        return None
    # In a direct message, a thread can start under anything that either side has said.
    said = union_all(
        *(
            select(table.session_id)
            .where(table.platform == place.platform, table.conversation == place.conversation)
            .where(table.ref == place.thread)
            for table in (Message, Post)
        )
    )
    session_id = await work.db.scalar(said)
    case = await cases.lock(work, session_id) if session_id else None
    return case if case and case.session.requester == message.author else None


async def _afterthought(work: Work, message: Incoming) -> Case | None:
    recent = await work.db.scalar(
        select(Session.id)
        .where(Session.requester == message.author, Session.opened_at > work.now - AFTERTHOUGHT)
        .where(Session.conversation == message.place.conversation)
        .order_by(Session.id.desc())
        .limit(1)
    )
    return await cases.lock(work, recent) if recent else None


def _starts_anew(case: Case, message: Incoming) -> bool:
    session = case.session
    if message.place.direct:
        # What follows soon after a private request may well belong to it.
        lingers = case.agent.config.private and case.work.now - session.active_at < LINGERING
        closed = session.status is Status.CLOSED and not lingers
        return closed and message.top_level and not _is_afterword(case, message)
    # Someone else calls the desk into a thread whose own session has left it, or never began.
    left = session.conversation != message.place.conversation
    unused = session.status in (Status.OFFERED, Status.CLOSED)
    return message.mentions_desk and message.author != session.requester and (left or unused)


def _is_afterword(case: Case, message: Incoming) -> bool:
    """A thank-you after the end, which reopens nothing."""
    wording = case.desk.wording
    greets = recognition.is_greeting(wording, message.text)
    calls = greets or message.files or message.mentions_desk
    return not calls and recognition.is_small_talk(wording, message.text)


async def _keep_early(work: Work, message: Incoming, teams: frozenset[str]) -> None:
    """A reply can overtake the start of its thread, whether the requester's or a claim."""
    by_staff = ORCHESTRATOR in teams
    if (message.own_thread or by_staff) and _listens_in(work.desk, message.place.conversation):
        await _store(
            work, None, message, visibility.OPEN, role=Role.STAFF if by_staff else Role.REQUESTER
        )


async def _adopt_early(case: Case) -> None:
    session = case.session
    early = update(Message).where(text("messages.session_id IS NULL"))
    early = early.where(
        Message.conversation == session.conversation, Message.thread == session.thread
    )
    replies = await case.work.db.scalars(early.values(session_id=session.id).returning(Message))
    for reply in replies.all():
        if reply.role is Role.STAFF and session.status is Status.OFFERED:
            reply.stage = Stage.PAST
            case.apply(states.hush(case.state), reply.author)
        elif reply.role is Role.STAFF:
            case.file(reply, case.agent)
            await escalations.step_in(case, reply.author)


async def _begin(work: Work, message: Incoming, verdict: Verdict, previous: Case | None) -> Case:
    place = message.place
    if previous and place.direct:
        await placement.step_aside(previous)
    case = await cases.start(work, place, message.author, offered=verdict is Verdict.UNSURE)
    for_a_colleague = verdict is Verdict.UNSURE and message.to_colleague
    label = visibility.said(direct=place.direct)
    await _store(work, case.session.id, message, label, addressed=not for_a_colleague)
    case.include(label)
    await case.bind(place)
    case.record("opened", actor=message.author)
    if message.top_level and not place.direct:
        await _adopt_early(case)
    work.enqueue(works.TURN, case.session.id)
    return case


async def _continue(case: Case, message: Incoming) -> None:
    session = case.session
    if session.status is Status.CLOSED and _is_afterword(case, message):
        return
    if message.mentions_desk:
        case.apply(states.address(case.state))
    mentions_only = message.place.conversation in case.desk.config.mention_only_channels
    aside = session.quiet or message.to_colleague or mentions_only
    addressed = message.mentions_desk or message.place.direct or not aside
    told = await sharing.team_told_of(case, message.ref) if message.place.direct else None
    label = visibility.said(direct=message.place.direct, to_team=told)
    await _store(case.work, session.id, message, label, addressed=addressed)
    case.include(label)
    await case.reopen(message.author)
    if session.status is Status.OFFERED:
        asks = addressed and recognition.judge(case.desk, message) is Verdict.REQUEST
        if not (asks or message.mentions_desk):
            return
        case.apply(states.accept(case.state))
    if message.place.direct:
        session.thread = message.place.thread
    case.apply(states.hear(case.state))
    case.touch()
    case.wake()


async def _overhear(case: Case, message: Incoming, teams: frozenset[str]) -> None:
    """Someone else replied in the thread: staff thereby claim it, and a colleague hushes it."""
    session, author, team = case.session, message.author, case.agent
    if session.status is Status.CLOSED:
        if team.id not in teams or not recognition.is_question(message.text):
            return
        await case.reopen(author, afresh=False)
    if team.id not in teams or session.status is Status.OFFERED:
        if not session.direct:
            case.apply(states.hush(case.state), author)
        return
    filed = {"agent": team.id, "turn": session.turns, "stage": Stage.REMEMBERED}
    label = visibility.OPEN.owned_by(owner_of(team))
    await _store(case.work, session.id, message, label, role=Role.STAFF, **filed)
    await escalations.step_in(case, author)


async def _store(
    work: Work, session_id: int | None, message: Incoming, label: Visibility, **columns: object
) -> None:
    row = {
        "session_id": session_id,
        "platform": message.place.platform,
        "conversation": message.place.conversation,
        "thread": message.place.thread,
        "ref": message.ref,
        "at": work.now,
        "author": message.author,
        "role": Role.REQUESTER,
        "text": message.text,
        "files": [dataclasses.asdict(file) for file in message.files] or None,
        "stage": Stage.PENDING,
    }
    if await work.db.scalar(_INSERT, row | columns_of(label) | columns) is None:
        raise _AlreadyStored


_INSERT = insert(Message.__table__).on_conflict_do_nothing().returning(Message.id)  # type: ignore[arg-type]
