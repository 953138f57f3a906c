"""Search by keywords and meaning, over every passage of a desk."""

import collections
import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knowledge.articles import Article, Passage, Scope
from knowledge.search import followups, keywords
from knowledge.search.bm25 import Bm25
from knowledge.search.embedding import Embedder, Floats

GIST_CHARACTERS = 500  # embedding more of a passage takes longer and ranks no better
# A score is the log odds that the passage is the one that answers. docs/quality.md says how these
# weights were fitted.
MEANING, WORDS_IN_PASSAGE, WORDS_IN_ARTICLE, FAVOUR = 20, 8, 4, 0.3
# The weights of the last question and the last reply, against 1 for the new message.
AFTER_FOLLOW_UP, AFTER_NEW_QUESTION = (0.6, 0.2), (0.1, 0.1)
TURNS_REMEMBERED, FADING, REPLY_CHARACTERS = 3, 0.5, 250
# To be on the subject, the best passage must score more than the logarithm of the number of
# passages, as the best fit by chance does. On keywords alone it needs this share of that.
KEYWORD_BAR, CONVINCING = 0.65, 1.5


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    asked: Sequence[str] = ()  # earlier messages of the requester, oldest first
    replied: Sequence[str] = ()

    @property
    def follows_up(self) -> bool:
        return bool(self.asked) and followups.leans_back(self.text)


@dataclass(frozen=True, slots=True)
class Found:
    query: Query
    passages: list[Passage]  # best first
    scores: list[float]
    fit: float = 0  # of the best passage to the message itself, where chance would give 1

    @property
    def relevant(self) -> bool:
        """False when the documents are probably about something else."""
        return self.fit > 1

    @property
    def convincing(self) -> bool:
        """The documents plainly cover the subject, though perhaps not the very question."""
        return self.fit > CONVINCING


class _Meaning(NamedTuple):
    embedder: Embedder
    vectors: Floats
    unread: NDArray[np.bool_]  # the passages that have no vector, or none yet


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
        self.contents: dict[Article, list[Passage]] = collections.defaultdict(list)
        self._by_key: dict[str, list[Passage]] = collections.defaultdict(list)
        for passage in passages:
            self.contents[passage.article].append(passage)
            self._by_key[passage.key].append(passage)
        self._article_of = _numbers(passage.article for passage in passages)
        # A scope treats all the articles of one team and audience alike.
        kinds = [(passage.article.team, passage.article.audience) for passage in passages]
        self._kind_of = _numbers(kinds)
        self._kinds = list(dict(zip(kinds, (p.article for p in passages), strict=True)).values())
        self.keywords = Bm25(((heading(p), p.text) for p in passages), self._article_of)
        self.embedder: Embedder | None = None
        self._use(None)

    def learn(self, embedder: Embedder) -> None:
        """Use the vectors of `texts`, if the embedder has most of them."""
        if (vectors := embedder.vectors(self.texts, least=0.5)) is not None:
            self.embedder = embedder
            self._use(_Meaning(embedder, vectors, np.asarray(~vectors.any(axis=1))))

    def search(self, query: Query, scope: Scope, limit: int) -> Found:
        """A passage that stands in several places is returned once."""
        shown = np.array([scope.holds(kind) for kind in self._kinds], bool)[self._kind_of]
        if not shown.any():
            return Found(query, [], [])
        scores = self._scores(query, shown)
        own = np.array([kind.team == scope.favoured for kind in self._kinds])[self._kind_of]
        scores += FAVOUR * own * (scores > 0)
        best = list(itertools.islice(self._distinct(scores), limit))
        fit = self._best_fit(query, best, int(shown.sum()))
        return Found(query, [self.passages[at] for at in best], scores[best].tolist(), fit)

    def passage(self, key: str, scope: Scope) -> Passage | None:
        """The passage with this key, unless it has changed, gone or left the scope."""
        held = (p for p in self._by_key.get(key, ()) if scope.holds(p.article))
        return max(held, key=lambda p: p.article.team == scope.favoured, default=None)

    def ranked(self, passages: Sequence[Passage], query: Query) -> list[Passage]:
        """These passages, those that best fit the query first."""
        scores = self._scores(query, np.ones(len(self.passages), bool))
        wanted = set(map(id, passages))
        order = np.argsort(-scores, kind="stable").tolist()
        return [self.passages[at] for at in order if id(self.passages[at]) in wanted]

    def _use(self, meaning: _Meaning | None) -> None:
        # Routing and each agent that sees a message ask about the same text, which is scored once.
        self._score = functools.lru_cache(maxsize=32)(
            functools.partial(_score, self.keywords, meaning)
        )

    def _scores(self, query: Query, shown: NDArray[np.bool_]) -> Floats:
        question_weight, reply_weight = AFTER_FOLLOW_UP if query.follows_up else AFTER_NEW_QUESTION
        scores = self._score(query.text).copy()
        for text, weight in _fading(query.asked, question_weight):
            scores += weight * self._score(text)
        for text, weight in _fading(query.replied, reply_weight):
            # A reply points to its article, or else the passage that it quotes would win again.
            scores += weight * self._best_in_article(self._score(text[:REPLY_CHARACTERS]))
        return scores * shown

    def _best_in_article(self, scores: Floats) -> Floats:
        best = np.zeros(len(self.contents), np.float32)
        np.maximum.at(best, self._article_of, scores)
        return best[self._article_of]

    def _distinct(self, scores: Floats) -> Iterator[int]:
        seen = set()
        for at in map(int, np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]):
            if (key := self.passages[at].key) not in seen:
                seen.add(key)
                yield at

    def _best_fit(self, query: Query, best: list[int], passages: int) -> float:
        if not (best and keywords.words(query.text)):
            return 0
        bar = math.log(passages + keywords.UNSEEN_TEXTS)
        if not self.embedder or not self.embedder.reads(query.text):
            bar *= KEYWORD_BAR
        if query.follows_up:  # it says less, and the conversation has said the rest
            bar /= 2
        return float(self._score(query.text)[best].max() / bar)


def _score(bm25: Bm25, meaning: _Meaning | None, text: str) -> Floats:
    """Each passage's score for one text."""
    in_passage, in_article = bm25.scores(bm25.words(text))
    scores = WORDS_IN_PASSAGE * in_passage + WORDS_IN_ARTICLE * in_article
    if meaning and meaning.embedder.reads(text):
        scores[meaning.unread] /= KEYWORD_BAR  # so that a new article is not outbid by the old
        scores += MEANING * meaning.embedder.closeness(
            meaning.vectors, meaning.embedder.query(text)
        )
    return scores


def _numbers(values: Iterable[object]) -> NDArray[np.int32]:
    """Equal values get the same number, counting from 0 in order of first appearance."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int32)


def _fading(texts: Sequence[str], weight: float) -> list[tuple[str, float]]:
    """The last few texts that say more than "thanks", with less weight the older they are."""
    recent = itertools.islice(filter(keywords.words, reversed(texts)), TURNS_REMEMBERED)
    return [(text, weight * FADING**age) for age, text in enumerate(recent)]
