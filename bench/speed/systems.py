"""Each system in its own process, between a local Slack and a simulated model of its own."""

import asyncio
import contextlib
import itertools
import os
import pickle
import sys
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict

from agents.config import folder
from agents.config.keys import PricedModel
from agents.config.registry import Registry
from agents.conversation import research
from agents.routing.expertise import Expertise
from bench.peers.library import KeptVectors
from bench.speed import model as models
from bench.speed.model import Model
from bench.speed.workload import ADMIN, HELP, SUPPORT, Question, Workload
from bot.desk.conversation import turns
from bot.platforms.slack import connection
from bot.sandbox import Channel, Person, Sandbox, Workspace
from bot.sandbox.errors import NotAcknowledged
from bot.sandbox.surfaces import Message
from bot.store import database, private
from bot.store.vectors import Vectors
from knowledge.sources import shelf

ROOT = Path(__file__).resolve().parents[2]
OUT = ROOT / "bench" / "out"
PEERS_PYTHON = OUT / "peers" / "bin" / "python"
DESK = Path(sys.executable).with_name("desk")

DESKHAND = "Deskhand"
TUNED = {"OpenAI Agents, tuned": "handoffs.py", "LangGraph swarm, tuned": "swarm.py"}
AS_TAUGHT = {"OpenAI Agents, as taught": "handoffs.py", "LangGraph swarm, as taught": "swarm.py"}
PEERS = TUNED | AS_TAUGHT
EVERY_SYSTEM = (DESKHAND, *PEERS)

PATIENCE_SECONDS = 120
PEOPLE = [f"U{number:07}" for number in range(1100)]
INHERITED = ("PATH", "HOME", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")
# No library may report on itself or fetch anything.
OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "LITELLM_MODE": "PRODUCTION",  # or it looks for a .env file
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
}


class Failed(Exception):
    """A system did not do its work, so its figures would mean nothing."""


@dataclass
class Thread:
    person: str
    asked: list[Message] = field(default_factory=list)


class System:
    def __init__(self, name: str, slack: Sandbox, model: Model, pid: int) -> None:
        self.name, self.slack, self.model, self.pid = name, slack, model, pid
        self._people = itertools.cycle(PEOPLE)
        self._answered = 0

    def thread(self) -> Thread:
        return Thread(next(self._people))

    async def ask(self, thread: Thread, question: Question) -> float:
        """Seconds from the message to the posted answer, by the local Slack's clock."""
        root = thread.asked[0] if thread.asked else None
        text = question.text if root else f"<@{self.slack.bot_user_id}> {question.text}"
        message = await self.slack.say(thread.person, HELP, text, root, wait=False)
        thread.asked.append(message)
        replies = thread.asked[0].replies

        def posted() -> Message | None:
            return replies[-1] if replies and replies[-1].from_app else None

        try:
            post = await self.slack.until(posted, PATIENCE_SECONDS, thread=message)
        except TimeoutError:
            raise self._failure(f"did not answer {question.text!r}") from None
        if question.answer not in post.shown:
            raise self._failure(f"answered {question.text!r} with {post.shown!r}")
        self._answered += 1
        return float(post.ts) - float(message.ts)

    async def converse(self, questions: Sequence[Question], thread: Thread | None = None) -> None:
        thread = thread or self.thread()
        for question in questions:
            await self.ask(thread, question)

    def check(self) -> None:
        """Each message has had its answer, so any further post in the channel is a wrong one."""
        posts = sum(m.from_app and m.channel == HELP for m in self.slack.everything())
        if posts != self._answered or self.model.faults:
            raise self._failure(f"made {posts} posts for {self._answered} messages")

    def _failure(self, what: str) -> Failed:
        refused = f" The model refused: {self.model.faults[0]!r}." if self.model.faults else ""
        return Failed(f"{self.name} {what}.{refused} Its log is {log_of(self.name)}")


