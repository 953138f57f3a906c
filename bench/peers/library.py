"""Deskhand's retriever, for a process that cannot import Deskhand's `agents` package."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from knowledge.articles import Passage
from knowledge.search import models
from knowledge.search.index import Index, Query

PASSAGES = 5


@dataclass(frozen=True)
class KeptVectors:
    """A vector cache in memory."""

    known: dict[str, bytes]

    async def load(self, keys: Sequence[str]) -> dict[str, bytes]:
        return {key: self.known[key] for key in keys if key in self.known}

    async def save(self, vectors: Mapping[str, bytes]) -> None:
        self.known.update(vectors)


class Library:
    def __init__(self, passages: Mapping[str, Sequence[Passage]]) -> None:
        self._indexes = {agent: Index(own) for agent, own in passages.items()}

    async def learn(self, model: str, vectors: KeptVectors) -> None:
        embedder = models.load(model, Path())
        for index in self._indexes.values():
            async for _ in embedder.fill(index.texts, vectors):
                pass
            index.learn(embedder)

    async def search(self, agent: str, question: str, history: Sequence[str] = ()) -> str:
        """`history` is questions and answers by turns."""
        query = Query(question, history[::2], history[1::2])
        found = await asyncio.to_thread(self._indexes[agent].search, query, frozenset(), PASSAGES)
        return "\n".join(
            f"<passage>{' > '.join((p.article.title, *p.headings))}\n{p.text}</passage>"
            for p in found.passages
        )
