"""Routing and search, measured on labelled rows through the code that serves requesters."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from agents.evaluation.rows import DialogueRow, Exchange, QuestionRow, RoutingRow
from agents.llm.transcript import Said
from agents.routing import guessing
from agents.routing.expertise import Expertise

RANKS = (1, 3, 5)
PASSAGES_READ = 100  # enough to hold five different documents


@dataclass(frozen=True, slots=True)
class Miss:
    line: int
    text: str
    expected: str
    got: str


@dataclass(frozen=True, slots=True)
class Report:
    figures: dict[str, float | None]  # None where there was no row to count
    misses: list[Miss]


async def routing(expertise: Expertise, rows: Sequence[RoutingRow]) -> Report:
    agents = expertise.registry.specialists
    right, local, right_if_local, misses = [], [], [], []
    for row in rows:
        route = await guessing.guess(expertise, row.text, agents, expertise.audiences)
        if row.agent:
            right.append(route.agent == row.agent)
            local.append(route.sure)
        if route.sure:
            right_if_local.append(route.agent == row.agent)
        if route.agent != row.agent and (row.agent or route.sure):
            got = route.agent if route.sure else f"{route.agent} (unsure)"
            misses.append(Miss(row.line, row.text, row.agent or "no agent", got))
    shares = {
        "accuracy": share(right),
        "local_share": share(local),
        "local_precision": share(right_if_local),
    }
    return Report(shares, misses)


async def shifts(expertise: Expertise, rows: Sequence[DialogueRow]) -> Report:
    """Each turn starts from the agent that the router chose last, right or wrong."""
    right, misses = [], []
    for row in rows:
        current = None
        for number, turn in enumerate(row.turns):
            history = _transcript(row.turns[:number])
            current = (await expertise.route(turn.user, current=current, history=history)).agent
            right.append(current == turn.agent)
            if current != turn.agent:
                misses.append(Miss(row.line, turn.user, turn.agent, current))
    return Report({"turn_accuracy": share(right)}, misses)


async def retrieval(expertise: Expertise, rows: Sequence[tuple[str, QuestionRow]]) -> Report:
    """Put each question to its agent, as someone who may read every article."""
    hits: dict[int, list[bool]] = {rank: [] for rank in RANKS}
    abstains: dict[bool, list[bool]] = {True: [], False: []}
    misses = []
    for agent, row in rows:
        scope = expertise.registry.agents[agent].own_articles(expertise.audiences)
        history = _transcript(row.history or ())
        found = await expertise.search(scope, row.question, history, limit=PASSAGES_READ)
        paths = list(dict.fromkeys(passage.article.path for passage in found.passages))
        wanted = {PurePosixPath(path.replace("\\", "/")).as_posix() for path in row.documents}
        abstains[bool(wanted)].append(not found.relevant)
        for rank in RANKS if wanted else ():
            hits[rank].append(not wanted.isdisjoint(paths[:rank]))
        if found.relevant != bool(wanted) or (wanted and not hits[max(RANKS)][-1]):
            got = ", ".join(paths[: max(RANKS)]) if found.relevant else "no answer"
            misses.append(
                Miss(row.line, row.question, ", ".join(sorted(wanted)) or "no answer", got)
            )
    shares = {f"hit_at_{rank}": share(hits[rank]) for rank in RANKS}
    shares["abstain_answerable"] = share(abstains[True])
    shares["abstain_unanswerable"] = share(abstains[False])
    return Report(shares, misses)


def _transcript(exchanges: Sequence[Exchange]) -> list[Said]:
    return [
        said
        for exchange in exchanges
        for said in (Said("user", exchange.user), Said("assistant", exchange.assistant or ""))
        if said.text
    ]


def share(outcomes: Sequence[bool]) -> float | None:
    return sum(outcomes) / len(outcomes) if outcomes else None