@dataclass(frozen=True)
class Bench:
    workload: Workload
    scratch: Path
    url: str  # of the one Postgres
    template: str
    registry: Registry
    systems: Sequence[str]  # those to compare

    @property
    def tier(self) -> PricedModel:
        return _tier(self.registry)

    def database(self) -> contextlib.AbstractAsyncContextManager[str]:
        """A new one, with the schema and the vectors."""
        return database.scratch(self.url, self.template)

    @contextlib.asynccontextmanager
    async def running(
        self, name: str, *, url: str | None = None, desk: Path | None = None
    ) -> AsyncIterator[System]:
        """A system that is ready and has answered a few messages. It is checked on the way out."""
        async with contextlib.AsyncExitStack() as stack:
            enter = stack.enter_async_context
            model = Model(self.workload.questions)
            slack = await enter(Sandbox(workspace(), connection.manifest()))
            environment = {
                "DATABASE_URL": url or await enter(self.database()),
                "SLACK_API_URL": slack.api_url,
                "SLACK_BOT_TOKEN": slack.bot_token,
                "SLACK_APP_TOKEN": slack.app_token,
                "ANTHROPIC_BASE_URL": await enter(model.serving()),
                "ANTHROPIC_API_KEY": models.API_KEY,
            }
            command: list[str | Path]
            if name == DESKHAND:
                command = [DESK, "serve", "--desk", desk or self.registry.path]
                environment |= {"DESK_PORT": "0"}
            else:
                style = "tuned" if name in TUNED else "as-taught"
                setup = self.scratch / "peers.pickle"
                command = [PEERS_PYTHON, ROOT / "bench/peers" / PEERS[name], setup, style]
                environment |= {"PYTHONPATH": str(self.scratch / "retriever")}
            with log_of(name).open("a") as log:
                child = await enter(process(command, environment, log.fileno()))
            system = System(name, slack, model, child.pid)
            await ready(name, slack, child)
            for questions in self.workload.warm_up():
                await system.converse(questions)
            model.calls.clear()
            print(f"  {name} is running as process {child.pid}", file=sys.stderr)
            yield system
            await asyncio.sleep(0.5)  # for a duplicate to show itself
            system.check()

    @contextlib.asynccontextmanager
    async def all_running(self) -> AsyncIterator[list[System]]:
        async with contextlib.AsyncExitStack() as stack:
            async with asyncio.TaskGroup() as group:
                starts = [stack.enter_async_context(self.running(name)) for name in self.systems]
                tasks = list(map(group.create_task, starts))
            yield [task.result() for task in tasks]


@contextlib.asynccontextmanager
async def prepared(data: Path, scratch: Path, systems: Sequence[str]) -> AsyncIterator[Bench]:
    for name in EVERY_SYSTEM:
        log_of(name).unlink(missing_ok=True)
    workload = Workload(data)
    registry = folder.load(workload.write_desk(scratch / "desk"))
    vectors = _kept_vectors()
    expertise = await Expertise.build(registry)
    await expertise.learn(vectors)
    if expertise.progress.keywords_only:
        raise Failed(str(expertise.progress))
    (OUT / "vectors.pickle").write_bytes(pickle.dumps(vectors.known))
    _prepare_peers(scratch, registry, vectors)
    async with private.running(scratch / "data") as url, database.scratch(url) as template:
        async with database.connected(template) as engine:
            await database.migrate(engine)
            await Vectors(engine).save(vectors.known)
        name = str(conninfo_to_dict(template)["dbname"])
        yield Bench(workload, scratch, url, name, registry, systems)


@contextlib.asynccontextmanager
async def process(
    command: Sequence[str | Path], environment: Mapping[str, str], output: int
) -> AsyncIterator[asyncio.subprocess.Process]:
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    child = await asyncio.create_subprocess_exec(
        *command,
        env={**inherited, **OFFLINE, "PYTHONPATH": str(ROOT), **environment},
        stdout=output,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        yield child
    finally:
        if child.returncode is None:
            child.terminate()
        await child.wait()


def log_of(name: str) -> Path:
    return OUT / f"{name.lower().replace(',', '').replace(' ', '-')}.log"


async def ready(name: str, slack: Sandbox, child: asyncio.subprocess.Process) -> None:
    """A peer has its vectors before it connects. Deskhand fills them in afterwards."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while child.returncode is None and time.monotonic() < deadline:
        if slack.delivery.sockets:
            if name != DESKHAND:
                return
            with contextlib.suppress(NotAcknowledged):
                reply = await slack.command(ADMIN, "/desk agents")
                if reply and "vectors are ready" in reply.shown:
                    return
        await asyncio.sleep(0.25)
    raise Failed(f"{name} did not start. Its log is {log_of(name)}")


def _prepare_peers(scratch: Path, registry: Registry, vectors: KeptVectors) -> None:
    """One peer has its own `agents` package, so they are shown `knowledge` alone."""
    (scratch / "retriever").mkdir()
    (scratch / "retriever" / "knowledge").symlink_to(ROOT / "knowledge")
    agents = registry.agents.values()
    setup = {
        "model": _tier(registry).model,
        "embedding_model": registry.config.embedding_model,
        "descriptions": {agent.id: agent.config.description for agent in agents},
        "passages": shelf.read([f for agent in agents for f in agent.folders]).passages,
        "room": research.FOR_A_QUESTION,
        "vectors": vectors.known,
        "history": (turns.LONGEST_HISTORY, turns.TRIMMED_HISTORY),
    }
    (scratch / "peers.pickle").write_bytes(pickle.dumps(setup))


def _tier(registry: Registry) -> PricedModel:
    tier: PricedModel = getattr(registry.config.tiers, registry.config.tier)
    return tier


def _kept_vectors() -> KeptVectors:
    """Those of an earlier run. Each is known by a hash of the model and the text."""
    file = OUT / "vectors.pickle"
    return KeptVectors(pickle.loads(file.read_bytes()) if file.exists() else {})


def workspace() -> Workspace:
    people = [Person(id, f"Person {id}") for id in (*PEOPLE, ADMIN)]
    channels = [
        Channel(HELP, "help", members=set(PEOPLE)),
        Channel(SUPPORT, "support", private=True, members={ADMIN}),
    ]
    return Workspace(people, channels)
