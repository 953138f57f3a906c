"""Which failures count against a job."""

import asyncio
import os
import signal

import psycopg
import pytest
from sqlalchemy import text
from sqlalchemy.ext.asyncio import async_sessionmaker

from bot import app
from bot.settings import Settings
from bot.store import database, queue


class Rig:
    def __init__(self, jobs, engine):
        self.jobs, self.connect = jobs, async_sessionmaker(engine)
        self.runs, self.failures = asyncio.Queue(), []
        jobs.handle("test", self._run)

    async def _run(self, _key, crashes):
        self.runs.put_nowait(crashes)
        if self.failures:
            raise self.failures.pop()

    async def add(self):
        async with self.connect.begin() as db:
            await self.jobs.add(db, [queue.Job("test", "1")])

    async def sql(self, statement):
        async with self.connect.begin() as db:
            await db.execute(text(statement))

    async def crashes(self):
        """What the job is told on its next run."""
        await self.sql("UPDATE procrastinate_jobs SET scheduled_at = NULL")
        await self.jobs.drain()
        told = [self.runs.get_nowait() for _ in range(self.runs.qsize())]
        return told[-1] if told else None


@pytest.fixture
async def rig(database_url):
    async with queue.opened(database_url) as jobs, database.connected(database_url) as engine:
        yield Rig(jobs, engine)


@pytest.mark.parametrize(
    ("failure", "crashes"),
    [
        (KeyError(), 1),
        (psycopg.errors.ProgramLimitExceeded(), 1),
        (psycopg.OperationalError("connection lost"), 0),
        (psycopg.errors.AdminShutdown(), 0),
        (psycopg.errors.DeadlockDetected(), 0),
        (psycopg.errors.IdleInTransactionSessionTimeout(), 0),
        (queue.Later(60), 0),
    ],
)
async def test_only_a_jobs_own_fault_is_a_crash(rig, failure, crashes):
    rig.failures.append(failure)
    await rig.add()
    await rig.jobs.drain()
    assert await rig.crashes() == crashes


@pytest.mark.parametrize(
    ("heartbeat", "crashes"),
    [
        ("now() + interval '1 hour'", None),  # alive, so the job stays with it
        ("now() - interval '0.01 s'", 1),
        ("pg_postmaster_start_time() - interval '1 s'", 0),
    ],
)
async def test_a_silent_workers_job_runs_again(rig, monkeypatch, heartbeat, crashes):
    monkeypatch.setattr(queue, "STALLED_SECONDS", 0)
    await rig.add()
    await rig.sql(f"INSERT INTO procrastinate_workers (last_heartbeat) VALUES ({heartbeat})")
    await rig.sql("UPDATE procrastinate_jobs SET status = 'doing', worker_id = 1")
    await asyncio.gather(rig.jobs.requeue_stalled(), rig.jobs.requeue_stalled())
    assert await rig.crashes() == crashes


async def test_a_job_whose_result_was_not_recorded_runs_again(rig):
    async with app.running(rig.jobs.work()):
        await rig.add()
        await rig.runs.get()
        await rig.sql("""
            INSERT INTO procrastinate_jobs (queue_name, task_name, args, status, worker_id)
            VALUES ('default', 'test', '{"key": "2"}', 'doing', 1);
            INSERT INTO procrastinate_events (job_id, type, at)
            VALUES (2, 'started', now() - interval '1 minute')""")
        await rig.jobs.requeue_stalled()
        assert await asyncio.wait_for(rig.runs.get(), 10) == 0


async def test_the_private_postgres_is_restarted_if_it_dies(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "REVIVE_SECONDS", 0.05)
    async with database.located(Settings(desk_data_dir=tmp_path)) as url:
        pid_file = tmp_path / "postgres" / "cluster" / "postmaster.pid"
        before = pid_file.read_text().split()[0]
        os.kill(int(before), signal.SIGQUIT)
        async with asyncio.timeout(30):
            while not await _answers(url) or pid_file.read_text().split()[0] == before:  # noqa: ASYNC110
                await asyncio.sleep(0.05)


async def _answers(url):
    return await asyncio.to_thread(psycopg.pq.PGconn.ping, url.encode()) == psycopg.pq.Ping.OK
