"""A session whose row is locked, and the things that use cases do with one."""

import contextlib
import dataclasses
import datetime
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.dialects.postgresql import insert

from agents import tracing
from agents.config.registry import ORCHESTRATOR, Agent
from agents.session.blackboard import Blackboard
from bot.desk.core import work as works
from bot.desk.core.desk import Desk, Refused
from bot.desk.core.work import Work
from bot.domain import session as states
from bot.domain.commands import value_of
from bot.domain.events import Event
from bot.domain.places import Place
from bot.domain.session import SessionState, Status, Step
from bot.domain.visibility import OPEN, Visibility
from bot.store import queries
from bot.store.tables import Escalation, Kind, Message, Post, Role, Sending, Session, Stage, Thread
from bot.views import markdown
from bot.views.content import Button, Content, Line, Part, Persona, Prose
from bot.views.wording import Words


def place_of(session: Session) -> Place:
    return Place(
        session.platform, session.conversation, session.thread, session.direct, session.external
    )


def owner_of(agent: Agent) -> str | None:
    """Whom the agent's texts are private to."""
    return agent.id if agent.config.private else None


@dataclass
class Case:
    work: Work
    session: Session

    @property
    def desk(self) -> Desk:
        return self.work.desk

    @property
    def place(self) -> Place:
        return place_of(self.session)

    @property
    def agent(self) -> Agent:
        return self.desk.holder(self.session)

    @property
    def state(self) -> SessionState:
        return self.session.state

    @property
    def words(self) -> Words:
        """The wording in the requester's language."""
        return self.desk.wording.words(self.session.locale)

    def say(
        self,
        *parts: Part,
        persona: Persona | None = None,
        kind: Kind = Kind.NOTICE,
        place: Place | None = None,
        only_for: str | None = None,
        **columns: str | int | None,
    ) -> Post:
        """Post where the requester is, after everything already said to them."""
        place = place or self.place
        return self.work.post(
            place,
            Content(parts, persona),
            lane=f"{self.session.id}:{place.conversation}",
            kind=kind,
            session_id=self.session.id,
            only_for=None if place.direct else only_for,
            **columns,
        )

    def speak(
        self,
        text: str,
        persona: Persona,
        first: Sequence[Part],
        last: Sequence[Part],
        **options: Any,
    ) -> None:
        """Post an agent's Markdown, in as many posts as it takes."""
        posts: list[list[Part]] = [
            [Prose(piece)] if piece else [] for piece in markdown.split(text)
        ]
        posts[0][:0] = first
        posts[-1] += last
        for parts in posts:
            self.say(*parts, persona=persona, kind=Kind.REPLY, **options)

    def whisper(self, *parts: Part, place: Place, ref: str | None, to: str) -> None:
        """A note about a message that only one person sees."""
        # Such a note shows in a thread only once the thread has a reply.
        where = dataclasses.replace(place, thread="") if place.thread == ref else place
        self.say(*parts, place=where, only_for=to)

    def button(self, action: str, *details: object, style: Any = None) -> Button:
        """One that is aimed at this session, in the requester's language."""
        return self.words.button(action, value_of(self.session.target, *details), style)

    def warn_of_secret(self, place: Place, ref: str, author: str) -> None:
        self.whisper(Line(self.words("secret_masked")), place=place, ref=ref, to=author)

    def record(
        self, kind: str, *, actor: str | None = None, agent: str | None = None, **codes: object
    ) -> None:
        self.work.record(kind, session=self.session.id, actor=actor, agent=agent, **codes)

    async def emit(self, event: Event) -> None:
        for listener in self.desk.listeners.get(type(event), ()):
            await listener(self, event)

    def outdate(self) -> None:
        """A turn that is under way read an older session, and must not commit."""
        self.session.version += 1

    def wake(self) -> None:
        """Queue a turn, in place of any that is under way."""
        self.outdate()
        self.work.enqueue(works.TURN, self.session.id)

    def touch(self) -> None:
        """Something happened, so the idle timer starts again. It never runs while staff are due."""
        session = self.session
        idle = datetime.timedelta(hours=self.desk.config.timers.check_in_hours)
        session.state, session.active_at = states.stir(session.state).state, self.work.now
        timed = session.status in (Status.OPEN, Status.OFFERED)
        session.due_at = self.work.now + idle if timed else None

    def apply(self, step: Step, actor: str | None = None) -> None:
        """Take a step that a transition of `bot.domain.session` has allowed."""
        session, before = self.session, self.session.status
        session.state = step.state
        if session.status is not before:
            session.passing = None
            self.outdate()
            self.touch()
        match step.change:
            case states.Hushed():
                self.record("hushed", actor=actor)
            case states.CheckedIn():
                self.record("checked_in")
            case states.Ended(ending):
                session.closed_at = self.work.now
                self.record("closed", actor=actor, agent=session.agent, ending=ending)
            case states.Reopened():
                session.closed_at, session.reopened = None, session.reopened + 1
                self.record("reopened", actor=actor)

    async def reopen(self, actor: str, *, afresh: bool = True) -> None:
        """If it is closed. `afresh` leaves the agents only the blackboard's summaries."""
        if not isinstance(self.state, states.Closed):
            return
        if afresh:
            ours = Message.session_id == self.session.id
            remembered = update(Message).where(ours, Message.stage == Stage.REMEMBERED)
            await self.work.db.execute(remembered.values(stage=Stage.PAST))
        self.apply(states.reopen(self.state), actor)

    def give_to(self, agent: Agent) -> None:
        self.session.agent = agent.id
        self.include(OPEN.owned_by(owner_of(agent)))

    def include(self, label: Visibility) -> None:
        """The session now holds something with this label, which its notes may draw on."""
        self.session.visibility = self.session.visibility.join(label)

    @contextlib.contextmanager
    def notes(self) -> Iterator[Blackboard]:
        board = Blackboard(self.session.blackboard)
        yield board
        self.session.blackboard = board.stored()

    async def messages(self) -> Sequence[Message]:
        return await queries.current_messages(self.work.db, self.session.id)

    async def escalation(self) -> Escalation | None:
        """The escalation under way, if there is one."""
        if not self.session.with_staff:
            return None
        live = (Escalation.session_id == self.session.id) & Escalation.ending.is_(None)
        return await self.work.db.scalar(select(Escalation).where(live))

    def file(self, message: Message, agent: Agent) -> None:
        """Put a message in an agent's history."""
        message.stage, message.turn = Stage.REMEMBERED, self.session.turns
        message.agent, message.visibility = agent.id, message.visibility.owned_by(owner_of(agent))

    def remember(
        self, role: Role, author: str, text: str, agent: Agent, label: Visibility
    ) -> Message:
        """Store something that is posted from here, as part of an agent's history."""
        self.include(label)
        place = self.place
        message = Message(
            session_id=self.session.id,
            platform=place.platform,
            conversation=place.conversation,
            thread=place.thread,
            at=self.work.now,
            author=author,
            role=role,
            text=text,
            visibility=label,
        )
        self.file(message, agent)
        self.work.db.add(message)
        return message

    async def cancel_replies(self) -> None:
        """Take back what agents have said but the platform has not yet been given."""
        unsent = (
            update(Post)
            .where(Post.session_id == self.session.id)
            .where(Post.state == Sending.PENDING, Post.kind == Kind.REPLY)
            .values(state=Sending.CANCELLED, content=None)
        )
        if ids := [
            id for id in await self.work.db.scalars(unsent.returning(Post.message_id)) if id
        ]:
            await self.work.db.execute(delete(Message).where(Message.id.in_(ids)))

    async def bind(self, place: Place) -> None:
        """Make `place` this session's, and where its replies go."""
        key = {"platform": place.platform, "conversation": place.conversation}
        binding = insert(Thread).values(**key, thread=place.thread, session_id=self.session.id)
        await self.work.db.execute(
            binding.on_conflict_do_update("pk_threads", set_={"session_id": self.session.id})
        )
        self.session.conversation, self.session.thread = place.conversation, place.thread
        self.session.direct, self.session.external = place.direct, place.external


