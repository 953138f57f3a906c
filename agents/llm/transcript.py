"""What was said, as agents and search see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Given:
    """The passages that an agent was given for one message, by their keys."""

    batches: Sequence[Sequence[str]] = ()  # the desk's own search, then each look-up
    afresh: bool = False  # those given for earlier messages were dropped


@dataclass(frozen=True, slots=True)
class Said:
    role: Literal["user", "assistant"]
    text: str
    given: Given | None = None


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    media_type: str
    data: bytes
