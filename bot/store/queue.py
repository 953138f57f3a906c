"""The job queue: Procrastinate, enqueued in our transactions and kept running."""

import asyncio
import contextlib
import datetime
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

import procrastinate
from procrastinate import jobs
from sqlalchemy.ext.asyncio import AsyncSession

from bot.store import database

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2
STALLED_SECONDS = 10
# Heartbeats stop when a shutdown begins, so its grace must end before the worker looks stalled.
GRACE_SECONDS = STALLED_SECONDS - HEARTBEAT_SECONDS - 1
CONCURRENCY = 200  # jobs mostly wait, for the model or the platform, and hold no connection then

# The queue's tables swing between empty and full faster than statistics follow.
_OPTIONS = "-c enable_seqscan=off -c enable_bitmapscan=off -c enable_sort=off -c jit=off"

# One conditional update, so that two replicas cannot both requeue a job. The second condition
# catches a job whose live worker lost its connection while recording the result.
_REQUEUE_STALLED = """
UPDATE procrastinate_jobs AS job SET status = 'todo', attempts = attempts + 1
WHERE status = 'doing' AND (
    NOT EXISTS (SELECT FROM procrastinate_workers WHERE id = job.worker_id
                AND last_heartbeat > now() - make_interval(secs => %(seconds)s))
    OR NOT EXISTS (SELECT FROM procrastinate_events WHERE job_id = job.id
                   AND at > now() - interval '15 minutes'))
"""


@dataclass(frozen=True, slots=True)
class Job:
    """Jobs with the same name and key run one at a time, in order. A key is an id, never text."""

    name: str
    key: str
    delay: float = 0


Handler = Callable[[str, int], Awaitable[None]]  # given the key and the number of earlier attempts


class Later(Exception):
    """Raised by a job that should run again after a wait."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"again in {seconds:.1f} s")
        self.seconds = seconds


class _Forever(procrastinate.BaseRetryStrategy):
    def get_retry_decision(
        self, *, exception: BaseException, job: jobs.Job
    ) -> procrastinate.RetryDecision:
        if isinstance(exception, Later):
            seconds = exception.seconds
        else:
            seconds = min(2 ** min(job.attempts, 6) - 1, 60)
            log.warning("job_failed", extra={"job": job.lock}, exc_info=exception)
        return procrastinate.RetryDecision(retry_in={"milliseconds": round(seconds * 1000)})


class Queue:
    def __init__(self, app: procrastinate.App) -> None:
        self._app = app
        self.working = False

    def handle(self, name: str, handler: Handler) -> None:
        async def run(context: procrastinate.JobContext, key: str) -> None:
            await handler(key, context.job.attempts)

        self._app.task(name=name, retry=_Forever(), pass_context=True)(run)

    async def add(self, db: AsyncSession, wanted: Iterable[Job]) -> None:
        """Enqueue within `db`'s transaction, which takes the driver's own connection."""
        now = datetime.datetime.now(datetime.UTC)
        batch = [
            jobs.Job(
                queue="default",
                task_name=job.name,
                task_kwargs={"key": job.key},
                lock=f"{job.name}:{job.key}",
                queueing_lock=None,
                scheduled_at=now + datetime.timedelta(seconds=job.delay) if job.delay else None,
            )
            for job in wanted
        ]
        raw = await (await db.connection()).get_raw_connection()
        await self._app.job_manager.batch_defer_jobs_async(batch, raw.driver_connection)

    async def work(self) -> None:
        """Run jobs until cancelled. Procrastinate's worker ends on a database fault: restart it."""
        while True:
            self.working = True
            try:
                await self._run(concurrency=CONCURRENCY)
            except Exception:
                log.warning("worker_stopped", exc_info=True)
            finally:
                self.working = False
            await asyncio.sleep(1)

    async def drain(self) -> None:
        """Run the jobs that are due, and those that they add, one at a time."""
        await self._run(wait=False, listen_notify=False)

    async def _run(self, **options: Any) -> None:
        await self._app.run_worker_async(
            install_signal_handlers=False,
            delete_jobs="always",
            fetch_job_polling_interval=0.1,  # nothing wakes a job that waited behind a lock
            update_heartbeat_interval=HEARTBEAT_SECONDS,
            stalled_worker_timeout=3600,  # pruning a row kills a worker that was only frozen
            shutdown_graceful_timeout=GRACE_SECONDS,
            **options,
        )

    async def requeue_stalled(self) -> None:
        await self._app.connector.execute_query_async(_REQUEUE_STALLED, seconds=STALLED_SECONDS)


@contextlib.asynccontextmanager
async def opened(url: str) -> AsyncIterator[Queue]:
    connector = procrastinate.PsycopgConnector(
        kwargs={**database.parameters(url, _OPTIONS), "autocommit": True},
        min_size=1,
        max_size=4,
        timeout=5,
    )
    app = procrastinate.App(connector=connector)
    async with app.open_async():
        yield Queue(app)
