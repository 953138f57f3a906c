"""`desk eval`: measure routing and search on an admin's own labelled rows."""

import asyncio
import dataclasses
import functools
import json as jsonlib
from collections.abc import Awaitable, Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.commands import running

if TYPE_CHECKING:
    from agents.evaluation import Report
    from agents.expertise import Expertise
    from agents.registry import Registry

Measure = Callable[["Expertise"], Awaitable["Report"]]

PROGRESS_SECONDS = 5
SHOWN_CHARACTERS = 100


class Kind(StrEnum):
    ROUTING = "routing"
    SHIFTS = "shifts"
    RETRIEVAL = "retrieval"


def evaluate(
    kind: Annotated[Kind, typer.Argument(help="What to measure.")],
    file: Annotated[Path, typer.Argument(help="Labelled rows, one JSON object a line.")],
    desk: running.DeskOption,
    agent: Annotated[
        str | None, typer.Option(help="For retrieval, whose documents: an id, or general.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure routing, topic shifts or search on labelled rows, and list the misses."""
    from agents import folder, rows

    try:
        registry = folder.load(desk)
        measure = _measure(kind, file, registry, agent)
    except (folder.InvalidDesk, rows.InvalidRows) as error:
        running.fail(error)
    report = running.run(_run(registry, measure))
    typer.echo(_as_json(report) if json else _as_text(report))


def _measure(kind: Kind, file: Path, registry: "Registry", agent: str | None) -> Measure:
    """Read the rows now, so that a mistake in them is not found after minutes of embedding."""
    from agents import evaluation, rows

    ids = registry.agents
    if (kind is Kind.RETRIEVAL) != (agent is not None):
        raise typer.BadParameter("retrieval needs it, and only retrieval", param_hint="--agent")
    if kind is Kind.ROUTING:
        return functools.partial(evaluation.routing, rows=rows.read(file, rows.RoutingRow, ids))
    if agent is None:
        return functools.partial(evaluation.shifts, rows=rows.read(file, rows.DialogueRow, ids))
    try:
        agent = rows.agent_id(agent, ids)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--agent") from None
    questions = rows.read(file, rows.QuestionRow, ids)
    return functools.partial(evaluation.retrieval, rows=[(agent, row) for row in questions])


async def _run(registry: "Registry", measure: Measure) -> "Report":
    from agents.expertise import Expertise

    expertise = await Expertise.build(registry)
    for skipped in expertise.skipped:
        typer.echo(f"Skipped {skipped.path}: {skipped.cause}", err=True)
    if not expertise.progress.keywords_only:
        await _learn(expertise)
    typer.echo(expertise.progress, err=True)
    return await measure(expertise)


async def _learn(expertise: "Expertise") -> None:
    from bot.settings import Settings
    from bot.store import vectors

    async with vectors.opened(Settings()) as cache:
        reporting = asyncio.create_task(_report_progress(expertise))
        try:
            await expertise.learn(cache)
        finally:
            reporting.cancel()


async def _report_progress(expertise: "Expertise") -> None:
    while True:
        await asyncio.sleep(PROGRESS_SECONDS)
        typer.echo(expertise.progress, err=True)


def _as_json(report: "Report") -> str:
    misses = [dataclasses.asdict(miss) for miss in report.misses]
    return jsonlib.dumps({**report.shares, "misses": misses}, indent=2)


def _as_text(report: "Report") -> str:
    misses = [
        f"line {miss.line}: {miss.text[:SHOWN_CHARACTERS]!r}\n"
        f"    expected {miss.expected}; got {miss.got}"
        for miss in report.misses
    ]
    shares = [
        f"{name:<22}{'no rows' if share is None else f'{share:.3f}'}"
        for name, share in report.shares.items()
    ]
    return "\n".join([*misses, f"{'misses':<22}{len(misses)}", *shares])
