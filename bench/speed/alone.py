"""The measures of Deskhand alone."""

import asyncio
import functools
import statistics
import time
from collections.abc import Sequence

import psycopg

from bench.commands import SEED
from bench.speed import model as models
from bench.speed.compared import Figures, arriving, summary, together
from bench.speed.systems import DESK, DESKHAND, Bench, Failed, System, Thread, process
from bench.speed.workload import Question
from bot import app

PAUSE_SECONDS = 0.03  # between timed turns, for the last one's job and indicator to end
THREADS = 20
BURST_SECONDS = 10
EARLY_TURN, WINDOW, LONG_THREADS = 30, 12, 3  # a window covers two trimmings of the history
MESSAGES_A_SESSION, STORED_TURNS = 10, 100

Turn = tuple[System, Thread, Question]


async def own(bench: Bench, size: int) -> Figures:
    async with bench.running(DESKHAND) as system:
        (times,) = await _timed(await _follow_ups(bench, system, size))
    return summary(times)


async def burst(bench: Bench, size: int) -> Figures:
    """The model takes its stated time, so that hundreds of turns are under way at once."""
    resident: list[float] = []
    async with bench.running(DESKHAND) as system, app.running(_watch(system.pid, resident)):
        system.model.pace = models.STATED
        asked = [(system.thread(), question) for (question,) in bench.workload.threads(size)]
        starts = [functools.partial(system.ask, *turn) for turn in asked]
        waits = await arriving(starts, BURST_SECONDS)
        await system.slack.settled(60)
    messages = [thread.asked[0] for thread, _ in asked]
    acknowledged = [m.acknowledged_at - float(m.ts) for m in messages if m.acknowledged_at]
    return {
        "threads": size,
        "arrived_over_s": float(messages[-1].ts) - float(messages[0].ts),
        "acknowledged": summary(acknowledged),
        "answered": summary(waits),
        "lost": sum(not (message.acknowledged and message.replies) for message in messages),
        "peak_memory_mb": max(resident),
    }


async def long_thread(bench: Bench, size: int) -> Figures:
    """The last turns of old threads and of young ones, taken by turns."""
    size = max(size, EARLY_TURN)
    desk = bench.workload.write_desk(bench.scratch / "hasty", limits={"messages_per_minute": 10**6})
    threads = bench.workload.threads(LONG_THREADS, size + EARLY_TURN)
    async with bench.running(DESKHAND, desk=desk) as system:

        async def last_turns(part: slice) -> list[Turn]:
            opened = [(system.thread(), questions[part]) for questions in threads]
            await together([system.converse(qs[:-WINDOW], thread) for thread, qs in opened])
            return [(system, thread, q) for thread, qs in opened for q in qs[-WINDOW:]]

        late, early = await _timed(
            await last_turns(slice(EARLY_TURN, None)), await last_turns(slice(EARLY_TURN))
        )
    return {"turn": size, **_against(late, early)}


async def stored(bench: Bench, size: int) -> Figures:
    """Two desks take the same follow-ups by turns, one of them on a full database."""
    async with bench.database() as url:
        async with await psycopg.AsyncConnection.connect(url, autocommit=True) as db:
            await db.execute(SEED.replace(":sessions", str(size // MESSAGES_A_SESSION)))
            await db.execute("VACUUM ANALYZE")
            [(messages,)] = await (await db.execute("SELECT count(*) FROM messages")).fetchall()
        async with bench.running(DESKHAND) as empty, bench.running(DESKHAND, url=url) as full:
            few, many = await _timed(
                await _follow_ups(bench, empty, STORED_TURNS),
                await _follow_ups(bench, full, STORED_TURNS),
            )
    return {"messages": messages, **_against(many, few)}


async def start(bench: Bench, size: int) -> Figures:
    """Medians, after one run of each that is not counted."""
    helps = [await _until(bench, "Usage", "--help") for _ in range(size + 1)]
    demos = [await _until(bench, "is ready at", "demo", "--port", "0") for _ in range(size + 1)]
    return {"help_s": statistics.median(helps[1:]), "demo_s": statistics.median(demos[1:])}


async def _follow_ups(bench: Bench, system: System, count: int) -> list[Turn]:
    """Open some threads, and give their follow-ups, one thread after another."""
    threads = bench.workload.threads(THREADS, 1 + max(count // THREADS, 1))
    opened = [(system.thread(), questions) for questions in threads]
    await together([system.ask(thread, questions[0]) for thread, questions in opened])
    return [(system, thread, qs[n]) for n in range(1, len(threads[0])) for thread, qs in opened]


async def _timed(*series: Sequence[Turn]) -> list[list[float]]:
    """One turn at a time, taking each series in turn."""
    times: list[list[float]] = [[] for _ in series]
    for turns in zip(*series, strict=True):
        for own, (system, thread, question) in zip(times, turns, strict=True):
            await asyncio.sleep(PAUSE_SECONDS)
            own.append(await system.ask(thread, question))
    return times


def _against(large: Sequence[float], usual: Sequence[float]) -> Figures:
    p50, usual_p50 = (1000 * statistics.median(times) for times in (large, usual))
    return {"p50_ms": p50, "usual_p50_ms": usual_p50, "ratio": p50 / usual_p50}


async def _watch(pid: int, resident_mb: list[float]) -> None:
    while True:
        command = ["ps", "-o", "rss=", "-p", str(pid)]
        ps = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        kilobytes, _ = await ps.communicate()
        resident_mb.append(int(kilobytes) * 1024 / 1e6)
        await asyncio.sleep(0.5)


async def _until(bench: Bench, expected: str, *arguments: str) -> float:
    """Seconds from starting `desk` until it prints this."""
    environment = {"DESK_DATA_DIR": str(bench.scratch / "demo")}
    started, lines = time.perf_counter(), []
    async with process([DESK, *arguments], environment, asyncio.subprocess.PIPE) as child:
        assert child.stdout
        async for line in child.stdout:
            lines.append(line.decode())
            if expected in lines[-1]:
                return time.perf_counter() - started
    raise Failed(f"`desk {arguments[0]}` ended with: {''.join(lines)}")
