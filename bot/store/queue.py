"""The job queue: Procrastinate, enqueued in our transactions and kept running."""

import asyncio
import contextlib
import datetime
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, cast

import procrastinate
import psycopg_pool
from procrastinate import exceptions, jobs, worker
from sqlalchemy.ext.asyncio import AsyncSession

from bot.store import database

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2
STALLED_SECONDS = 10
# Heartbeats stop when a shutdown begins, so its grace must end before the worker looks stalled.
GRACE_SECONDS = STALLED_SECONDS - HEARTBEAT_SECONDS - 1
CONCURRENCY = 200  # jobs mostly wait, for the model or the platform, and hold no connection then

# The queue's tables swing between empty and full faster than statistics follow.
# Taking or finishing a job need not wait for the disk: if a crash forgets it, the job runs again.
_OPTIONS = (
    "-c enable_seqscan=off -c enable_bitmapscan=off -c enable_sort=off -c jit=off"
    " -c synchronous_commit=off"
)

_ONE_MORE_CRASH = "args || jsonb_build_object('crashes', coalesce((args->'crashes')::int, 0) + 1)"
_COUNT_CRASH = f"UPDATE procrastinate_jobs SET args = {_ONE_MORE_CRASH} WHERE id = %(id)s"

# One conditional update, so that two replicas cannot both requeue a job. It takes the jobs of
# silent workers, those whose result this worker failed to record, and any that has hung.
# A job may be what killed its worker, unless the worker signed off or Postgres itself went away.
_REQUEUE_STALLED = f"""
UPDATE procrastinate_jobs AS job
SET status = 'todo', args = CASE WHEN EXISTS (
    SELECT FROM procrastinate_workers WHERE id = job.worker_id
    AND last_heartbeat > pg_postmaster_start_time() AND id <> ALL(%(ours)s::bigint[])
) THEN {_ONE_MORE_CRASH} ELSE args END
WHERE status = 'doing' AND (
    NOT EXISTS (SELECT FROM procrastinate_workers WHERE id = job.worker_id
                AND last_heartbeat > now() - make_interval(secs => %(seconds)s))
    OR NOT EXISTS (SELECT FROM procrastinate_events WHERE job_id = job.id AND at > now() - CASE
        WHEN job.worker_id = ANY(%(ours)s::bigint[]) AND job.id <> ALL(%(running)s::bigint[])
        THEN make_interval(secs => %(seconds)s) ELSE interval '15 minutes' END))
"""


@dataclass(frozen=True, slots=True)
class Job:
    """Jobs with the same name and key run one at a time, in order. A key is an id, never text."""

    name: str
    key: str
    delay: float = 0
    worker: str | None = None  # the one agent whose worker must run it


Handler = Callable[[str, int], Awaitable[None]]  # given the key and how often the job has crashed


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
        elif isinstance(exception, asyncio.CancelledError):  # handed over at a shutdown
            seconds = 0
        else:
            crashes = cast(int, job.task_kwargs.get("crashes", 0))
            seconds = min(2 ** min(crashes, 6) - 1, 60) if _is_crash(exception) else 1
            log.warning("job_failed", extra={"job": job.lock}, exc_info=exception)
        return procrastinate.RetryDecision(retry_in={"milliseconds": round(seconds * 1000)})


def _name(worker: str | None) -> str:
    return f"agent:{worker}" if worker else "default"


def _is_crash(error: BaseException) -> bool:
    return not (isinstance(error, Later) or database.is_outage(error))


class _Worker(worker.Worker):
    async def _periodic_deferrer(self) -> None:
        """Procrastinate watches its side tasks only until one ends, as this would at once.

        The worker would then carry on with no heartbeat and no listener after a database fault.
        """
        await asyncio.Event().wait()

    async def _persist_job_status(self, job: jobs.Job, *args: Any, **kwargs: Any) -> None:
        try:
            await super()._persist_job_status(job, *args, **kwargs)
        except exceptions.ConnectorException:  # another worker has taken it, or soon will
            log.info("job_left_to_others", extra={"job": job.lock})


class Queue:
    def __init__(self, app: procrastinate.App, worker: str | None) -> None:
        self._app, self._name = app, _name(worker)
        self._worker: Any = None
        self._worker_ids: set[int | None] = set()
        self._running: list[int | None] = []

    @property
    def working(self) -> bool:
        return bool(self._worker and self._worker.worker_id)

    def handle(self, name: str, handler: Handler) -> None:
        async def run(context: procrastinate.JobContext, key: str, crashes: int = 0) -> None:
            self._worker_ids.add(context.job.worker_id)
            self._running.append(context.job.id)
            try:
                await handler(key, crashes)
            except Exception as error:
                if _is_crash(error):
                    await self._app.connector.execute_query_async(_COUNT_CRASH, id=context.job.id)
                raise
            finally:
                self._running.remove(context.job.id)

        self._app.task(name=name, retry=_Forever(), pass_context=True)(run)

    async def add(self, db: AsyncSession, wanted: Iterable[Job]) -> None:
        """Enqueue within `db`'s transaction, which takes the driver's own connection."""
        now = datetime.datetime.now(datetime.UTC)
        batch = [
            jobs.Job(
                queue=_name(job.worker),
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
        task = asyncio.current_task()
        assert task
        while True:
            self._worker = self._new_worker(concurrency=CONCURRENCY)
            try:
                await self._worker.run()
            except Exception:
                log.warning("worker_stopped", exc_info=True)
            finally:
                self._worker = None
            if task.cancelling():  # signing off failed, and its error replaced the cancellation
                return
            await asyncio.sleep(1)
            await cast(procrastinate.PsycopgConnector, self._app.connector).pool.check()

    async def drain(self) -> None:
        """Run the jobs that are due, and those that they add, one at a time."""
        await self._new_worker(wait=False, listen_notify=False).run()

    def _new_worker(self, **options: Any) -> Any:
        return _Worker(
            self._app,
            queues=[self._name],
            install_signal_handlers=False,
            delete_jobs="always",
            fetch_job_polling_interval=0.1,  # nothing wakes a job that waited behind a lock
            update_heartbeat_interval=HEARTBEAT_SECONDS,
            stalled_worker_timeout=3600,  # pruning a row kills a worker that was only frozen
            shutdown_graceful_timeout=GRACE_SECONDS,
            **options,
        )

    async def requeue_stalled(self) -> None:
        await self._app.connector.execute_query_async(
            _REQUEUE_STALLED,
            seconds=STALLED_SECONDS,
            ours=list(self._worker_ids),
            running=self._running,
        )


def _unchecked_pool(*, check: object, **options: Any) -> psycopg_pool.AsyncConnectionPool:
    """Procrastinate would test the connection before every query. `work` does so after a fault."""
    return psycopg_pool.AsyncConnectionPool(**options)


@contextlib.asynccontextmanager
async def opened(url: str, worker: str | None = None) -> AsyncIterator[Queue]:
    connector = procrastinate.PsycopgConnector(
        kwargs=database.parameters(url, _OPTIONS),
        # Not among the arguments above, where it would clash with the listener's own.
        configure=lambda connection: connection.set_autocommit(True),
        pool_factory=_unchecked_pool,
        min_size=1,
        max_size=4,
        timeout=5,
        reconnect_timeout=2,  # or the pool's back-off would last as long again as the outage did
    )
    app = procrastinate.App(connector=connector)
    async with app.open_async():
        yield Queue(app, worker)
