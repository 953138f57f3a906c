"""What a document becomes once it has been read."""

import datetime
import hashlib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Folder:
    """A folder of documents, with the address under which it is published, if any."""

    path: Path
    url: str | None = None
    audience: frozenset[str] = frozenset()
    team: str = ""  # whose documents they are


@dataclass(frozen=True, slots=True)
class Article:
    path: str  # relative to its folder, with forward slashes
    title: str
    version: str  # a hash of the content
    url: str | None = None
    date: datetime.date | None = None
    audience: frozenset[str] = frozenset()  # ids of people, groups or channels; empty for all
    team: str = ""

    def is_open_to(self, readers: frozenset[str]) -> bool:
        return not self.audience or not self.audience.isdisjoint(readers)


@dataclass(frozen=True, slots=True)
class Passage:
    article: Article
    headings: tuple[str, ...]  # outermost first, without the article's title
    text: str  # Markdown

    @property
    def key(self) -> str:
        """The same for as long as it says the same, whatever else in its article changes."""
        said = "\0".join((self.article.title, *self.headings, self.text))
        return hashlib.blake2b(said.encode(errors="replace"), digest_size=8).hexdigest()


@dataclass(frozen=True, slots=True)
class Scope:
    """The articles that a search may return."""

    teams: frozenset[str]
    readers: frozenset[str]
    favoured: str | None = None  # the team whose articles win a close call

    def holds(self, article: Article) -> bool:
        return article.team in self.teams and article.is_open_to(self.readers)


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file that could not be used, and why."""

    path: Path
    cause: str
