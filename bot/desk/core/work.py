"""One transaction, with the events, posts and jobs that commit or vanish with it."""

import contextlib
import contextvars
import datetime
import uuid
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, field

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncSession

from bot.desk.core import metrics
from bot.desk.core.desk import Desk
from bot.domain.places import Place
from bot.store.queue import Job
from bot.store.tables import Event, Kind, Mark, Post
from bot.views import content
from bot.views.content import Content

TURN = "turn"
PASSED_TURN = "passed_turn"  # has its own lock, so that a stopped worker holds up no plain turn
DELIVER = "deliver"
EVENT = "event"

# True within `begin`, where nothing may wait for a platform, a search or a model.
under_way = contextvars.ContextVar("transaction", default=False)


@dataclass
class Work:
    desk: Desk
    db: AsyncSession
    now: datetime.datetime
    jobs: dict[Job, None] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)

    def enqueue(self, name: str, key: object, delay: float = 0, agent: str | None = None) -> None:
        """A job for an `agent` goes to the process that runs it."""
        self.jobs[Job(name, str(key), delay, self.desk.worker_of(agent))] = None

    def record(
        self,
        kind: str,
        *,
        session: int | None = None,
        actor: str | None = None,
        agent: str | None = None,
        **codes: object,
    ) -> None:
        """Add to the audit trail: ids and codes only, never text."""
        event = Event(
            session_id=session, at=self.now, kind=kind, actor=actor, agent=agent, codes=codes
        )
        self.db.add(event)
        self.events.append(event)

    def post(
        self,
        place: Place,
        shown: Content | None,
        *,
        lane: str | None = None,
        kind: Kind = Kind.NOTICE,
        **columns: str | int | None,
    ) -> Post:
        """Put a post in the outbox. With no `lane` it waits for no other post."""
        post_id = uuid.uuid4().hex
        post = Post(
            id=post_id,
            lane=lane or post_id,
            kind=kind,
            at=self.now,
            platform=place.platform,
            conversation=place.conversation,
            thread=place.thread,
            content=shown and content.STORED.dump_python(shown, mode="json"),
            **columns,
        )
        self.db.add(post)
        self.enqueue(DELIVER, post.lane)
        return post

    def tell(self, platform: str, person: str, shown: Content, session: int | None = None) -> None:
        """Send someone a direct message."""
        self.post(Place(platform, person, direct=True), shown, session_id=session)

    def alert(
        self, platform: str, ids: Iterable[str], shown: Content, session: int | None = None
    ) -> None:
        """Send a direct message to each of these people, and to each member of these groups."""
        alert = uuid.uuid4().hex
        for id in self.desk.ids_on(platform, ids):
            place = Place(platform, id, direct=True)
            self.post(place, shown, lane=f"{alert}:{id}", kind=Kind.ALERT, session_id=session)

    async def tell_admins(self, shown: Content, *, once: str) -> None:
        if await self.first_time(once):
            for platform in self.desk.platforms:
                self.alert(platform, self.desk.config.admins, shown)

    async def first_time(self, key: str) -> bool:
        """True in exactly one transaction for each key, however many replicas ask."""
        mark = insert(Mark).values(key=key, at=self.now).on_conflict_do_nothing()
        return await self.db.scalar(mark.returning(Mark.key)) is not None

    async def take_turns(self, name: str) -> None:
        """Wait for other transactions that gave the same name, where there is no row to lock."""
        await self.db.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


@contextlib.asynccontextmanager
async def begin(desk: Desk) -> AsyncIterator[Work]:
    async with desk.connect.begin() as db:
        work = Work(desk, db, desk.clock())
        entered = under_way.set(True)
        try:
            yield work
        finally:
            under_way.reset(entered)
        if subscribed := [event for event in work.events if event.kind in desk.registry.subscribed]:
            await db.flush()
            for event in subscribed:
                work.enqueue(EVENT, event.id)
        if work.jobs:
            await desk.queue.add(db, work.jobs)
        happened = [(event.kind, event.agent) for event in work.events]
    for kind, agent in happened:
        metrics.recorded(kind, agent)
