"""What the desk needs from a chat platform."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from bot.domain.inputs import File, Input
from bot.domain.places import Place
from bot.views.content import Content


class PlatformError(Exception):
    """A call failed in a way that may pass. If it was a post, it may have got through."""


class Throttled(PlatformError):
    """A rate limit refused the call, which did nothing."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"throttled for {seconds} s")
        self.seconds = seconds


class Undeliverable(PlatformError):
    """The call will not work until someone changes something. The argument is a short code."""


@dataclass(frozen=True, slots=True)
class Person(Input):
    id: str
    name: str
    guest: bool = False
    locale: str | None = None
    avatar: str | None = None
    profile: Mapping[str, str] = field(default_factory=dict)


class Directory(Protocol):
    async def person(self, person: str) -> Person: ...

    async def expand(self, person_or_group: str) -> frozenset[str]:
        """The people that an id from the desk folder stands for."""

    async def private_members(self, channel: str) -> frozenset[str]:
        """The members of a private channel. A channel that anyone can join has none."""

    async def has_guests(self, channel: str) -> bool: ...

    async def direct(self, person: str) -> Place: ...


class Platform(Protocol):
    @property
    def directory(self) -> Directory: ...

    def owns(self, id: str) -> bool:
        """Whether an id from the desk folder has this platform's form."""

    async def send(self, post: str, place: Place, content: Content, only_for: str | None) -> str:
        """Post once, with no retry, marked so that `find` can find it. Returns its ref."""

    async def find(self, post: str, place: Place, since: datetime.datetime) -> list[str]:
        """The refs of every copy of a post, oldest first."""

    async def replace(self, post: str, place: Place, ref: str, content: Content | None) -> None:
        """Edit a post or, with no content, delete it."""

    def limit(self, place: Place, *, edit: bool) -> tuple[str, float]:
        """The rate limit that such a post counts against, and the seconds between posts in it."""

    async def indicate(self, place: Place, ref: str, *, working: bool) -> None: ...

    async def download(self, file: File) -> bytes: ...

    def locate(self, link: str) -> Place | None:
        """The thread that a link copied from the chat app points to."""
