"""Vectors of text, each computed once."""

import asyncio
import copy
import functools
import hashlib
import random
from collections.abc import AsyncIterator, Container, Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

QUERY_CHARACTERS = 600
LOAD_BATCH = 2_000
COMPUTE_BATCH = 32
STORED = np.dtype("<f2")
# Models disagree on how alike unrelated texts are (a cosine of 0 to 0.75), so each is shown these.
UNRELATED = (
    "When does the ferry leave for the island?",
    "Whisk the eggs and add a pinch of salt.",
    "The compiler reports a type error.",
    "Who painted this portrait?",
    "Interest rates rose again last spring.",
    "My knee hurts after a long run.",
    "How do bees find their way home?",
    "The treaty was signed in 1648.",
)
TRANSLATION = ("The children are playing football in the garden.", "孩子们在花园里踢足球。")
LAST_LATIN = "\u024f"


class VectorCache(Protocol):
    """Vectors by a hash of the model's name and the text."""

    async def load(self, keys: Sequence[str]) -> dict[str, bytes]: ...

    async def save(self, vectors: Mapping[str, bytes]) -> None: ...


class Model(Protocol):
    """An embedding model."""

    def query_embed(self, query: str) -> Iterable[NDArray[Any]]: ...

    def passage_embed(self, texts: Iterable[str], *, batch_size: int) -> Iterable[NDArray[Any]]: ...

    def token_embed(self, text: str) -> NDArray[Any]:
        """A row for each token, as the model understands it in this text."""


class Embedder:
    """Turns text into unit vectors. Its plain methods block, so call them off the event loop."""

    def __init__(self, name: str, model: Model) -> None:
        self._name = name
        self._model = model
        self._known: dict[str, bytes] = {}
        self._query = functools.lru_cache(maxsize=4096)(functools.partial(_embed_query, model))
        self._tokens = functools.lru_cache(maxsize=512)(functools.partial(_embed_tokens, model))
        probes = np.array([self._query(text) for text in UNRELATED])
        self._floor = float((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean())
        self._multilingual = bool(self.closeness(*map(self._query, TRANSLATION)) > 0.5)

    def query(self, text: str) -> Floats:
        """The vector of something said in a conversation, which is kept in memory only."""
        return self._query(text[:QUERY_CHARACTERS]) * self.reads(text)

    def tokens(self, text: str) -> Floats:
        """A unit vector for each token of a short text."""
        return self._tokens(text[:QUERY_CHARACTERS]).astype(np.float32)

    def reads(self, text: str) -> bool:
        """An English model finds all text in another script alike, so such text gets no vector."""
        if self._multilingual or text.isascii():
            return True
        letters = [character for character in text[:QUERY_CHARACTERS] if character.isalpha()]
        return sum(letter > LAST_LATIN for letter in letters) <= len(letters) / 3

    def closeness(self, vectors: Floats, others: Floats) -> Floats:
        """Cosines of each vector with each other one, scaled so that unrelated texts give 0."""
        return np.maximum((vectors @ others.T - self._floor) / (1 - self._floor), 0)

    def vectors(self, texts: Sequence[str], least: float = 1) -> Floats | None:
        """A row for each text, or None until `fill` has seen this share. The rest are zeros."""
        rows = [self._known.get(self._key(text), b"") for text in texts]
        if not any(rows) or sum(map(bool, rows)) < least * len(rows):
            return None
        blank = bytes(max(map(len, rows)))
        rows = [row or blank for row in rows]
        return np.frombuffer(b"".join(rows), STORED).reshape(len(rows), -1).astype(np.float32)

    def keeping(self, texts: Iterable[str]) -> "Embedder":
        """The same model, without the vectors of text that has left the desk."""
        kept = copy.copy(self)
        kept._known = {key: self._known[key] for key in map(self._key, texts) if key in self._known}
        return kept

    async def fill(
        self, texts: Sequence[str], cache: VectorCache, unsaved: Container[str] = ()
    ) -> AsyncIterator[int]:
        """Fetch or compute each text's vector, yielding how many of the texts are done."""
        by_key = await asyncio.to_thread(lambda: {self._key(text): text for text in texts})
        for keys in _batches(self._missing(by_key), LOAD_BATCH):
            self._known.update(await cache.load(keys))
        missing = self._missing(by_key)
        # Replicas that start together take different batches, and find each other's in the cache.
        random.shuffle(missing)
        done = len(texts) - len(missing)
        yield done
        for keys in _batches(missing, COMPUTE_BATCH):
            self._known.update(await cache.load(keys))
            if wanted := {key: by_key[key] for key in self._missing(keys)}:
                computed = await asyncio.to_thread(self._compute, wanted)
                await cache.save({k: v for k, v in computed.items() if wanted[k] not in unsaved})
                self._known.update(computed)
            done += len(keys)
            yield done

    def _key(self, text: str) -> str:
        return hashlib.sha256(_utf8(f"{self._name}\0{text}")).hexdigest()

    def _missing(self, keys: Iterable[str]) -> list[str]:
        return [key for key in keys if key not in self._known]

    def _compute(self, texts: Mapping[str, str]) -> dict[str, bytes]:
        # One at a time: an 8-bit model's result depends on the rest of its batch.
        vectors = self._model.passage_embed(
            [_utf8(t).decode() for t in texts.values()], batch_size=1
        )
        return {
            key: (_unit(vector) * self.reads(text)).astype(STORED).tobytes()
            for (key, text), vector in zip(texts.items(), vectors, strict=True)
        }


def _embed_query(model: Model, text: str) -> Floats:
    (vector,) = model.query_embed(_utf8(text).decode())
    return _unit(vector)


def _embed_tokens(model: Model, text: str) -> NDArray[np.float16]:
    return np.array(list(map(_unit, model.token_embed(_utf8(text).decode()))), np.float16)


def _unit(vector: NDArray[np.generic]) -> Floats:
    floats = vector.astype(np.float32)
    return floats / (float(np.linalg.norm(floats)) or 1.0)


def _utf8(text: str) -> bytes:
    """JSON can carry half of a surrogate pair, which neither a hash nor the tokenizer accepts."""
    return text.encode(errors="replace")


def _batches(keys: Sequence[str], size: int) -> list[Sequence[str]]:
    return [keys[start : start + size] for start in range(0, len(keys), size)]
