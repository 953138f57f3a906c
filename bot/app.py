"""The one place where the parts are wired together."""

import asyncio
import contextlib
import datetime
import functools
import os
import tempfile
from collections.abc import AsyncIterator, Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from pydantic import SecretStr
from sqlalchemy.ext.asyncio import AsyncEngine, async_sessionmaker

from agents.config import folder
from agents.routing.expertise import Expertise
from agents.tools.gateway import Gateway
from bot import model
from bot.desk import (
    delivery,
    digests,
    erasure,
    incidents,
    reloading,
    staff,
    suggestions,
    timers,
    turns,
    work,
)
from bot.desk.desk import Clock, Desk
from bot.desk.learning import drafting, lessons
from bot.desk.runs import buttons, starting, tasks
from bot.desk.runs.engine import TASK
from bot.settings import Misconfigured, Settings
from bot.store import database, external, private, queue
from bot.store.vectors import Vectors

JOBS = {
    work.TURN: turns.run,
    work.PASSED_TURN: turns.run,
    work.EVENT: starting.on_event,
    work.RESUME: tasks.resume,
    TASK: tasks.run,
    work.DELIVER: delivery.run,
    delivery.TIDY: delivery.tidy,
    staff.SUGGEST: suggestions.run,
    drafting.WRITE: drafting.run,
    lessons.TAKE_IN: lessons.take_in,
}


SWEEPS = (
    timers.sweep_idle,
    timers.sweep_escalations,
    buttons.sweep_expired,
    digests.sweep,
    incidents.sweep_bursts,
    erasure.sweep_retention,
)
SWEEP_SECONDS = 30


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
        jobs = await stack.enter_async_context(queue.opened(url, only_agent))
        gateway = await stack.enter_async_context(Gateway(os.environ, sql=external.query))
        if claude := model.configured(settings):
            stack.push_async_callback(claude.close)
        connect = async_sessionmaker(engine, expire_on_commit=False)
        desk = Desk(await reading, wording, claude, gateway, connect, jobs, clock, only_agent)
        for name, handler in JOBS.items():
            jobs.handle(name, functools.partial(handler, desk))
        annex = lessons.Annex(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        vectors = vectors or Vectors(engine)
        yield App(desk, engine, reloading.Reloader(desk, vectors, fingerprint, annex), vectors)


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
