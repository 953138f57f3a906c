"""Finding and loading the embedding model that a desk names."""

import hashlib
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import threadpoolctl
from numpy.typing import NDArray

from knowledge.search.embedding import Embedder

# In order of preference. The 8-bit file is a quarter of the size and over twice as fast.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
HUB_SECONDS = 10

_loading = threading.Lock()  # fastembed has one list of models for the whole process


class ModelUnavailable(Exception):
    """The embedding model could not be downloaded or loaded."""


@dataclass(frozen=True)
class _Onnx:
    """A model as fastembed runs it."""

    embedding: Any

    def query_embed(self, query: str) -> Iterable[NDArray[Any]]:
        return list(self.embedding.query_embed(query))

    def passage_embed(self, texts: Iterable[str], *, batch_size: int) -> Iterable[NDArray[Any]]:
        return list(self.embedding.passage_embed(texts, batch_size=batch_size))

    def token_embed(self, text: str) -> NDArray[Any]:
        """Without the marks at each end. A model that pools in its own graph gives one row."""
        rows = np.atleast_2d(self.embedding.model.onnx_embed([text]).model_output[0])
        return rows[1:-1] if len(rows) > 2 else rows


def load(name: str, base: Path) -> Embedder:
    """Load a folder (relative to `base`), one of fastembed's models or a Hugging Face ONNX repo."""
    # The products are small. More threads would only spin, on cores that the desk needs.
    threadpoolctl.threadpool_limits(1, "blas")
    try:
        with _loading:
            return _load(name, base / Path(name).expanduser())
    except Exception as error:  # the hub, the tokenizer and the runtime share no narrower class
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelUnavailable(f"the model {name} could not be loaded: {cause}") from error


def _load(name: str, folder: Path) -> Embedder:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    known = {model["model"].lower() for model in TextEmbedding.list_supported_models()}
    if not folder.is_dir():
        if name.lower() in known:
            downloads = platformdirs.user_cache_path("deskhand") / "models"
            return Embedder(name, _Onnx(TextEmbedding(name, cache_dir=str(downloads), threads=1)))
        if name.startswith((".", "/", "~")):
            raise FileNotFoundError(f"there is no folder {folder}")
        folder = _download(name)
    file = next((file for file in WEIGHTS if (folder / file).is_file()), None)
    if file is None:
        raise FileNotFoundError(f"it has none of {', '.join(WEIGHTS)}")
    # fastembed wants every model registered, but for one on disk it needs only the file's name.
    if file not in known:
        TextEmbedding.add_custom_model(file, PoolingType.MEAN, True, ModelSource(hf=name), 0, file)
    model = _Onnx(TextEmbedding(file, threads=1, specific_model_path=str(folder)))
    # New weights under an old name must not be given the old vectors.
    with (folder / file).open("rb") as weights:
        return Embedder(hashlib.file_digest(weights, "sha256").hexdigest(), model)


def _download(repo: str) -> Path:
    """The repo's folder in the Hugging Face cache. Once it is there, the network is not used."""
    import huggingface_hub as hub

    for file in WEIGHTS:
        if isinstance(path := hub.try_to_load_from_cache(repo, file), str):
            return Path(path.removesuffix(file))
    offered = {file.rfilename for file in hub.model_info(repo, timeout=HUB_SECONDS).siblings or ()}
    folder = hub.snapshot_download(repo, allow_patterns=["config.json", "*token*.json"])
    # The weights come last, so that finding them in the cache means that the rest is there.
    if best := next((file for file in WEIGHTS if file in offered), None):
        hub.hf_hub_download(repo, best)
    return Path(folder)