async def start(
    work: Work, place: Place, requester: str, parent: int | None = None, *, offered: bool = False
) -> Case:
    """A new session, not yet bound to its thread."""
    session = Session(
        parent_id=parent,
        requester=requester,
        state=states.Offered() if offered else states.Open(),
        visibility=OPEN,
        agent=ORCHESTRATOR,
        platform=place.platform,
        conversation=place.conversation,
        thread=place.thread,
        direct=place.direct,
        external=place.external,
        opened_at=work.now,
    )
    with tracing.root("request", {"desk.platform": place.platform}):
        session.trace = tracing.traceparent()
    case = Case(work, session)
    case.touch()
    work.db.add(session)
    await work.db.flush()
    return case


async def lock(work: Work, session_id: int) -> Case | None:
    session = await work.db.get(
        Session, session_id, with_for_update={"key_share": True}, populate_existing=True
    )
    return Case(work, session) if session else None


async def bound_to(work: Work, place: Place) -> Case | None:
    bound = queries.session_at(place.platform, place.conversation, place.thread)
    session = await work.db.scalar(bound.with_for_update(of=Session, key_share=True))
    return Case(work, session) if session else None


async def peek(desk: Desk, session_id: int) -> Session:
    """The session as it stands, with no lock, for look-ups that must precede a transaction."""
    async with desk.reading() as db:
        session = await db.get(Session, session_id)
    if session is None:
        raise Refused(desk.words("gone"))
    return session


@contextlib.asynccontextmanager
async def opened(desk: Desk, session_id: int) -> AsyncIterator[Case]:
    async with works.begin(desk) as work:
        case = await lock(work, session_id)
        if case is None:
            raise Refused(desk.words("gone"))
        yield case
