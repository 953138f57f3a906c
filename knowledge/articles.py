"""What a document becomes once it has been read."""

import datetime
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Folder:
    """A folder of documents, with the address under which it is published, if any."""

    path: Path
    url: str | None = None
    audience: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Article:
    path: str  # relative to its folder, with forward slashes
    title: str
    version: str  # a hash of the content
    url: str | None = None
    date: datetime.date | None = None
    audience: frozenset[str] = frozenset()  # ids of people, groups or channels; empty for all

    def is_open_to(self, readers: frozenset[str]) -> bool:
        return not self.audience or not self.audience.isdisjoint(readers)


@dataclass(frozen=True, slots=True)
class Passage:
    article: Article
    headings: tuple[str, ...]  # outermost first, without the article's title
    text: str  # Markdown


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file that could not be used, and why."""

    path: Path
    cause: str
