"""The measures that every system takes."""

import asyncio
import functools
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

import anthropic

from agents.config.keys import PricedModel
from agents.llm.model import Usage
from bench.speed import model as models
from bench.speed.systems import Bench, System
from bench.speed.workload import Question
from tests.loopback import claude_rules as rules

Figures = dict[str, Any]
T = TypeVar("T")

FLOOR = "Floor"
ARRIVALS_A_SECOND = 2  # at each system
TURNS, TOPICS = 30, 3
THREADS_AT_ONCE = 50


async def wait(bench: Bench, size: int) -> Figures:
    """All systems run together and take turns, so that whatever else happens, happens to all."""
    questions = [question for (question,) in bench.workload.threads(size)]
    bare = models.Model(bench.workload.questions)
    async with (
        bare.serving() as url,
        anthropic.AsyncAnthropic(api_key=models.API_KEY, base_url=url) as client,
        bench.all_running() as systems,
    ):
        calls = {FLOOR: functools.partial(_bare_call, client, bench.tier.model)}
        calls |= {system.name: functools.partial(_first_message, system) for system in systems}
        simulated = {FLOOR: bare} | {system.name: system.model for system in systems}
        await calls[FLOOR](bench.workload.warm_up()[0][0])
        for model in simulated.values():
            model.pace = models.STATED
            model.calls.clear()
        starts = [functools.partial(call, q) for q in questions for call in calls.values()]
        times = await arriving(starts, size / ARRIVALS_A_SECOND)
    waits = {name: times[at :: len(calls)] for at, name in enumerate(calls)}
    figures = {}
    for name, own in waits.items():
        usage = [used for own in simulated[name].calls.values() for used in own]
        figures[name] = summary(own) | {
            "added_ms": 1000 * (statistics.mean(own) - statistics.mean(waits[FLOOR])),
            "calls": len(usage) / size,
            "output_tokens": sum(used.output_tokens for used in usage) / size,
        }
    return figures


async def cost(bench: Bench, size: int) -> Figures:
    """A bill does not depend on time while the cache lasts, so the model is instant."""
    threads = bench.workload.threads(size, TURNS, TOPICS)
    async with bench.all_running() as systems:
        bills = await together([_bill(system, threads, bench.tier) for system in systems])
    return {system.name: bill for system, bill in zip(systems, bills, strict=True)}


async def throughput(bench: Bench, size: int) -> Figures:
    """One system at a time. Each thread asks again as soon as it has its answer."""
    threads = bench.workload.threads(THREADS_AT_ONCE, max(size // THREADS_AT_ONCE, 2))
    figures = {}
    for name in bench.systems:
        async with bench.running(name) as system:
            started = time.perf_counter()
            await together([system.converse(questions) for questions in threads])
            seconds = time.perf_counter() - started
        figures[name] = {"turns_a_second": sum(map(len, threads)) / seconds}
    return figures


async def together(work: Sequence[Awaitable[T]]) -> list[T]:
    tasks = [asyncio.ensure_future(one) for one in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def arriving(starts: Sequence[Callable[[], Awaitable[T]]], seconds: float) -> list[T]:
    """Start each at its own even share of the time, whether or not the others have ended."""

    async def later(number: int) -> T:
        await asyncio.sleep(seconds * number / len(starts))
        return await starts[number]()

    return await together([later(number) for number in range(len(starts))])


def summary(seconds: Sequence[float]) -> Figures:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    named = {"mean": statistics.mean(seconds), "p50": cuts[49], "p99": cuts[98]}
    return {f"{name}_ms": 1000 * value for name, value in named.items()}


async def _first_message(system: System, question: Question) -> float:
    return await system.ask(system.thread(), question)


async def _bare_call(client: anthropic.AsyncAnthropic, model: str, question: Question) -> float:
    started = time.perf_counter()
    message = await client.messages.create(
        model=model, max_tokens=1024, messages=[{"role": "user", "content": question.text}]
    )
    seconds = time.perf_counter() - started
    assert [block.text for block in message.content if block.type == "text"] == [question.answer]
    return seconds


async def _bill(system: System, threads: Sequence[Sequence[Question]], on: PricedModel) -> Figures:
    calls: dict[str, list[int]] = {"follow_up": [], "shift": []}
    usage: list[rules.Usage] = []
    for questions in threads:
        thread = system.thread()
        for before, question in zip([None, *questions], questions, strict=False):
            await system.ask(thread, question)
            own = system.model.calls.pop(question)
            usage += own
            if before:
                calls["follow_up" if before.agent == question.agent else "shift"].append(len(own))
    total = rules.Usage(*map(sum, zip(*(asdict(used).values() for used in usage), strict=True)))
    read, written = total.cache_read_input_tokens, total.cache_creation_input_tokens
    dollars = Usage(on.model, total.input_tokens, total.output_tokens, read, written, 0).cost_on(on)
    return {
        "usd": dollars / len(threads),
        **{kind: tokens / len(threads) for kind, tokens in asdict(total).items()},
        **{f"{kind}_calls": statistics.mean(counts) for kind, counts in calls.items()},
    }
