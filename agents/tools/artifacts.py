"""Long outputs, which are immutable and are passed by id."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

Loader = Callable[[str], Awaitable[str | None]]  # from an id to the text, if this session has it


@dataclass(frozen=True, slots=True)
class Artifact:
    id: str  # a hash of the text
    name: str
    text: str

    @classmethod
    def of(cls, name: str, text: str) -> "Artifact":
        return cls(hashlib.blake2b(text.encode(), digest_size=12).hexdigest(), name, text)


async def none(id: str) -> None:
    """The loader of a caller that has no artifacts."""
