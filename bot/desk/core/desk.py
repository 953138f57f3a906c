"""What every use case is handed."""

import asyncio
import contextlib
import datetime
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
    Mapping,
    Sequence,
)
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker

from agents.config.keys import AgentConfig, DeskConfig
from agents.config.registry import Agent, Registry
from agents.llm.model import Model
from agents.routing.expertise import Expertise
from agents.session.turn import Trail
from agents.tools.gateway import Gateway
from bot.desk.core.platform import Platform
from bot.store.queue import Queue
from bot.store.tables import Session
from bot.views.content import Text
from bot.views.wording import Wording, Words

Clock = Callable[[], datetime.datetime]


class Refused(Exception):
    """A rule said no. Nothing was changed, and only the person who tried is told why."""

    def __init__(self, text: Text) -> None:
        super().__init__()
        self.text = text


@dataclass
class Desk:
    expertise: Expertise  # replaced, with the wording, when the desk folder changes
    wording: Wording
    claude: Model | None
    gateway: Gateway
    connect: async_sessionmaker[AsyncSession]
    queue: Queue
    clock: Clock
    only_agent: str | None = None  # the one that this process runs, in `desk worker --agent`
    platforms: dict[str, Platform] = field(default_factory=dict)
    # Takes in the saved articles up to this edition. The reloader supplies it.
    take_in: Callable[[int], Awaitable[None]] = field(init=False)
    # Turns use the database a few at a time, so that intake never queues behind a burst of them.
    turn_slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))
    # Who hears of each kind of event, in the transaction that raised it. Each takes a `Case`.
    listeners: Mapping[type, Sequence[Callable[[Any, Any], Awaitable[None]]]] = field(
        default_factory=dict
    )
    # Model calls whose job failed, by session, until the database has taken them.
    unaccounted: list[tuple[int, Trail]] = field(default_factory=list)
    background: set[asyncio.Task[None]] = field(default_factory=set)

    @property
    def registry(self) -> Registry:
        return self.expertise.registry

    @property
    def config(self) -> DeskConfig:
        return self.registry.config

    @property
    def words(self) -> Words:
        """The wording for staff and admins."""
        return self.wording.words(self.config.language)

    def agent(self, agent_id: str | None) -> Agent:
        """The orchestrator for no id, and a private stand-in for one that the folder has lost."""
        if not agent_id:
            return self.registry.orchestrator
        return self.registry.agents.get(agent_id) or self._departed(agent_id, private=True)

    def holder(self, session: Session) -> Agent:
        """The session's agent. If that has gone, the orchestrator takes only an ordinary one."""
        if agent := self.registry.agents.get(session.agent):
            return agent
        if session.private_to or session.restricted or session.with_staff:
            return self._departed(session.agent, private=session.private_to is not None)
        return self.registry.orchestrator

    def has_departed(self, agent: Agent) -> bool:
        return agent.id not in self.registry.agents

    def _departed(self, agent_id: str, *, private: bool) -> Agent:
        """It has no articles, staff or channel, so nothing falls to it or through it."""
        keys = {"name": agent_id, "description": agent_id, "private": private}
        config = AgentConfig.model_validate(keys | {"hours": self.config.hours})
        return Agent(agent_id, config, (), agent_id)

    def claude_within(self, spent_today: float) -> Model | None:
        """The model, unless the day's spending has reached its cap."""
        return self.claude if spent_today < self.config.limits.daily_spend_usd else None

    def worker_of(self, agent_id: str | None) -> str | None:
        """The agent itself if it runs only in its own worker, and otherwise None."""
        return agent_id if agent_id and self.agent(agent_id).config.own_worker else None

    def ids_on(self, platform: str, ids: Iterable[str]) -> list[str]:
        """One desk folder can name people and channels on several platforms."""
        return [id for id in ids if self.platforms[platform].owns(id)]

    def channel_of(self, team: Agent, platform: str) -> str:
        """With none on this platform, posting fails and the admins are told."""
        channels = team.config.escalation_channel or (team.id,)
        return (self.ids_on(platform, channels) or channels)[0]

    @contextlib.asynccontextmanager
    async def reading(self) -> AsyncIterator[AsyncSession]:
        """A connection for reads and single statements, without a transaction's round trips."""
        async with self.connect() as db:
            await db.connection(execution_options={"isolation_level": "AUTOCOMMIT"})
            yield db

    def meanwhile(self, cosmetic: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Start something that nothing waits for."""
        task = asyncio.create_task(cosmetic)
        self.background.add(task)
        task.add_done_callback(self.background.discard)
        return task
