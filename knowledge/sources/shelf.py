"""Reading folders of documents into passages, and again only where they changed."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from knowledge.articles import Article, Folder, Passage, Skipped
from knowledge.formats import frontmatter, markup, readers, typed
from knowledge.formats.documents import Document, Unusable
from knowledge.sources import files, links, passages

_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f\xad\ufeff]")

_Addresses = Mapping[str, str | None]  # by a file's location


class _File(NamedTuple):
    folder: Folder
    name: str
    stamp: files.Stamp

    @property
    def path(self) -> Path:
        return self.folder.path / self.name


class _Content(NamedTuple):
    version: str
    documents: Sequence[Document]


class _Reading(NamedTuple):
    content: _Content
    result: tuple[Passage, ...] | Skipped
    linked: _Addresses  # as they stood when its links were resolved


@dataclass(frozen=True)
class Shelf:
    passages: tuple[Passage, ...]  # those of one article together, in page order
    skipped: tuple[Skipped, ...]
    readings: Mapping[_File | Skipped, _Reading | Skipped] = field(
        default_factory=dict, repr=False, compare=False
    )

    @property
    def paths(self) -> set[Path]:
        """Of every file that was found."""
        return {file.path for file in self.readings}


def read(
    folders: Sequence[Folder],
    previous: Shelf | None = None,
    admits: Callable[[Path], bool] | None = None,
) -> Shelf:
    """Blocks. Returns `previous` itself when no file has changed; never raises for a bad one.

    `admits` can leave files out, by their paths.
    """
    found = dict.fromkeys(file for file in _find(folders) if not admits or admits(file.path))
    known = previous.readings if previous else {}
    if previous and found.keys() == known.keys():
        return previous
    contents = {file: _content(file, known.get(file)) for file in found}
    published = _addresses(contents)
    readings: dict[_File | Skipped, _Reading | Skipped] = {}
    for file, content in contents.items():
        earlier = known.get(file)
        if isinstance(content, Skipped):
            readings[file] = content
        elif isinstance(earlier, _Reading) and _still_holds(earlier.linked, published):
            readings[file] = earlier
        elif isinstance(file, _File):
            readings[file] = _reading(file, content, published)
    results = [r if isinstance(r, Skipped) else r.result for r in readings.values()]
    return Shelf(
        passages=tuple(p for r in results if not isinstance(r, Skipped) for p in r),
        skipped=tuple(dict.fromkeys(r for r in results if isinstance(r, Skipped))),
        readings=readings,
    )


def _find(folders: Sequence[Folder]) -> Iterator[_File | Skipped]:
    for folder in folders:
        beside = [other.path for other in folders if other.team == folder.team]
        for found in files.walk(folder.path, beside):
            yield found if isinstance(found, Skipped) else _File(folder, *found)


def _content(file: _File | Skipped, earlier: _Reading | Skipped | None) -> _Content | Skipped:
    if isinstance(file, Skipped):
        return file
    if earlier:
        return earlier if isinstance(earlier, Skipped) else earlier.content
    path = file.path
    try:
        if not path.is_file():
            raise Unusable("it is not a regular file")
        if re.search("[\ud800-\udfff]", file.name):
            raise Unusable("its name is not valid UTF-8: rename it")
        reader = readers.reader_for(path.suffix.lower(), path.stat().st_size)
        data = path.read_bytes()
        return _Content(hashlib.sha256(data).hexdigest()[:16], reader(data) if data else [])
    except Exception as error:  # converters fail in their own ways, and the rest must still serve
        return _skipped(file, error)


def _skipped(file: _File, error: Exception) -> Skipped:
    path = file.path
    if isinstance(error, Unusable):
        return Skipped(path, str(error))
    if isinstance(error, OSError):
        return Skipped(path, f"it cannot be read ({error.strerror or error})")
    return Skipped(path, f"it is damaged, or not a {path.suffix} file ({type(error).__name__})")


def _addresses(contents: Mapping[_File | Skipped, _Content | Skipped]) -> _Addresses:
    published: dict[str, str | None] = {}
    for file, content in contents.items():
        if isinstance(file, _File) and isinstance(content, _Content):
            pages = (document for document in content.documents if not document.is_row)
            place = links.location(file.folder, file.name)
            with contextlib.suppress(ValueError):  # reading the file itself will name the cause
                published[place] = published.get(place) or _url(file, next(pages, Document("")))
    return published


def _still_holds(linked: _Addresses, published: _Addresses) -> bool:
    return all(published.get(place) == url for place, url in linked.items())


def _reading(file: _File, content: _Content, published: _Addresses) -> _Reading:
    linked: dict[str, str | None] = {}
    found: list[Passage] = []
    try:
        for document in content.documents:
            resolve = links.Links(file.folder, file.name, _url(file, document), published, linked)
            found += _passages(document, file, content.version, resolve)
        if not found:
            raise Unusable("it has no text")
    except Exception as error:
        return _Reading(content, _skipped(file, error), linked)
    return _Reading(content, tuple(found), linked)


def _passages(
    document: Document, file: _File, version: str, resolve: links.Links
) -> Iterator[Passage]:
    facts, url, name = document.facts, resolve.url, file.name
    audience = _audience(frontmatter.audience(facts), file.folder)
    text = document.text if document.literal else markup.clean(document.text, resolve)
    if not text.strip() and typed.is_web_address(moved := frontmatter.words(facts, "redirect_to")):
        url = markup.address(moved)
        text = f"[{frontmatter.words(facts, 'title') or url}]({url})"
    title = markup.clean(frontmatter.words(facts, "title")).strip()
    text = _CONTROL.sub("", text)
    title, sections = passages.outline(text, _title_of(name) if document.is_row else title)
    date = frontmatter.date(facts, text)
    article = Article(
        name, title or _title_of(name), version, url, date, audience, file.folder.team
    )
    for headings, section in sections:
        for piece in passages.cut(section):
            yield Passage(article, document.headings + headings, piece)


def _audience(own: frozenset[str], folder: Folder) -> frozenset[str]:
    if not own or not folder.audience:
        return own or folder.audience
    if own.isdisjoint(folder.audience):
        raise Unusable("its `audience` names none of the ids in its folder's `audience`")
    return own & folder.audience


def _url(file: _File, document: Document) -> str | None:
    facts = document.facts
    stated = frontmatter.words(facts, "url") or frontmatter.words(facts, "permalink")
    return links.address(file.folder, file.name, stated)


def _title_of(name: str) -> str:
    path = PurePosixPath(name)
    stem = path.parent.name if path.stem.lower() in ("index", "readme") else path.stem
    words = " ".join(re.split(r"[-_\s]+", stem or path.stem)).strip()
    return words[:1].upper() + words[1:]
