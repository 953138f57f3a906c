"""Text as it enters the desk, from a person, a model, a tool or a remote agent."""

from enum import Enum
from typing import Any, TypeVar

T = TypeVar("T")


def clean(value: T) -> T:
    """Without NUL and halves of surrogate pairs, which JSON can carry and Postgres cannot.

    Lists and dicts are cleaned all the way down, and anything else is left as it is.
    """
    cleaned: Any = value
    if isinstance(value, str) and not isinstance(value, Enum):
        cleaned = value.replace("\0", "").encode(errors="replace").decode()
    elif isinstance(value, list):
        cleaned = [clean(item) for item in value]
    elif isinstance(value, dict):
        cleaned = {clean(key): clean(item) for key, item in value.items()}
    result: T = cleaned
    return result
