"""Measure routing and search on public data sets. docs/quality.md describes the data folder."""

import asyncio
import collections
import json
import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
import yaml

from agents.config import folder
from agents.conversation import checks, research
from agents.evaluation import measures, rows
from agents.routing.expertise import Expertise
from bot.settings import Settings
from bot.store import vectors
from knowledge.articles import Folder
from knowledge.search import selection
from knowledge.search.embedding import VectorCache
from knowledge.sources import shelf

HERE = Path(__file__).resolve().parent
EXAMPLES_AN_INTENT = 10
HANDBOOK = {"it": "tools", "leave": "travel-and-leave", "jobs": "hiring-staying-or-changing-jobs"}
HIT_TARGETS = {"techqa": 0.93, "aws-docs": 0.92, "mtrag-cloud": 0.72}

Keys = dict[str, Any]


class OwnQuestion(rows.QuestionRow):
    agent: rows.AgentId | None


@dataclass(frozen=True)
class Bench:
    data: Path
    scratch: Path
    settings: Settings
    desk_keys: Keys

    def desk(self, name: str, agents: Mapping[str, Keys], **keys: Any) -> Path:
        path = self.scratch / name
        for agent, own in agents.items():
            (path / agent).mkdir(parents=True, exist_ok=True)
            (path / agent / "agent.yml").write_text(yaml.safe_dump({"name": agent, **own}))
        keys |= {"name": name, "escalation_channel": "C1", "staff": ["U1"], **self.desk_keys}
        (path / "desk.yml").write_text(yaml.safe_dump(keys))
        return path

    def library(self, name: str) -> Path:
        """One agent with all of a set's documents."""
        return self.desk(name, {"docs": reader_of(self.data / name / "docs")})

    def guides(self) -> Path:
        guides = (self.data / "aws-docs" / "docs").iterdir()
        return self.desk("guides", {guide.name: reader_of(guide) for guide in guides})

    def lines(self, file: str) -> Iterator[Keys]:
        return map(json.loads, (self.data / file).read_bytes().splitlines())


def reader_of(documents: Path) -> Keys:
    """An agent with no examples, described by nothing but its folder's name."""
    return {
        "description": documents.name.replace("-", " "),
        "documents": [{"path": str(documents)}],
    }


def show(name: str, figures: Mapping[str, float | None], **targets: float) -> None:
    for key, figure in figures.items():
        if figure is None:
            continue
        target = ""
        if key in targets:
            at_most = key.endswith(("_s", "_ms", "_mb"))
            met = figure <= targets[key] if at_most else figure >= targets[key]
            target = f"{'≤' if at_most else '≥'} {targets[key]}: {'met' if met else 'MISSED'}"
        print(f"| {name} | {key} | {figure:.3f} | {target} |", flush=True)


async def learnt(desk: Path, cache: VectorCache) -> Expertise:
    expertise = await Expertise.build(folder.load(desk))
    await expertise.learn(cache)
    if expertise.registry.config.embedding_model and expertise.progress.keywords_only:
        raise SystemExit(str(expertise.progress))
    return expertise


async def clinc(bench: Bench, cache: VectorCache) -> None:
    intents = collections.defaultdict(list)
    for row in bench.lines("clinc150/train.jsonl"):
        intents[row["intent"]].append(row["text"])
    agents = {
        agent: {
            "description": f"{agent}: {', '.join(own)}".replace("_", " "),
            "examples": [text for intent in own for text in intents[intent][:EXAMPLES_AN_INTENT]],
        }
        for agent, own in json.loads((bench.data / "clinc150/domains.json").read_bytes()).items()
    }
    expertise = await learnt(bench.desk("clinc150", agents), cache)
    labelled = rows.read(bench.data / "clinc150/dev.jsonl", rows.RoutingRow, agents)
    report = await measures.routing(expertise, labelled)
    show("clinc150", report.figures, accuracy=0.96, local_share=0.85, local_precision=0.97)


async def guides(bench: Bench, cache: VectorCache) -> None:
    labelled = [
        rows.RoutingRow.model_construct(text=r["question"], agent=r["documents"][0].split("/")[0])
        for r in bench.lines("aws-docs/questions.jsonl")
    ]
    report = await measures.routing(await learnt(bench.guides(), cache), labelled)
    show("aws-docs, 14 agents", report.figures, accuracy=0.90)


async def shifts(bench: Bench, cache: VectorCache) -> None:
    examples = collections.defaultdict(list)
    for row in bench.lines("sgd-topic-shifts/examples.jsonl"):
        examples[row["agent"]].append(row["text"])
    domains = json.loads((bench.data / "sgd-topic-shifts/domains.json").read_bytes())
    agents = {
        agent: {
            "description": ". ".join(own["descriptions"] + own["intents"]),
            "examples": examples[agent],
        }
        for agent, own in domains.items()
    }
    file = bench.data / "sgd-topic-shifts/dev-dialogues.jsonl"
    expertise = await learnt(bench.desk("sgd", agents), cache)
    report = await measures.shifts(expertise, rows.read(file, rows.DialogueRow, agents))
    show("sgd-topic-shifts", report.figures, turn_accuracy=0.94)


