"""Everything learnt from one reading of the desk folder."""

import asyncio
import functools
import logging
import os
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from agents.config.registry import ORCHESTRATOR, Agent, Registry
from agents.llm.transcript import Said
from agents.routing import topics
from agents.routing.router import Route, Router
from agents.routing.topics import SAME_TOPIC
from knowledge.articles import Article, Passage, Scope
from knowledge.search import matching, models
from knowledge.search.embedding import Embedder, VectorCache
from knowledge.search.index import Found, Index, Query
from knowledge.search.matching import Match
from knowledge.sources import shelf
from knowledge.sources.shelf import Shelf

__all__ = ["SAME_TOPIC", "Expertise", "Found", "Progress", "Route"]

log = logging.getLogger(__name__)


PROGRESS_SECONDS = 5

T = TypeVar("T")

# A core is left for the event loop, which must acknowledge events however many turns are waiting.
_searchers = ThreadPoolExecutor(max((os.cpu_count() or 1) - 1, 1), "search")


def _look_up(function: Callable[..., T], *arguments: object) -> Awaitable[T]:
    return asyncio.get_running_loop().run_in_executor(_searchers, function, *arguments)


@dataclass(frozen=True, slots=True)
class Progress:
    done: int
    total: int
    keywords_only: str | None = None  # why there will be no vectors

    def __str__(self) -> str:
        if self.keywords_only:
            return f"Searching by keywords only: {self.keywords_only}"
        if self.done < self.total:
            return f"Searching by keywords while vectors fill in: {self.done:,} of {self.total:,}"
        return f"Searching by keywords and meaning: all {self.total:,} vectors are ready"


class Expertise:
    """Search and routing for one desk. Get one from `build`, and run `learn` in the background."""

    def __init__(self, registry: Registry, documents: Shelf, previous: "Expertise | None") -> None:
        self.registry = registry
        self.skipped = list(documents.skipped)
        self.shelf = documents
        model = registry.config.embedding_model
        if previous and previous.registry.config.embedding_model != model:
            previous = None
        unchanged = previous and previous.shelf.passages == documents.passages
        self.index: Index = previous.index if previous and unchanged else Index(documents.passages)
        self.audiences = frozenset[str]().union(
            *(agent.config.audience for agent in registry.agents.values()),
            *(article.audience for article in self.index.contents),
        )
        owned: dict[str, list[Passage]] = {id: [] for id in registry.agents}
        for passage in documents.passages:
            owned[passage.article.team].append(passage)
        self._router = Router(self._classes(), owned)
        texts = [text for learner in self._learners() for text in learner.texts]
        self.progress = Progress(0, len(texts), None if model else "no embedding model is set")
        self._embedder: Embedder | None = None
        if previous and previous._embedder:
            self._embedder = previous._embedder.keeping(texts)
            for learner in self._learners():
                learner.learn(self._embedder)

    @classmethod
    async def build(
        cls,
        registry: Registry,
        previous: "Expertise | None" = None,
        admits: Callable[[Path], bool] | None = None,
    ) -> "Expertise":
        """Read the documents. Search and routing work on keywords as soon as this returns."""
        before = previous.shelf if previous else None
        folders = [folder for agent in registry.agents.values() for folder in agent.folders]
        documents = await asyncio.to_thread(shelf.read, folders, before, admits)
        if previous and previous.registry is registry and documents == before:
            return previous
        return await asyncio.to_thread(cls, registry, documents, previous)

    def articles(self, agent_id: str) -> int:
        return sum(article.team == agent_id for article in self.index.contents)

    @functools.cached_property
    def filed(self) -> Mapping[tuple[str, str], Sequence[Article]]:
        """The articles, by agent and path."""
        filed: dict[tuple[str, str], list[Article]] = {}
        for article in self.index.contents:
            filed.setdefault((article.team, article.path), []).append(article)
        return filed

    async def learn(self, cache: VectorCache, unsaved: Container[str] = ()) -> None:
        """Add meaning to the router, then to search, as their vectors come in."""
        model, total = self.registry.config.embedding_model, self.progress.total
        if not model:
            return
        try:
            embedder = self._embedder or await asyncio.to_thread(
                models.load, model, self.registry.path
            )
        except models.ModelUnavailable as error:
            log.warning("embedding_model_unavailable", extra={"cause": str(error)})
            self.progress = Progress(0, total, str(error))
            return
        self._embedder = embedder
        finished = 0
        for learner in self._learners():
            async for done in embedder.fill(learner.texts, cache, unsaved):
                self.progress = Progress(min(finished + done, total - 1), total)
            await asyncio.to_thread(learner.learn, embedder)
            finished += len(learner.texts)
        self.progress = Progress(total, total)

    async def learn_aloud(self, cache: VectorCache, tell: Callable[[Progress], None]) -> None:
        """As `learn`, for someone who waits: they hear how far it is, and how it ended."""
        learning = asyncio.ensure_future(self.learn(cache))
        try:
            while (await asyncio.wait([learning], timeout=PROGRESS_SECONDS))[1]:
                tell(self.progress)
            learning.result()
        finally:
            learning.cancel()
        tell(self.progress)

    async def search(
        self, scope: Scope, question: str, history: Sequence[Said] = (), *, limit: int = 10
    ) -> Found:
        """`history` comes before the question."""
        asked = [said.text for said in history if said.role == "user"]
        replied = [said.text for said in history if said.role == "assistant"]
        return await _look_up(self.index.search, Query(question, asked, replied), scope, limit)

    async def ranked(self, passages: Sequence[Passage], question: str) -> list[Passage]:
        return await _look_up(self.index.ranked, passages, Query(question))

    async def matches(self, found: Found) -> list[Match]:
        """It takes many times as long as a search, so it has a thread of its own."""
        return await asyncio.to_thread(matching.matches, self.index, found)

    async def route(
        self, text: str, *, current: str | None = None, history: Sequence[Said] = ()
    ) -> Route:
        """With `current`, the route names another agent only when the topic has moved."""
        return await _look_up(self._router.route, text, current, history)

    async def similarity(self, text: str, others: Sequence[str]) -> list[float]:
        """How alike each of the others is to the text, from 0 to 1. See `SAME_TOPIC`."""
        return await asyncio.to_thread(topics.similarity, text, others, self._embedder)

    def _classes(self) -> list[Agent]:
        agents = self.registry.specialists
        if self.articles(ORCHESTRATOR) or not agents:
            agents.insert(0, self.registry.orchestrator)
        return agents

    def _learners(self) -> list[Router | Index]:
        return [self._router, self.index]
