"""What people do, in terms that no platform owns."""

from dataclasses import dataclass, fields

from agents.text import clean
from bot.domain.places import Place


@dataclass(frozen=True, slots=True)
class Input:
    """Whatever a platform hands over is cleaned here, so nothing further in needs to."""

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, clean(getattr(self, field.name)))


@dataclass(frozen=True, slots=True)
class File(Input):
    name: str
    media_type: str
    size: int | None  # if the platform does not say, its download refuses a large one
    url: str


@dataclass(frozen=True, slots=True)
class Incoming(Input):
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
class Revision(Input):
    """An edit of a message or, with no text, its deletion."""

    platform: str
    conversation: str
    ref: str
    text: str | None
    file_urls: tuple[str, ...] = ()  # the files that it still has


@dataclass(frozen=True, slots=True)
class SlashCommand(Input):
    platform: str
    person: str
    text: str  # mentions are reduced to ids, and links to addresses
