"""Deskhand's retriever, for a process that cannot import Deskhand's `agents` package."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from knowledge.articles import Passage, Scope
from knowledge.search import models, selection
from knowledge.search.index import Index, Query

CANDIDATES = 150


@dataclass(frozen=True)
class KeptVectors:
    """A vector cache in memory."""

    known: dict[str, bytes]

    async def load(self, keys: Sequence[str]) -> dict[str, bytes]:
        return {key: self.known[key] for key in keys if key in self.known}

    async def save(self, vectors: Mapping[str, bytes]) -> None:
        self.known.update(vectors)


class Library:
    def __init__(self, passages: Sequence[Passage], room: int) -> None:
        self._index, self._room = Index(passages), room
        self._teams = frozenset(passage.article.team for passage in passages)

    async def learn(self, model: str, vectors: KeptVectors) -> None:
        embedder = models.load(model, Path())
        async for _ in embedder.fill(self._index.texts, vectors):
            pass
        self._index.learn(embedder)

    async def search(self, agent: str, question: str, history: Sequence[str] = ()) -> str:
        """`history` is questions and answers by turns."""
        query = Query(question, history[::2], history[1::2])
        scope = Scope(self._teams, frozenset(), agent)
        found = await asyncio.to_thread(self._index.search, query, scope, CANDIDATES)
        chosen = selection.choose(selection.merged([found]), self._index.contents, self._room)
        return "\n".join(
            f"<passage>{' > '.join((p.article.title, *p.headings))}\n{p.text}</passage>"
            for p in chosen
        )
