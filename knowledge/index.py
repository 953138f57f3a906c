"""Hybrid search over one agent's passages."""

import collections
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from knowledge import keywords
from knowledge.articles import Passage
from knowledge.embedding import Embedder, Floats, unit

GIST_CHARACTERS = 500


@dataclass(frozen=True, slots=True)
class Found:
    passages: list[Passage]  # best first
    answers: bool  # False when the documents probably do not answer


def heading(passage: Passage) -> str:
    return ". ".join((passage.article.title, *passage.headings))


def gist(passage: Passage) -> str:
    """What is embedded of a passage."""
    return " ".join(keywords.prose(f"{heading(passage)}. {passage.text}").split())[:GIST_CHARACTERS]


class Index:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.gists = [gist(passage) for passage in passages]
        self.articles = list(dict.fromkeys(passage.article for passage in passages))
        numbers = {article: number for number, article in enumerate(self.articles)}
        self._article_of = np.array([numbers[passage.article] for passage in passages], np.int32)
        self._columns, counts = keywords.count(
            keywords.words(f"{heading(passage)} {passage.text}") for passage in passages
        )
        members = sparse.csr_array(
            (np.ones(len(passages), np.float32), (self._article_of, np.arange(len(passages)))),
            shape=(len(self.articles), len(passages)),
        )
        self._rarity = keywords.rarity(members @ counts)
        self._by_passage = keywords.bm25(counts)
        self._by_article = keywords.bm25(members @ counts)
        self._meaning: tuple[Embedder, Floats] | None = None

    def learn(self, embedder: Embedder) -> None:
        if (vectors := embedder.vectors(self.gists)) is not None:
            self._meaning = embedder, vectors

    def search(
        self, question: str, earlier: Sequence[str], readers: frozenset[str], limit: int
    ) -> Found:
        said = [(question, 1.0), *((text, 0.3) for text in earlier[-1:])]
        terms: dict[str, float] = collections.defaultdict(float)
        for text, weight in said:
            for word in set(keywords.words(text)):
                terms[word] += weight
        known = [word for word in terms if word in self._columns]
        columns = [self._columns[word] for word in known]
        weights = self._rarity[columns] * [terms[word] for word in known]
        scores = self._by_passage[:, columns] @ weights
        scores += (self._by_article[:, columns] @ weights)[self._article_of]
        scores /= 2 * weights.sum() or 1
        if self._meaning:
            embedder, vectors = self._meaning
            scores += vectors @ unit(np.sum([w * embedder.query(t) for t, w in said], axis=0))
        scores *= np.array([a.is_open_to(readers) for a in self.articles], bool)[self._article_of]
        best = [at for at in np.argsort(-scores, kind="stable")[:limit] if scores[at] > 0]
        covered = len(known) >= len(terms) / 2
        return Found([self.passages[at] for at in best], bool(best) and covered)
