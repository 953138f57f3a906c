"""Keyword scores: BM25 on words and pairs of words, in each passage and in its whole article."""

import collections
import difflib
import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from knowledge.search import keywords
from knowledge.search.embedding import Floats

K1, B = 1.2, 0.75  # the textbook values
HEADING_REPEATS = 2
PAIR_WEIGHT = 0.3
# An unknown word this long is read as a known one that starts alike and is spelt nearly alike.
RESPELL_LENGTHS, RESPELL_PREFIX, RESPELL_LIKENESS, MOST_RESPELT = range(6, 30), 3, 0.8, 8


class Bm25:
    def __init__(self, passages: Iterable[tuple[str, str]], article_of: NDArray[np.int32]) -> None:
        """Each passage is its heading and its text."""
        self._spellings: dict[str, list[str]] = collections.defaultdict(list)
        self._columns, counts = keywords.count(self._terms(passages))
        size = len(article_of)
        members = sparse.csr_array(
            (np.ones(size, np.float32), (article_of, np.arange(size, dtype=np.int32))),
            shape=(article_of.max(initial=-1) + 1, size),
        )
        self._article_of = article_of
        self._rarity = keywords.rarity(counts)
        self._in_passage = _saturated(counts)
        self._in_article = _saturated(members @ counts)

    def words(self, text: str) -> list[str]:
        """The text's words, with slips and variants ("license") spelt as the passages do."""
        words = keywords.words(text)
        unknown = [w for w in words if w not in self._columns and len(w) in RESPELL_LENGTHS]
        respelt = {word: self._nearest(word) for word in unknown[:MOST_RESPELT]}
        return [respelt.get(word, word) for word in words]

    def scores(self, words: list[str]) -> tuple[Floats, Floats]:
        """How well each passage, and each passage's article, accounts for the words.

        The scale is the same for every question.
        """
        columns, query = self._query(words)
        # By the square root, since a long message need not match in full.
        query /= math.sqrt(math.fsum(map(self.rarity, set(words)))) or 1
        in_article = self._in_article[:, columns] @ query
        return self._in_passage[:, columns] @ query, in_article[self._article_of]

    def rarity(self, word: str) -> float:
        """From near 0 for a word that every passage has, to 1 for one that none has."""
        return float(self._rarity[self._columns[word]]) if word in self._columns else 1

    def _query(self, words: list[str]) -> tuple[list[int], Floats]:
        weights = dict.fromkeys(keywords.pairs(words), PAIR_WEIGHT)
        weights |= {word: times**0.5 for word, times in collections.Counter(words).items()}
        known = {self._columns[t]: weight for t, weight in weights.items() if t in self._columns}
        return list(known), self._rarity[list(known)] * np.array(list(known.values()), np.float32)

    def _terms(self, passages: Iterable[tuple[str, str]]) -> Iterator[list[str]]:
        seen: set[str] = set()
        for heading, text in passages:
            above, below = keywords.words(heading), keywords.words(text)
            seen.update(above, below)
            yield (above + keywords.pairs(above)) * HEADING_REPEATS + below + keywords.pairs(below)
        for word in filter(str.isalpha, seen):
            self._spellings[word[:RESPELL_PREFIX]].append(word)

    def _nearest(self, word: str) -> str:
        alike = self._spellings.get(word[:RESPELL_PREFIX], [])
        close = difflib.get_close_matches(word, alike, cutoff=RESPELL_LIKENESS)
        return max(close, key=lambda known: known.startswith(word), default=word)


def _saturated(counts: sparse.csr_array) -> sparse.csc_array:
    """How much each row is about each term, from 0 to 1."""
    lengths = counts.sum(axis=1)
    damping = K1 * (1 - B + B * lengths * len(lengths) / max(lengths.sum(), 1))
    weights = counts.copy()
    weights.data /= weights.data + np.repeat(damping, np.diff(weights.indptr))
    return weights.tocsc()
