"""The one place where the parts are wired together."""

import asyncio
import contextlib
import datetime
import functools
import os
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from pydantic import SecretStr
from sqlalchemy.ext.asyncio import AsyncEngine, async_sessionmaker

from agents.config import folder
from agents.llm import providers
from agents.llm.claude import Claude
from agents.routing.expertise import Expertise
from agents.tools.gateway import Gateway
from bot.desk.conversation import idle, turns, withholding
from bot.desk.core import accounts, jobs, work
from bot.desk.core.desk import Clock, Desk
from bot.desk.curation import drafting, lessons, recording, reloading, renaming
from bot.desk.outbox import delivery
from bot.desk.privacy import erasure
from bot.desk.runs import buttons, starting, tasks
from bot.desk.runs.engine import TASK
from bot.desk.support import digests, incidents, staff, suggestions, timers
from bot.domain import events
from bot.settings import Misconfigured, Settings
from bot.store import database, external, private, queue
from bot.store.vectors import Vectors

JOBS = {
    work.TURN: turns.run,
    work.PASSED_TURN: turns.run,
    work.EVENT: starting.on_event,
    tasks.RESUME: tasks.resume,
    TASK: tasks.run,
    work.DELIVER: delivery.run,
    delivery.TIDY: delivery.tidy,
    staff.SUGGEST: suggestions.run,
    drafting.WRITE: drafting.run,
    lessons.TAKE_IN: lessons.take_in,
    recording.NEAREST: recording.note_nearest,
    withholding.RELEASE: withholding.release,
}

LISTENERS: dict[type, list[Callable[[Any, Any], Awaitable[None]]]] = {
    events.Unanswered: [recording.on_unanswered],
    events.Cited: [recording.on_cited],
    events.Rated: [recording.on_rated],
    events.Escalated: [recording.on_escalated],
    events.EscalationEnded: [tasks.on_escalation_ended, withholding.on_escalation_ended],
    events.Rerouting: [recording.on_rerouting],
}

SWEEPS = (
    idle.sweep_idle,
    timers.sweep_escalations,
    buttons.sweep_expired,
    digests.sweep,
    incidents.sweep_bursts,
    erasure.sweep_retention,
    accounts.sweep_unaccounted,
)
SWEEP_SECONDS = 30


def configured_model(settings: Settings) -> Claude | None:
    """Claude from the configured provider, or None for quote mode."""
    token = settings.required("desk_provider_token") if settings.desk_provider_token else None
    account: str | providers.Bedrock | providers.Vertex
    match settings.desk_provider:
        case "bedrock":
            account = providers.Bedrock(settings.required("desk_provider_region"), token)
        case "vertex":
            region, project = map(
                settings.required, ("desk_provider_region", "desk_provider_project")
            )
            account = providers.Vertex(region, project, token)
        case _ if settings.anthropic_api_key:
            account = settings.required("anthropic_api_key")
        case _:
            return None
    return Claude(account, settings.anthropic_base_url)


def system_clock() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


@dataclass(frozen=True)
class App:
    desk: Desk
    engine: AsyncEngine
    reloader: reloading.Reloader
    vectors: Vectors

    @contextlib.asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """Run jobs, sweeps and reloads. On the way out, jobs finish or are handed over."""
        scheduler = AsyncIOScheduler(
            timezone=datetime.UTC, job_defaults={"misfire_grace_time": None}
        )
        scheduler.add_job(
            self.desk.queue.requeue_stalled, "interval", seconds=queue.HEARTBEAT_SECONDS
        )
        for sweep in SWEEPS:
            scheduler.add_job(
                sweep, "interval", [self.desk], seconds=SWEEP_SECONDS, next_run_time=system_clock()
            )
        async with running(self.desk.queue.work()), running(self.reloader.watch()):
            scheduler.start()
            try:
                yield
            finally:
                scheduler.shutdown(wait=False)


@contextlib.asynccontextmanager
async def opened(
    settings: Settings,
    path: Path,
    clock: Clock = system_clock,
    *,
    vectors: Vectors | None = None,
    only_agent: str | None = None,
) -> AsyncIterator[App]:
    """A migrated desk, to which platforms can be added. Raises `InvalidDesk`."""
    fingerprint = folder.fingerprint(path)
    registry, wording = reloading.read(path)
    if only_agent and not (
        only_agent in registry.agents and registry.agents[only_agent].config.own_worker
    ):
        raise Misconfigured(
            f"--agent {only_agent}: name a specialist whose agent.yml has `own_worker: true`."
        )
    async with contextlib.AsyncExitStack() as stack:
        reading = await stack.enter_async_context(running(Expertise.build(registry)))
        url = await stack.enter_async_context(database.located(settings))
        engine = await stack.enter_async_context(database.connected(url))
        await database.migrate(engine)
        job_queue = await stack.enter_async_context(queue.opened(url, only_agent))
        gateway = await stack.enter_async_context(Gateway(os.environ, sql=external.query))
        if claude := configured_model(settings):
            stack.push_async_callback(claude.close)
        connect = async_sessionmaker(engine, expire_on_commit=False)
        desk = Desk(await reading, wording, claude, gateway, connect, job_queue, clock, only_agent)
        desk.listeners = LISTENERS
        for name, handler in JOBS.items():
            job_queue.handle(name, functools.partial(_outlasting_faults, handler, desk))
        saved_folder = lessons.SavedFolder(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        vectors = vectors or Vectors(engine)
        await renaming.adopt(desk, registry)
        yield App(
            desk, engine, reloading.Reloader(desk, vectors, fingerprint, saved_folder), vectors
        )


async def _outlasting_faults(
    handler: Callable[[Desk, str, int], Awaitable[None]], desk: Desk, key: str, crashes: int
) -> None:
    with jobs.outlasting_faults():
        await handler(desk, key, crashes)


@contextlib.asynccontextmanager
async def on_trial(settings: Settings, path: Path) -> AsyncIterator[App]:
    """A desk whose sessions end with it. It never touches a deployment's database."""
    async with (
        private.running(settings.desk_data_dir / "trial") as url,
        database.connected(url) as lasting,
        database.scratch(url) as scratch,
    ):
        await database.migrate(lasting)
        settings = settings.model_copy(update={"database_url": SecretStr(scratch)})
        async with opened(settings, path, vectors=Vectors(lasting)) as app:
            yield app


@contextlib.asynccontextmanager
async def running(coroutine: Coroutine[Any, Any, Any]) -> AsyncIterator[asyncio.Task[Any]]:
    """Run something in the background until the block ends."""
    task = asyncio.create_task(coroutine)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait([task])
