"""Real `desk` processes on one Postgres, and the things that can go wrong with them."""

import asyncio
import contextlib
import json
import os
import signal
import sys
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import aiohttp
import psycopg

from bot.store import private

ROOT = Path(__file__).parents[1]
FREEZE_SECONDS = 14  # longer than it takes to be given up for dead
OUTAGE_SECONDS = 4


class Process:
    def __init__(self, command: str, environment: Mapping[str, str], log: Path) -> None:
        self.command, self.log = command, log
        self._environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT), **environment}
        self._child: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        """Returns once it is ready. Like a service manager, this retries a start that fails."""
        before = len(self.events("ready"))
        while len(self.events("ready")) == before:
            if self._child is None or self._child.returncode is not None:
                with self.log.open("a") as log:
                    self._child = await asyncio.create_subprocess_exec(
                        *(sys.executable, "-c", "from bot.cli import app; app()", self.command),
                        env=self._environment,
                        stdout=log,
                        stderr=log,
                    )
            await asyncio.sleep(0.2)

    def send(self, number: signal.Signals) -> None:
        assert self._child
        self._child.send_signal(number)

    async def end(self, number: signal.Signals = signal.SIGKILL) -> int | None:
        if self._child and self._child.returncode is None:
            self.send(number)
            await self._child.wait()
        return self._child.returncode if self._child else None

    def events(self, name: str) -> list[dict[str, Any]]:
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [json.loads(line) for line in lines if f'"event": "{name}"' in line]

    async def is_healthy(self) -> bool:
        async with aiohttp.request("GET", f"{self.events('ready')[-1]['url']}/healthz") as response:
            return response.ok


class Cluster:
    def __init__(self, data: Path, url: str, processes: Sequence[Process]) -> None:
        self._data, self._url, self.processes = data, url, processes
        self.freezes: list[tuple[float, float]] = []
        self.takeovers: list[float] = []  # seconds from a kill until its jobs were free again
        self.exits: list[int | None] = []  # after SIGTERM

    async def sql(self, statement: str) -> list[Any]:
        while True:
            with contextlib.suppress(psycopg.OperationalError):
                async with await psycopg.AsyncConnection.connect(self._url) as connection:
                    return await (await connection.execute(statement)).fetchall()
            await asyncio.sleep(0.2)

    async def kill(self, process: Process) -> None:
        await process.end()
        await asyncio.gather(self._time_takeover(), process.start())

    async def _time_takeover(self) -> None:
        killed = time.time()
        held = (
            "SELECT 1 FROM procrastinate_jobs JOIN procrastinate_workers w ON w.id = worker_id"
            f" WHERE status = 'doing' AND last_heartbeat < to_timestamp({killed})"
        )
        while await self.sql(held):  # noqa: ASYNC110
            await asyncio.sleep(0.25)
        self.takeovers.append(time.time() - killed)

    async def kill_all(self) -> None:
        await asyncio.gather(*(process.end() for process in self.processes))
        await asyncio.gather(*(process.start() for process in self.processes))

    async def terminate(self, process: Process) -> None:
        self.exits.append(await process.end(signal.SIGTERM))
        await process.start()

    async def freeze(self, process: Process) -> None:
        began = time.time()
        process.send(signal.SIGSTOP)
        await asyncio.sleep(FREEZE_SECONDS)
        process.send(signal.SIGCONT)
        self.freezes.append((began, time.time()))

    async def crash_postgres(self) -> None:
        """An immediate shutdown, so that it comes back through crash recovery."""
        pid_file = self._data / "postgres" / "cluster" / "postmaster.pid"
        os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)
        await asyncio.sleep(OUTAGE_SECONDS)
        async with private.running(self._data):  # which starts a server that is down
            pass


@contextlib.asynccontextmanager
async def running(folder: Path, environment: Mapping[str, str]) -> AsyncIterator[Cluster]:
    """Two servers and a worker, started together on an empty database."""
    async with private.running(folder / "data") as url:
        environment = {**environment, "DATABASE_URL": url, "DESK_PORT": "0"}
        processes = [
            Process(command, environment, folder / f"{number}-{command}.log")
            for number, command in enumerate(("serve", "serve", "worker"))
        ]
        try:
            async with asyncio.timeout(180):
                await asyncio.gather(*(process.start() for process in processes))
            yield Cluster(folder / "data", url, processes)
        finally:
            await asyncio.gather(*(process.end() for process in processes))