async def retrieval(bench: Bench, cache: VectorCache) -> None:
    for name, target in HIT_TARGETS.items():
        questions = rows.read(bench.data / name / "questions.jsonl", rows.QuestionRow, ())
        expertise = await learnt(bench.library(name), cache)
        report = await measures.retrieval(expertise, [("docs", row) for row in questions])
        show(name, report.figures, hit_at_5=target)


async def false_rejections(bench: Bench, cache: VectorCache) -> None:
    """Reference answers are sound, so each that fails the check of particulars is a false alarm."""
    for name in HIT_TARGETS:
        passages = shelf.read([Folder(bench.data / name / "docs")]).passages
        rejected = []
        for row in bench.lines(f"{name}/questions.jsonl"):
            if row["documents"] and row.get("answer_in_document", True):
                own = [p for p in passages if p.article.path in row["documents"]]
                said = [text for turn in row.get("history", ()) for text in turn.values()]
                sources = checks.Sources(own, [row["question"], *said])
                rejected.append(checks.unsupported(row["answer"], (), sources) is not None)
        show(name, {"false_rejections": statistics.fmean(rejected), "answers": len(rejected)})


async def small_desks(bench: Bench, cache: VectorCache) -> None:
    starter = folder.load(HERE.parent / "knowledge" / "starter")
    agents = {
        agent.id: reader_of(agent.folders[0].path)
        | {"description": agent.config.description, "examples": list(agent.config.examples)}
        for agent in starter.specialists
    }
    general = [{"path": str(starter.path / folder.GENERAL)}]
    handbook = {
        id: reader_of(bench.data / "handbook-18f/docs" / name) for id, name in HANDBOOK.items()
    }
    for desk in bench.desk("starter", agents, documents=general), bench.desk("handbook", handbook):
        expertise = await learnt(desk, cache)
        ids = [id for id in expertise.registry.agents if expertise.articles(id)]
        asked = rows.read(HERE / "questions" / f"{desk.name}.jsonl", OwnQuestion, ids)
        openers = [
            rows.RoutingRow.model_construct(text=row.question, agent=row.agent)
            for row in asked
            if not row.history and (row.documents or not row.agent)
        ]
        show(desk.name, (await measures.routing(expertise, openers)).figures)
        searches = [(id, row) for row in asked for id in ([row.agent] if row.agent else ids)]
        show(desk.name, (await measures.retrieval(expertise, searches)).figures)


def speed(bench: Bench) -> None:
    """Each start is a new process. The first finds the vector cache empty."""
    questions = [row["question"] for row in bench.lines("aws-docs/questions.jsonl")]
    library = bench.library("aws-docs")
    for name, desk, seconds in (
        ("aws-docs, cold start", library, 30),
        ("aws-docs, restart", library, 10),
        ("aws-docs, 14 agents, restart", bench.guides(), 10),
    ):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            figures = process.submit(start, desk, bench.settings, questions, time.time()).result()
        show(name, figures, first_answer_s=seconds, search_p95_ms=50, peak_memory_mb=1000)


def start(desk: Path, settings: Settings, questions: list[str], began: float) -> dict[str, float]:
    async def serve() -> dict[str, float]:
        async with vectors.opened(settings) as cache:
            expertise = await Expertise.build(folder.load(desk))
            scope = expertise.registry.scope(expertise.registry.orchestrator, frozenset())
            await expertise.search(scope, "What are the limits?")
            figures = {"first_answer_s": time.time() - began}
            await expertise.learn(cache)
            figures["all_vectors_s"] = time.time() - began
        waits = collections.defaultdict(list)
        for question in questions:
            asked = time.perf_counter()
            found = await expertise.search(scope, question, limit=research.CANDIDATES)
            selection.choose(
                selection.merged([found]), expertise.index.contents, research.FOR_A_QUESTION
            )
            searched = time.perf_counter()
            await expertise.matches(found)
            waits["search_p95_ms"].append(1000 * (searched - asked))
            waits["quotation_p95_ms"].append(1000 * (time.perf_counter() - searched))
        return figures | {name: statistics.quantiles(ms, n=20)[-1] for name, ms in waits.items()}

    figures = asyncio.run(serve())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return figures | {"peak_memory_mb": peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)}


async def accuracy(bench: Bench) -> None:
    async with vectors.opened(bench.settings) as cache:
        for measure in clinc, guides, shifts, retrieval, false_rejections, small_desks:
            await measure(bench, cache)


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False, resolve_path=True)],
    keywords_only: Annotated[bool, typer.Option(help="Use no embedding model.")] = False,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(database_url=None, desk_data_dir=Path(scratch) / "data")
        keys = {"embedding_model": None} if keywords_only else {}
        bench = Bench(data, Path(scratch), settings, keys)
        print("| Set | Measure | Figure | Target |\n| --- | --- | --- | --- |")
        speed(bench)
        asyncio.run(accuracy(bench))


if __name__ == "__main__":
    typer.run(main)
