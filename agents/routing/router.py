"""Which agent a message belongs to, and how sure that is, with no model call."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from agents.config.registry import Agent
from agents.llm.transcript import Said
from agents.routing import classifier
from agents.routing.classifier import Classifier, Sample
from knowledge.articles import Passage
from knowledge.search import index, keywords
from knowledge.search.embedding import Embedder, Floats

# Fitting takes time with the cube of the samples, and memory with their square.
MOST_EXAMPLES, MOST_PASSAGES, MOST_SAMPLES = 3_000, 2_000, 3_500
CONFIDENT_SHARE = 0.8
SHIFT_CHANCE = 0.1  # that a message starts a new topic
# The log odds that a typical message gives its agent. "The 8th, please" says less about the topic.
EVIDENCE, EVIDENCE_OF_AN_ANSWER = 20, 7
TRUST_IN_CURRENT = 0.1  # a person may have chosen it, whatever was said before
CONVEXITY = 1.5  # half a likeness is less than half the evidence: "book it" suits many topics
MESSAGES_REMEMBERED = 6
SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n+")

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Route:
    agent: str  # the best guess
    confident: bool
    shares: dict[str, float]  # probabilities, best first
    familiar: bool  # the text resembles something on the desk by more than chance


class Router:
    """Routes by wording, and by meaning too once it has learnt. Its methods block."""

    def __init__(self, agents: Sequence[Agent], passages: Mapping[str, Sequence[Passage]]) -> None:
        self._ids = [agent.id for agent in agents]
        said = _fair_shares([_statements(agent) for agent in agents], MOST_EXAMPLES)
        room = min(MOST_PASSAGES, MOST_SAMPLES - sum(map(len, said)))
        written = _fair_shares([_openings_first(passages[id]) for id in self._ids], room)
        self._samples = [
            *(Sample(label, t, t, t) for label, texts in enumerate(said) for t in texts),
            *(_sample(label, p) for label, chosen in enumerate(written) for p in chosen),
        ]
        self.texts = classifier.texts_to_embed(self._samples)
        self._classifier = Classifier(self._samples)
        self._learnt = False

    def learn(self, embedder: Embedder) -> None:
        """Use the vectors of `texts`, if the embedder has them all."""
        if not self._learnt and (vectors := embedder.vectors(self.texts)) is not None:
            self._classifier = Classifier(self._samples, (embedder, vectors))
            self._learnt = True

    def route(self, text: str, current: str | None, history: Sequence[Said]) -> Route:
        fitted = self._classifier
        scores = fitted.scores(text)
        shares = fitted.shares(scores)
        ranking = np.argsort(-scores, kind="stable")
        best = self._ids[ranking[0]]
        familiar = bool(scores.max() >= fitted.chance_score)
        confident = familiar and bool(shares.max() >= CONFIDENT_SHARE)
        agent = best if current in (None, best) else self._next(fitted, current, text, history)
        ranked = {self._ids[at]: float(shares[at]) for at in ranking}
        return Route(agent, confident and agent == best, ranked, familiar)

    def _next(self, fitted: Classifier, current: str, text: str, history: Sequence[Said]) -> str:
        """Follow the topic through the requester's messages, as a hidden Markov model."""
        is_current = np.array([id == current for id in self._ids], np.float32)
        belief = np.full(len(self._ids), 1 / len(self._ids))
        *earlier, (_, weight) = _messages([*history, Said("user", text)])[-MESSAGES_REMEMBERED:]
        for message, its_weight in earlier:
            belief = _updated(belief, its_weight * _evidence(fitted, _scores(fitted, message)))
        trust = TRUST_IN_CURRENT if earlier else 1
        belief = (1 - trust) * belief + trust * is_current
        scores = _scores(fitted, text)
        likeliest = int(_updated(belief, weight * _evidence(fitted, scores)).argmax())
        # Earlier messages can tip the balance, but only this one can move the thread.
        moves = scores[likeliest] > max(fitted.chance_score, scores @ is_current)
        return self._ids[likeliest] if moves else current


def _scores(fitted: Classifier, message: str) -> Floats:
    """A new topic often follows a last word on the old one: "Not now. Is my VPN down?"."""
    last = SENTENCE_END.split(message.strip())[-1]
    return np.maximum(fitted.scores(message), fitted.scores(last))


def _evidence(fitted: Classifier, scores: Floats) -> Floats:
    return np.asarray(np.clip(scores / fitted.typical_score, 0, 1) ** CONVEXITY)


def _messages(transcript: Sequence[Said]) -> list[tuple[str, int]]:
    """The requester's messages, each with its weight as evidence of the topic."""
    return [
        (said.text, EVIDENCE_OF_AN_ANSWER if _asks_back(before) else EVIDENCE)
        for before, said in itertools.pairwise([Said("user", ""), *transcript])
        if said.role == "user"
    ]


def _asks_back(said: Said) -> bool:
    return said.role == "assistant" and said.text.rstrip().endswith(("?", "？", "؟"))


def _updated(belief: Floats, evidence: Floats) -> Floats:
    expected = (1 - SHIFT_CHANCE) * belief + SHIFT_CHANCE / len(belief)
    return classifier.softmax(np.log(expected) + evidence)


def _sample(label: int, passage: Passage) -> Sample:
    heading = index.heading(passage)
    # The nearest heading stands in for a question, unless it is as bare as "Tips".
    trial = next((h for h in passage.headings[-1:] if len(keywords.words(h)) > 1), heading)
    return Sample(label, f"{heading} {passage.text}", index.gist(passage), trial)


def _statements(agent: Agent) -> list[str]:
    sentences = SENTENCE_END.split(agent.config.description)
    return list(dict.fromkeys([*sentences, *_spread(agent.config.examples)]))


def _openings_first(passages: Sequence[Passage]) -> list[Passage]:
    """Every article's first passage, then every article's second, and so on."""
    articles = [list(own) for _, own in itertools.groupby(passages, lambda p: p.article)]
    ranked = [entry for own in _spread(articles) for entry in enumerate(own)]
    return [passage for _, passage in sorted(ranked, key=lambda entry: entry[0])]


def _spread(items: Sequence[Item]) -> list[Item]:
    """The items in a fixed order of which any first part is drawn evenly from the whole."""
    return [items[at] for at in sorted(range(len(items)), key=lambda at: f"{at:032b}"[::-1])]


def _fair_shares(queues: Sequence[Sequence[Item]], room: int) -> list[Sequence[Item]]:
    """The front of each queue, so that a short one is whole and the long ones are cut alike."""
    lengths = sorted(map(len, queues))
    for served, length in enumerate(lengths):
        share = max(room // (len(lengths) - served), 1)
        if length > share:
            return [queue[:share] for queue in queues]
        room -= length
    return list(queues)
