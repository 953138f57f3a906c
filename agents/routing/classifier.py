"""Kernel ridge regression from text to classes, which calibrates its own probabilities.

A text scores up to about 1 for a class whose samples it resembles and near 0 for the rest, so one
that resembles nothing has no favourite. What a text would score had one sample been left out has
a closed form, so calibration gets a held-out test for the price of a single fit.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from knowledge.search import keywords
from knowledge.search.embedding import Embedder, Floats

WORDING_SHARE = 0.2  # of the likeness of two texts, once their meaning is known
SMALL_WORD, SMALL_WORD_WEIGHT = "_", 0.4  # the mark and the weight of a stop word
SHARPNESSES = range(6, 25)
MOST_TRIALS = 500
LEAST_TYPICAL_SCORE = 0.3  # on a small desk, a sample left out often leaves nothing like it


@dataclass(frozen=True, slots=True)
class Tuning:
    ridge: float
    chance_score: float  # what a text about nothing on the desk can score by accident


ON_WORDING = Tuning(ridge=0.3, chance_score=0.2)
WITH_MEANING = Tuning(ridge=0.02, chance_score=0.12)


@dataclass(frozen=True, slots=True)
class Sample:
    label: int
    text: str
    gist: str  # what is embedded of it
    trial: str  # a short form, like a message, by which calibration asks for its class


class Wording:
    """TF-IDF cosines between a text and the samples, on words and pairs of words."""

    def __init__(self, texts: Sequence[str], small_word_weight: float) -> None:
        self._small_word_weight = small_word_weight
        self._columns, counts = keywords.count(map(_terms, texts))
        self._weights = keywords.rarity(counts) * np.array(
            list(map(self._weight, self._columns)), "f"
        )
        counts.data = (1 + np.log(counts.data)) * self._weights[counts.indices]
        counts.data /= np.repeat(np.sqrt(counts.power(2).sum(axis=1)), np.diff(counts.indptr))
        self._samples: sparse.csc_array = counts.tocsc()

    def among_samples(self) -> Floats:
        return np.asarray((self._samples @ self._samples.T).toarray())

    def of(self, text: str) -> Floats:
        terms = dict.fromkeys(_terms(text))
        columns = [self._columns[term] for term in terms if term in self._columns]
        weights = self._weights[columns]
        # Words that no sample has make the text less like all of them.
        unknown = [self._weight(t) for t in terms if t not in self._columns and " " not in t]
        length = float(np.linalg.norm([*weights, *unknown]))
        return np.asarray(self._samples[:, columns] @ weights / (length or 1))

    def _weight(self, term: str) -> float:
        return self._small_word_weight ** term.count(SMALL_WORD)


def _terms(text: str) -> list[str]:
    """Unlike search, routing learns from small words: "can you" and "my" differ between teams."""
    stems = [
        SMALL_WORD + token if token in keywords.STOP_WORDS else keywords.stem(token)
        for token in keywords.tokens(keywords.prose(text))
    ]
    return stems + list(map(" ".join, itertools.pairwise(stems)))


def texts_to_embed(samples: Sequence[Sample]) -> list[str]:
    return [sample.gist for sample in samples] + [samples[at].trial for at in _trials(samples)]


def _trials(samples: Sequence[Sample]) -> range:
    return range(0, len(samples), len(samples) // MOST_TRIALS + 1)


class Classifier:
    def __init__(
        self, samples: Sequence[Sample], meaning: tuple[Embedder, Floats] | None = None
    ) -> None:
        """`meaning` has the vectors of `texts_to_embed`."""
        size = len(samples)
        embedder, vectors = meaning or (None, np.empty((0, 0), np.float32))
        self._embedder, self._vectors = embedder, vectors[:size]
        tuning = WITH_MEANING if meaning else ON_WORDING
        self.chance_score = tuning.chance_score
        # Small words tell messages apart, but among passages they only give away the examples.
        only_messages = all(sample.text == sample.trial for sample in samples)
        small_word_weight = 1 if meaning and only_messages else SMALL_WORD_WEIGHT
        self._wording = Wording([sample.text for sample in samples], small_word_weight)
        labels = np.array([sample.label for sample in samples])
        kernel = self._kernel(self._wording.among_samples(), self._vectors)
        kernel[np.diag_indices(size)] += tuning.ridge
        inverse = np.linalg.inv(kernel)
        self._coefficients = inverse @ np.eye(labels.max() + 1, dtype=np.float32)[labels]

        tried = _trials(samples)
        wordings = np.array([self._wording.of(samples[at].trial) for at in tried])
        trials = self._kernel(wordings, vectors[size:])
        own_part = (trials * inverse[tried]).sum(axis=1) / inverse.diagonal()[tried]
        held_out = trials @ self._coefficients - own_part[:, None] * self._coefficients[tried]
        self._calibrate(held_out, labels[tried])

    def scores(self, text: str) -> Floats:
        vector = self._embedder.query(text) if self._embedder else self._vectors
        return self._faded(self._kernel(self._wording.of(text), vector) @ self._coefficients)

    def shares(self, scores: Floats) -> Floats:
        return softmax(self._sharpness * scores)

    def _kernel(self, wording: Floats, vectors: Floats) -> Floats:
        if not self._embedder:
            return wording
        # Cubing lets near neighbours decide, since one agent covers many unlike topics.
        meaning = self._embedder.closeness(vectors, self._vectors) ** 3
        return (1 - WORDING_SHARE) * meaning + WORDING_SHARE * wording

    def _faded(self, scores: Floats) -> Floats:
        """Scores that chance could have given sink towards 0, where all shares are equal."""
        strength = scores.max(axis=-1, keepdims=True) / self.chance_score
        return np.asarray(scores * np.clip(strength, 0, 1))

    def _calibrate(self, scores: Floats, labels: NDArray[np.int_]) -> None:
        scores, right = self._faded(scores), (np.arange(len(labels)), labels)
        self._sharpness = max(SHARPNESSES, key=lambda s: np.log(softmax(s * scores)[right]).sum())
        self.typical_score = max(float(np.median(scores[right])), LEAST_TYPICAL_SCORE)


def softmax(values: Floats) -> Floats:
    odds = np.exp(values - values.max(axis=-1, keepdims=True), dtype=np.float64)
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))
