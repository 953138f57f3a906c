"""`desk eval`: measure answers, routing and search on an admin's own labelled rows."""

import dataclasses
import functools
import json as jsonlib
import sys
import tempfile
from collections.abc import Awaitable, Callable, Coroutine
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import running

if TYPE_CHECKING:
    from agents.config.registry import Registry
    from agents.evaluation.measures import Report
    from agents.evaluation.rows import AnswerRow
    from agents.routing.expertise import Expertise
    from bot.desk.curation.regressions import Change

Measure = Callable[["Expertise"], Awaitable["Report"]]

SHOWN_CHARACTERS = 100


class Kind(StrEnum):
    ANSWERS = "answers"
    ROUTING = "routing"
    SHIFTS = "shifts"
    RETRIEVAL = "retrieval"
    CASES = "cases"


def evaluate(
    kind: Annotated[Kind, typer.Argument(help="What to measure.")],
    desk: running.DeskOption,
    file: Annotated[
        Path | None, typer.Argument(help="Labelled rows, one JSON object a line.")
    ] = None,
    live: Annotated[
        Path | None, typer.Option(envvar="DESK_DIR", help="For cases, the folder now serving.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(help="For retrieval, whose documents: an id, or general.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure answers, routing, topic shifts or search on labelled rows, and list the misses.

    `cases` takes no file: it shows what an edited folder would change for staff's reroutes.
    """
    from agents.config import folder
    from agents.evaluation import rows

    if (kind is Kind.CASES) != (file is None):
        raise typer.BadParameter("cases takes none, and the others need one", param_hint="FILE")
    if file is None:
        _cases(live, desk, json=json)
        return
    try:
        registry = folder.load(desk)
        measuring = _measure(kind, file, registry, agent)
    except (folder.InvalidDesk, rows.InvalidRows) as error:
        running.fail(error)
    report = running.run(measuring)
    typer.echo(_as_json(report) if json else _as_text(report))


def _measure(
    kind: Kind, file: Path, registry: "Registry", agent: str | None
) -> Coroutine[None, None, "Report"]:
    """Read the rows now, so that a mistake in them is not found after minutes of embedding."""
    from agents.evaluation import measures, rows

    ids = registry.agents
    if (kind is Kind.RETRIEVAL) != (agent is not None):
        raise typer.BadParameter("retrieval needs it, and only retrieval", param_hint="--agent")
    if kind is Kind.ANSWERS:
        return _answers(registry, rows.read(file, rows.AnswerRow, ids))
    if kind is Kind.ROUTING:
        return _run(
            registry,
            functools.partial(measures.routing, rows=rows.read(file, rows.RoutingRow, ids)),
        )
    if agent is None:
        return _run(
            registry,
            functools.partial(measures.shifts, rows=rows.read(file, rows.DialogueRow, ids)),
        )
    try:
        agent = rows.agent_id(agent, ids)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--agent") from None
    questions = rows.read(file, rows.QuestionRow, ids)
    return _run(
        registry, functools.partial(measures.retrieval, rows=[(agent, row) for row in questions])
    )


def _cases(live: Path | None, edited: Path, *, json: bool) -> None:
    """Exits with 1 if the edit breaks a case, so that a pipeline can stop it."""
    if live is None or live.resolve() == edited.resolve():
        fix = "name the folder now serving here or in DESK_DIR, and an edited copy with --desk"
        raise typer.BadParameter(fix, param_hint="--live")
    totals, changes = running.run(_compare(live, edited))
    if json:
        listed = [{"effect": c.effect, **dataclasses.asdict(c)} for c in changes]
        typer.echo(jsonlib.dumps({**totals, "changes": listed}, indent=2))
    else:
        counts = (f"{name:<22}{count}" for name, count in totals.items())
        typer.echo("\n".join([*map(_change_as_text, changes), *counts]))
    if any(change.effect == "broken" for change in changes):
        raise typer.Exit(1)


async def _compare(live: Path, edited: Path) -> tuple[dict[str, int], list["Change"]]:
    from sqlalchemy.ext.asyncio import AsyncSession

    from bot.desk.curation import lessons, regressions, reloading
    from bot.settings import Settings
    from bot.store import database

    desks = reloading.read(live), reloading.read(edited)
    async with database.opened(Settings()) as engine, AsyncSession(engine) as db:
        cases, taught = await regressions.read(db), await lessons.read(db, lessons.Lessons())
    # A router that had been shown the cases as examples could hardly fail them.
    taught = dataclasses.replace(taught, examples=())
    totals, results = {"cases": len(cases)}, []
    for name, (registry, wording) in zip(("live", "edited"), desks, strict=True):
        with tempfile.TemporaryDirectory() as saved_folder:
            expertise = await _ready(
                lessons.SavedFolder(Path(saved_folder)).teach(registry, taught)
            )
        results.append([await regressions.handle(expertise, wording, c.text) for c in cases])
        right = (got.agent == case.agent for got, case in zip(results[-1], cases, strict=True))
        totals[f"right_{name}"] = sum(right)
    return totals, regressions.changes(cases, *results)


def _change_as_text(change: "Change") -> str:
    text = "(a private case)" if change.text is None else repr(change.text[:SHOWN_CHARACTERS])
    live, edited = (
        f"{got.agent} ({got.article})" if got.article else got.agent
        for got in (change.live, change.edited)
    )
    return (
        f"{change.effect}: {text}\n    staff chose {change.expected}; live {live}; edited {edited}"
    )


async def _run(registry: "Registry", measure: Measure) -> "Report":
    return await measure(await _ready(registry))


async def _ready(registry: "Registry") -> "Expertise":
    from agents.routing.expertise import Expertise
    from bot.settings import Settings
    from bot.store import vectors

    expertise = await Expertise.build(registry)
    for skipped in expertise.skipped:
        _tell(f"Skipped {skipped.path}: {skipped.cause}")
    if expertise.progress.keywords_only:
        _tell(expertise.progress)
        return expertise
    async with vectors.opened(Settings()) as cache:
        await expertise.learn_aloud(cache, _tell)
    return expertise


async def _answers(registry: "Registry", rows: "list[AnswerRow]") -> "Report":
    from agents.evaluation import answers
    from bot.cli.trials import rehearsal
    from bot.settings import Settings

    if Settings().uses_a_model:
        cost = answers.likely_cost(registry.config, rows)
        _tell(
            f"Claude will answer and judge {len(rows):,} rows, which should cost about ${cost:.2f}."
        )
        if sys.stdin.isatty():
            typer.confirm("Go on?", abort=True, err=True)
    return await rehearsal.run(registry.path, rows, _tell)


def _tell(news: object) -> None:
    typer.echo(news, err=True)


def _as_json(report: "Report") -> str:
    misses = [dataclasses.asdict(miss) for miss in report.misses]
    return jsonlib.dumps({**report.figures, "misses": misses}, indent=2)


def _as_text(report: "Report") -> str:
    misses = [
        f"line {miss.line}: {miss.text[:SHOWN_CHARACTERS]!r}\n"
        f"    expected {miss.expected}; got {miss.got}"
        for miss in report.misses
    ]
    figures = [f"{name:<22}{_figure(value)}" for name, value in report.figures.items()]
    return "\n".join([*misses, f"{'misses':<22}{len(misses)}", *figures])


def _figure(value: float | None) -> str:
    if value is None:
        return "no rows"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3f}"
