"""The embedding model, and the vectors that it has computed."""

import asyncio
import functools
import hashlib
import random
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
import platformdirs
from numpy.typing import NDArray

if TYPE_CHECKING:
    from fastembed import TextEmbedding

Floats = NDArray[np.float32]

# In order of preference. The 8-bit file is a quarter of the size and over twice as fast.
MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
QUERY_CHARACTERS = 600
LOAD_BATCH = 2_000
COMPUTE_BATCH = 32
STORED = np.dtype("<f2")


class VectorCache(Protocol):
    """Vectors by a hash of the model's name and the text."""

    async def load(self, keys: Sequence[str]) -> dict[str, bytes]: ...

    async def save(self, vectors: Mapping[str, bytes]) -> None: ...


class ModelUnavailableError(Exception):
    """The embedding model could not be downloaded or loaded."""


class Embedder:
    """Turns text into unit vectors. Its plain methods block, so call them off the event loop."""

    def __init__(self, name: str, model: "TextEmbedding") -> None:
        self.name = name
        self._model = model
        self._known: dict[str, bytes] = {}
        self._query = functools.lru_cache(maxsize=4096)(self._embed_query)

    def query(self, text: str) -> Floats:
        """The vector of something said in a conversation, which is kept in memory only."""
        return self._query(text[:QUERY_CHARACTERS])

    def vectors(self, texts: Sequence[str]) -> Floats | None:
        """A row for each text, or None until `fill` has seen them all."""
        rows = [self._known.get(self._key(text), b"") for text in texts]
        if not rows or not all(rows):
            return None
        return np.frombuffer(b"".join(rows), STORED).reshape(len(rows), -1).astype(np.float32)

    def keeping(self, texts: Iterable[str]) -> "Embedder":
        """The same model, without the vectors of text that has left the desk."""
        kept = Embedder(self.name, self._model)
        kept._known = {key: self._known[key] for key in map(self._key, texts) if key in self._known}
        return kept

    async def fill(self, texts: Sequence[str], cache: VectorCache) -> AsyncIterator[int]:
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
                await cache.save(computed)
                self._known.update(computed)
            done += len(keys)
            yield done

    def _key(self, text: str) -> str:
        return hashlib.sha256(_utf8(f"{self.name}\0{text}")).hexdigest()

    def _missing(self, keys: Iterable[str]) -> list[str]:
        return [key for key in keys if key not in self._known]

    def _compute(self, texts: Mapping[str, str]) -> dict[str, bytes]:
        # One at a time: an 8-bit model's result depends on the rest of its batch.
        vectors = self._model.passage_embed(
            [_utf8(t).decode() for t in texts.values()], batch_size=1
        )
        return {
            key: unit(vector).astype(STORED).tobytes()
            for key, vector in zip(texts, vectors, strict=True)
        }

    def _embed_query(self, text: str) -> Floats:
        (vector,) = self._model.query_embed(_utf8(text).decode())
        return unit(vector)


def unit(vector: NDArray[np.generic]) -> Floats:
    floats = vector.astype(np.float32)
    return floats / (float(np.linalg.norm(floats)) or 1.0)


def load(name: str, base: Path) -> Embedder:
    """Load a folder (relative to `base`), one of fastembed's models or a Hugging Face ONNX repo."""
    try:
        return Embedder(name, _open(name, base / Path(name).expanduser()))
    except Exception as error:  # the hub, the tokenizer and the runtime share no narrower class
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelUnavailableError(f"the model {name} could not be loaded: {cause}") from error


def _open(name: str, folder: Path) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    known = {model["model"].lower() for model in TextEmbedding.list_supported_models()}
    if not folder.is_dir():
        if name.lower() in known:
            downloads = platformdirs.user_cache_path("deskhand") / "models"
            return TextEmbedding(name, cache_dir=str(downloads), threads=1)
        folder = _download(name)
    file = _model_file(folder)
    if file is None:
        raise FileNotFoundError(f"it has none of {', '.join(MODEL_FILES)}")
    # fastembed wants every model registered, but of a local one it reads only the file's name.
    if file not in known:
        TextEmbedding.add_custom_model(file, PoolingType.MEAN, True, ModelSource(hf=name), 0, file)
    return TextEmbedding(file, threads=1, specific_model_path=str(folder))


def _model_file(folder: Path) -> str | None:
    return next((file for file in MODEL_FILES if (folder / file).is_file()), None)


def _download(repo: str) -> Path:
    import huggingface_hub as hub

    for file in MODEL_FILES:
        if isinstance(path := hub.try_to_load_from_cache(repo, file), str):
            return Path(path.removesuffix(file))
    offered = hub.list_repo_files(repo)
    weights = [file for file in MODEL_FILES if file in offered][:1]
    # The weights come last, so that finding them in the cache means that the rest is there.
    folder = hub.snapshot_download(repo, allow_patterns=["config.json", "*token*.json"])
    for file in weights:
        hub.hf_hub_download(repo, file)
    return Path(folder)


def _utf8(text: str) -> bytes:
    """JSON can carry half of a surrogate pair, which neither a hash nor the tokenizer accepts."""
    return text.encode(errors="replace")


def _batches(keys: Sequence[str], size: int) -> list[Sequence[str]]:
    return [keys[start : start + size] for start in range(0, len(keys), size)]
