"""Hybrid search over one agent's passages."""

import collections
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knowledge.articles import Passage
from knowledge.search import followups, keywords
from knowledge.search.bm25 import Bm25
from knowledge.search.embedding import Embedder, Floats

GIST_CHARACTERS = 500  # embedding more of a passage takes longer and ranks no better
MEANING_WEIGHT = 2.0  # of closeness, against keyword scores scaled to a best of 1
FAIR_MATCH = 0.4  # a best keyword score below this is a stray word, and is not scaled up to 1
# The weights of the last question and the last reply, against 1 for the new message.
AFTER_FOLLOW_UP, AFTER_NEW_QUESTION = (0.6, 0.2), (0.1, 0.1)
TURNS_REMEMBERED, FADING, REPLY_CHARACTERS = 3, 0.5, 250
REPEAT_DISCOUNT = 0.9  # for each passage already taken from the same article
CANDIDATES = 10  # for each passage wanted
# What the best passage must reach to count as an answer. Each bar rises with the logarithm of the
# number of passages, as the best fit by chance does.
KEYWORD_BAR, FOLLOW_UP_KEYWORD_BAR = 0.065, 0.04
SURE_KEYWORD_BAR = 0.14  # enough whatever the model thinks, which knows no error code or nickname
HYBRID_BAR, HYBRID_BAR_RISE, MATCH_WEIGHT = 0.28, 0.025, 0.35


@dataclass(frozen=True, slots=True)
class Found:
    passages: list[Passage]  # best first
    answers: bool  # False when the documents probably do not answer


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    asked: Sequence[str] = ()  # earlier messages of the requester, oldest first
    replied: Sequence[str] = ()


def heading(passage: Passage) -> str:
    return ". ".join((passage.article.title, *passage.headings))


def gist(passage: Passage) -> str:
    """What is embedded of a passage."""
    return " ".join(keywords.prose(f"{heading(passage)}. {passage.text}").split())[:GIST_CHARACTERS]


class Index:
    """Searches by keywords, and by meaning too once it has learnt. Its methods block."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.texts = [gist(passage) for passage in passages]
        self.articles = list(dict.fromkeys(passage.article for passage in passages))
        numbers = {article: number for number, article in enumerate(self.articles)}
        self._article_of = np.array([numbers[passage.article] for passage in passages], np.int32)
        self._keywords = Bm25(((heading(p), p.text) for p in passages), self._article_of)
        self._meaning: tuple[Embedder, Floats] | None = None

    def learn(self, embedder: Embedder) -> None:
        """Use the vectors of `texts`, if the embedder has them all."""
        if (vectors := embedder.vectors(self.texts)) is not None:
            self._meaning = embedder, vectors

    def search(self, query: Query, readers: frozenset[str], limit: int) -> Found:
        readable = np.array([article.is_open_to(readers) for article in self.articles], bool)
        if not readable.any():
            return Found([], False)
        shown = readable[self._article_of].astype(np.float32)
        follows = bool(query.asked) and followups.leans_back(query.text)
        question_weight, reply_weight = AFTER_FOLLOW_UP if follows else AFTER_NEW_QUESTION
        asked = [(query.text, 1.0), *_fading(query.asked, question_weight)]
        replied = _fading([text[:REPLY_CHARACTERS] for text in query.replied], reply_weight)
        texts, weights = zip(*asked, *replied, strict=True)
        rows = self._scores(texts, shown)
        # A reply points to its article, or else the passage that it quotes would win again.
        for row in rows[len(asked) :]:
            row[:] = self._best_in_article(row)
        scores = np.array(weights, np.float32) @ rows
        best = self._varied(scores, limit)
        answers = bool(best) and self._answers(query, follows, best[0])
        return Found([self.passages[at] for at in best], answers)

    def _scores(self, texts: Sequence[str], shown: Floats) -> Floats:
        """A row for each text, with a score for each passage."""
        rows = np.array([self._keyword_scores(text, shown) for text in texts])
        if self._meaning:
            embedder, vectors = self._meaning
            queries = np.array([embedder.query(text) for text in texts])
            rows += MEANING_WEIGHT * embedder.closeness(vectors, queries).T * shown
        return rows

    def _keyword_scores(self, text: str, shown: Floats) -> Floats:
        words = self._keywords.words(text)
        scores = self._keywords.scores(words) * shown
        scores /= max(scores.max(), FAIR_MATCH * len(set(words)) ** 0.5) or 1
        # Squared, so that a full match stands out: it may lie past what the vector covers.
        return np.asarray(scores**2)

    def _best_in_article(self, scores: Floats) -> Floats:
        best = np.zeros(len(self.articles), np.float32)
        np.maximum.at(best, self._article_of, scores)
        return best[self._article_of]

    def _varied(self, scores: Floats, limit: int) -> list[int]:
        """The best passages, where one article's many do not crowd out another's only one."""
        taken: collections.Counter[int] = collections.Counter()
        discounted = {}
        for at in np.argsort(-scores, kind="stable")[: limit * CANDIDATES].tolist():
            if scores[at] > 0:
                discounted[at] = scores[at] * REPEAT_DISCOUNT ** taken[self._article_of[at]]
                taken[self._article_of[at]] += 1
        return sorted(discounted, key=lambda at: -discounted[at])[:limit]

    def _answers(self, query: Query, follows: bool, best: int) -> bool:
        """Whether the best passage fits the message itself by more than chance would give."""
        words = self._keywords.words(query.text)
        match = self._keywords.match(words, best)
        size = math.log(len(self.passages) + keywords.UNSEEN_TEXTS)
        if not self._meaning or not self._meaning[0].reads(query.text):
            return match > (FOLLOW_UP_KEYWORD_BAR if follows else KEYWORD_BAR) * size
        if not words or match > SURE_KEYWORD_BAR * size:
            return bool(words)
        embedder, vectors = self._meaning
        readings = [query.text]
        if follows and match:
            readings.append(f"{query.asked[-1]} {query.text}")
        closeness = max(embedder.closeness(vectors[best], embedder.query(r)) for r in readings)
        return bool(closeness + MATCH_WEIGHT * match > HYBRID_BAR + HYBRID_BAR_RISE * size)


def _fading(texts: Sequence[str], weight: float) -> list[tuple[str, float]]:
    """The last few texts that say more than "thanks", with less weight the older they are."""
    recent = itertools.islice(filter(keywords.words, reversed(texts)), TURNS_REMEMBERED)
    return [(text, weight * FADING**age) for age, text in enumerate(recent)]
