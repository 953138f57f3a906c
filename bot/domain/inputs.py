"""What people do, in terms that no platform owns."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.domain.places import Place


@dataclass(frozen=True, slots=True)
class File:
    name: str
    media_type: str
    size: int | None  # if the platform does not say, its download refuses a large one
    url: str


@dataclass(frozen=True, slots=True)
class Incoming:
    """A person's message. Outside direct messages, a top-level one is its own `place.thread`."""

    place: Place
    ref: str
    author: str
    text: str
    files: tuple[File, ...] = ()
    mentions_desk: bool = False
    broadcast: bool = False  # it alerts the whole channel
    to_colleague: bool = False  # it opens by naming someone else
    own_thread: bool = False  # it replies in a thread that its author started

    @property
    def top_level(self) -> bool:
        return self.place.thread in ("", self.ref)


@dataclass(frozen=True, slots=True)
class Revision:
    """An edit of a message or, with no text, its deletion."""

    platform: str
    conversation: str
    ref: str
    text: str | None
    file_urls: tuple[str, ...] = ()  # the files that it still has


@dataclass(frozen=True, slots=True)
class Action:
    """A click or, with `answers`, the form that the click opened."""

    platform: str
    name: str
    value: str
    person: str
    answers: Mapping[str, str] | None = None

    @property
    def id(self) -> int:
        """What it is about, or 0, which no row has. A value may carry more after a colon."""
        number = self.value.partition(":")[0]
        return int(number) if number.isdecimal() and len(number) < 19 else 0

    @property
    def extra(self) -> str:
        return self.value.partition(":")[2]


@dataclass(frozen=True, slots=True)
class Command:
    platform: str
    person: str
    text: str  # mentions are reduced to ids, and links to addresses
