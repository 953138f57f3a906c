"""Reading folders of documents into passages, and again only where they changed."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urljoin

from knowledge.articles import Article, Folder, Passage, Skipped
from knowledge.formats import frontmatter, markup, readers, typed
from knowledge.formats.documents import Document, Unusable
from knowledge.sources import files, passages

_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f\xad\ufeff]")

_File = tuple[Folder, str, files.Stamp]
_Reading = tuple[Passage, ...] | Skipped


@dataclass(frozen=True)
class Shelf:
    passages: tuple[Passage, ...]
    skipped: tuple[Skipped, ...]
    readings: Mapping[_File | Skipped, _Reading] = field(
        default_factory=dict, repr=False, compare=False
    )


def read(folders: Sequence[Folder], previous: Shelf | None = None) -> Shelf:
    """Blocks. Returns `previous` itself when no file has changed; never raises for a bad one."""
    found = dict.fromkeys(_find(folders))
    known = previous.readings if previous else {}
    if previous and found.keys() == known.keys():
        return previous
    readings = {file: known.get(file) or _read(file) for file in found}
    return Shelf(
        passages=tuple(p for r in readings.values() if not isinstance(r, Skipped) for p in r),
        skipped=tuple(r for r in readings.values() if isinstance(r, Skipped)),
        readings=readings,
    )


def _find(folders: Sequence[Folder]) -> Iterator[_File | Skipped]:
    for folder in folders:
        for found in files.walk(folder.path, [other.path for other in folders]):
            yield found if isinstance(found, Skipped) else (folder, *found)


def _read(file: _File | Skipped) -> _Reading:
    if isinstance(file, Skipped):
        return file
    folder, name, _ = file
    path = folder.path / name
    try:
        return _read_file(folder, name, path)
    except Unusable as error:
        return Skipped(path, str(error))
    except OSError as error:
        return Skipped(path, f"it cannot be read ({error.strerror or error})")
    except Exception as error:  # converters fail in their own ways, and the rest must still serve
        return Skipped(path, f"it is damaged, or not a {path.suffix} file ({type(error).__name__})")


def _read_file(folder: Folder, name: str, path: Path) -> tuple[Passage, ...]:
    if not path.is_file():
        raise Unusable("it is not a regular file")
    if re.search("[\ud800-\udfff]", name):
        raise Unusable("its name is not valid UTF-8: rename it")
    reader = readers.reader_for(path.suffix.lower(), path.stat().st_size)
    data = path.read_bytes()
    version = hashlib.sha256(data).hexdigest()[:16]
    documents = reader(data) if data else []
    found = tuple(p for document in documents for p in _passages(document, folder, name, version))
    if not found:
        raise Unusable("it has no text")
    return found


def _passages(document: Document, folder: Folder, name: str, version: str) -> Iterator[Passage]:
    facts = document.facts
    audience = _audience(frontmatter.audience(facts), folder)
    url = _url(
        frontmatter.words(facts, "url") or frontmatter.words(facts, "permalink"), folder, name
    )
    text = document.text if document.literal else markup.clean(document.text, url)
    if not text.strip() and typed.is_web_address(moved := frontmatter.words(facts, "redirect_to")):
        url = markup.address(moved)
        text = f"[{frontmatter.words(facts, 'title') or url}]({url})"
    title = markup.clean(frontmatter.words(facts, "title"), None).strip()
    text = _CONTROL.sub("", text)
    title, sections = passages.outline(text, _title_of(name) if document.is_row else title)
    article = Article(
        name, title or _title_of(name), version, url, frontmatter.date(facts, text), audience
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


def _url(stated: str, folder: Folder, name: str) -> str | None:
    if typed.is_web_address(stated):
        return markup.address(stated)
    if not folder.url:
        return None
    stem = str(PurePosixPath(name).with_suffix(""))
    template = folder.url if "{" in folder.url else folder.url.rstrip("/") + "/{path}"
    page = re.sub(r"(^|/)_?index$", "", stem)
    url = template.replace("{path}", quote(name)).replace("{page}", quote(page))
    url = re.sub(r"(?<!:)//$", "/", url)
    own = urljoin(url, stated)
    return markup.address(own if typed.is_web_address(own) else url)


def _title_of(name: str) -> str:
    path = PurePosixPath(name)
    stem = path.parent.name if path.stem.lower() in ("index", "readme") else path.stem
    words = " ".join(re.split(r"[-_\s]+", stem or path.stem)).strip()
    return words[:1].upper() + words[1:]
