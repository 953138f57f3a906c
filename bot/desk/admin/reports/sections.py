"""What a report says. A section is one function in `SECTIONS`, and its keys in `report.yml`."""

import collections
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy.ext.asyncio import AsyncSession

from agents.config.registry import Registry
from bot.store import figures
from bot.store.figures import Period, Usage
from bot.store.learning import Lack
from bot.views.units import Unit, share, tier_of
from bot.views.wording import Words

Row = tuple[str, Sequence[float | None]]


@dataclass(frozen=True, slots=True)
class Section:
    """A table, of which the page draws one column as bars, or two as a column for each day."""

    key: str
    columns: Mapping[str, Unit]
    rows: Sequence[Row]
    chart: Literal["days", "bars"] | None = None
    charted: int = 0


@dataclass(frozen=True, slots=True)
class Source:
    """Where sections get their figures, with those that several of them need."""

    db: AsyncSession
    period: Period
    registry: Registry
    words: Words
    requests: figures.Requests
    escalations: figures.Escalations
    agents: Sequence[Usage]
    failed_checks: Sequence[figures.Tally]

    def label(self, key: str) -> str:
        return self.words.plain(f"figure_{key}")

    def name(self, agent_or_tool: str) -> str:
        if agent_or_tool == figures.PRIVATE:
            return self.label("private")
        agent = self.registry.agents.get(agent_or_tool)
        return agent.config.name if agent else agent_or_tool

    def shares(self, key: str, whole: int, **counts: int) -> Section:
        rows = [(self.label(name), (count, share(count, whole))) for name, count in counts.items()]
        return Section(key, {"count": Unit.COUNT, "share": Unit.SHARE}, rows, "bars", charted=1)


async def volume(source: Source) -> Section:
    counts = await figures.volume(source.db, source.period)
    days = (f"{day:%Y-%m-%d}" for day in source.period.days)
    columns = {"requests": Unit.COUNT, "escalated": Unit.COUNT}
    return Section("volume", columns, list(zip(days, counts, strict=True)), "days")


async def outcomes(source: Source) -> Section:
    names = (
        "total solved solved_unaided resolved silent closed unfinished escalated reopened private"
    )
    counts = {name: getattr(source.requests, name) for name in names.split()}
    return source.shares("outcomes", source.requests.total, **counts)


async def times(source: Source) -> Section:
    rows = [
        (source.label("first_answer"), source.requests.first_answer),
        (source.label("claim"), source.escalations.claim),
        (source.label("resolution"), source.escalations.resolution),
    ]
    columns = {"measured": Unit.COUNT, "median": Unit.SECONDS, "slow": Unit.SECONDS}
    return Section("times", columns, rows)


async def targets(source: Source) -> Section:
    found = source.escalations
    return source.shares(
        "targets",
        found.total,
        escalations=found.total,
        missed_claim=found.missed_claim,
        missed_resolution=found.missed_resolution,
    )


async def ratings(source: Source) -> Section:
    good, bad, total = source.requests.good, source.requests.bad, source.requests.total
    return source.shares("ratings", total, good=good, bad=bad, unrated=total - good - bad)


async def unanswered(source: Source) -> Section:
    """A report travels, so it counts the questions and quotes none."""
    rows = [
        (source.name(agent), counts)
        for agent, *counts in await figures.gaps(source.db, source.period)
    ]
    return Section("gaps", dict.fromkeys(("people", *map(str, Lack)), Unit.COUNT), rows, "bars")


async def cost(source: Source) -> Section:
    rows = [
        (source.name(used.name), (used.requests, used.cost, share(used.cost, used.requests)))
        for used in source.agents
    ]
    columns = {"requests": Unit.COUNT, "cost": Unit.DOLLARS, "cost_each": Unit.DOLLARS}
    return Section("cost", columns, rows, "bars", charted=2)


async def models(source: Source) -> Section:
    rows: list[Row] = []
    for used in await figures.usage_by_model(source.db, source.period):
        tier = tier_of(source.registry.config, used.name)
        name = f"{used.name} ({tier})" if tier else used.name
        rows.append((name, (used.calls, used.tokens_read, used.tokens_written, used.cost)))
    counts = dict.fromkeys(("calls", "tokens_read", "tokens_written"), Unit.COUNT)
    return Section("models", counts | {"cost": Unit.DOLLARS}, rows, "bars", charted=3)


async def checks(source: Source) -> Section:
    failed = collections.Counter[str]()
    for tally in source.failed_checks:
        failed[tally.name] += tally.times
    rows = [
        (
            source.name(used.name),
            (used.calls, failed[used.name], share(failed[used.name], used.calls)),
        )
        for used in source.agents
    ]
    columns = {"calls": Unit.COUNT, "failed": Unit.COUNT, "rate": Unit.SHARE}
    return Section("checks", columns, rows, "bars", charted=2)


async def retries(source: Source) -> Section:
    causes = collections.Counter[str]()
    for tally in source.failed_checks:
        cause = source.words.templates.get(f"code_check_{tally.code}", tally.code)
        causes[cause[:1].upper() + cause[1:]] += tally.times
    rows = [(cause, (count,)) for cause, count in causes.most_common()]
    return Section("retries", {"count": Unit.COUNT}, rows, "bars")


async def tools(source: Source) -> Section:
    tallies = await figures.tool_calls(source.db, source.period)
    rows = [(f"{source.name(tool)}: {outcome}", (count,)) for tool, outcome, count in tallies]
    return Section("tools", {"count": Unit.COUNT}, rows, "bars")


# In the page's order. One with no rows is left out.
SECTIONS: Sequence[Callable[[Source], Awaitable[Section]]] = (
    volume,
    outcomes,
    times,
    targets,
    ratings,
    unanswered,
    cost,
    models,
    checks,
    retries,
    tools,
)


@dataclass(frozen=True, slots=True)
class Report:
    source: Source
    sections: Sequence[Section]


async def gather(db: AsyncSession, period: Period, registry: Registry, words: Words) -> Report:
    """Everything is read from one snapshot, so the sections agree with each other."""
    await db.connection(execution_options={"isolation_level": "REPEATABLE READ"})
    source = Source(
        db,
        period,
        registry,
        words,
        await figures.requests(db, period),
        await figures.escalations(db, period),
        await figures.usage_by_agent(db, period),
        await figures.failed_checks(db, period),
    )
    sections = [await section(source) for section in SECTIONS]
    return Report(source, [section for section in sections if section.rows])
