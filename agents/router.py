"""The local classifier: which agent a message belongs to, and how sure that is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agents.transcript import Said
from knowledge import keywords
from knowledge.embedding import Embedder
from knowledge.index import Index


@dataclass(frozen=True, slots=True)
class Route:
    agent: str  # the best guess
    confident: bool
    shares: dict[str, float]  # probabilities, best first


class Router:
    def __init__(self, texts: Mapping[str, Sequence[str]], indexes: Mapping[str, Index]) -> None:
        self._agents = list(texts)
        self.texts: list[str] = []
        self._columns, counts = keywords.count(
            keywords.words(" ".join([*texts[agent], *indexes[agent].gists])) for agent in texts
        )
        self._weights = keywords.bm25(counts)

    def learn(self, embedder: Embedder) -> None:
        pass

    def route(self, text: str, current: str | None, history: Sequence[Said]) -> Route:
        columns = [self._columns[w] for w in set(keywords.words(text)) if w in self._columns]
        odds = np.exp(np.minimum(3 * self._weights[:, columns].sum(axis=1), 50))
        shares = dict(zip(self._agents, map(float, odds / odds.sum()), strict=True))
        shares = dict(sorted(shares.items(), key=lambda item: -item[1]))
        best = next(iter(shares))
        confident = bool(columns) and shares[best] > 0.7
        return Route(best if confident else current or best, confident, shares)
