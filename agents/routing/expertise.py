"""Everything learnt from one reading of the desk folder."""

import asyncio
import functools
import logging
import os
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from agents.config.registry import ORCHESTRATOR, Agent, Registry
from agents.llm.transcript import Said
from agents.routing import topics
from agents.routing.router import Route, Router
from agents.routing.topics import SAME_TOPIC
from knowledge.articles import Article
from knowledge.search import models
from knowledge.search.embedding import Embedder, VectorCache
from knowledge.search.index import Found, Index, Query
from knowledge.sources import shelf
from knowledge.sources.shelf import Shelf

__all__ = ["SAME_TOPIC", "Expertise", "Found", "Progress", "Route"]

log = logging.getLogger(__name__)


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

    def __init__(
        self, registry: Registry, shelves: Mapping[str, Shelf], previous: "Expertise | None"
    ) -> None:
        self.registry = registry
        self.skipped = list(dict.fromkeys(file for s in shelves.values() for file in s.skipped))
        self._shelves = shelves
        model = registry.config.embedding_model
        if previous and previous.registry.config.embedding_model != model:
            previous = None
        self._indexes: dict[str, Index] = {
            agent: previous._indexes[agent]
            if previous and previous._shelves.get(agent) == read
            else Index(read.passages)
            for agent, read in shelves.items()
        }
        self.audiences = frozenset[str]().union(
            *(agent.config.audience for agent in registry.agents.values()),
            *(article.audience for index in self._indexes.values() for article in index.articles),
        )
        self._router = Router(self._classes(), {id: s.passages for id, s in shelves.items()})
        texts = [text for learner in self._learners() for text in learner.texts]
        self.progress = Progress(0, len(texts), None if model else "no embedding model is set")
        self._embedder: Embedder | None = None
        if previous and previous._embedder:
            self._embedder = previous._embedder.keeping(texts)
            for learner in self._learners():
                learner.learn(self._embedder)

    @classmethod
    async def build(cls, registry: Registry, previous: "Expertise | None" = None) -> "Expertise":
        """Read the documents. Search and routing work on keywords as soon as this returns."""
        before = previous._shelves if previous else {}
        shelves = {
            agent.id: await asyncio.to_thread(shelf.read, agent.folders, before.get(agent.id))
            for agent in registry.agents.values()
        }
        if previous and previous.registry is registry and shelves == before:
            return previous
        return await asyncio.to_thread(cls, registry, shelves, previous)

    def articles(self, agent_id: str) -> int:
        return len(self._indexes[agent_id].articles)

    @functools.cached_property
    def filed(self) -> Mapping[tuple[str, str], Sequence[Article]]:
        """The articles, by agent and path."""
        filed: dict[tuple[str, str], list[Article]] = {}
        for agent, index in self._indexes.items():
            for article in index.articles:
                filed.setdefault((agent, article.path), []).append(article)
        return filed

    async def learn(self, cache: VectorCache, unsaved: Container[str] = ()) -> None:
        """Add meaning to the router, then to each agent's search, as their vectors come in."""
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

    async def search(
        self,
        agent_id: str,
        question: str,
        history: Sequence[Said] = (),
        *,
        readers: frozenset[str] = frozenset(),
        limit: int = 5,
    ) -> Found:
        """The agent's passages that the readers may see. `history` comes before the question."""
        asked = [said.text for said in history if said.role == "user"]
        replied = [said.text for said in history if said.role == "assistant"]
        query = Query(question, asked, replied)
        return await _look_up(self._indexes[agent_id].search, query, readers, limit)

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
        return [self._router, *sorted(self._indexes.values(), key=lambda index: len(index.texts))]
