"""Where an article is published, and where the links inside it lead."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import quote, unquote, urljoin, urlsplit

from knowledge.articles import Folder
from knowledge.formats import markup, typed

_MARKDOWN = (".md", ".markdown")
_PAGES = (*_MARKDOWN, ".txt", ".html", ".htm")
_FOLDER_PAGE = re.compile(r"(^|/)(_?index|readme)$", re.IGNORECASE)


def address(folder: Folder, name: str, stated: str = "") -> str | None:
    """The address of a file in the folder. `stated` is what the file gives as its own."""
    if typed.is_web_address(stated):
        return markup.address(stated)
    if not folder.url:
        return None
    path = PurePosixPath(name)
    template = folder.url if "{" in folder.url else folder.url.rstrip("/") + "/{path}"
    if path.suffix.lower() not in _PAGES:  # a site makes pages of text, and copies the rest
        template = re.sub(r"\{page\}/$", "{path}", template)
    page = _FOLDER_PAGE.sub("", str(path.with_suffix("")))
    url = template.replace("{path}", quote(name)).replace("{page}", quote(page))
    url = re.sub(r"(?<!:)//$", "/", url)
    if name.startswith("../"):
        url = urljoin(url, urlsplit(url).path) if "?" not in url else url
    own = urljoin(url, stated)
    return markup.address(own if typed.is_web_address(own) else url)


def location(folder: Folder, name: str) -> str:
    """A file's identity across folders."""
    return os.path.normpath(folder.path / name)


@dataclass
class Links:
    """Resolves the links of one article, and remembers which other files that depended on."""

    folder: Folder
    name: str
    url: str | None  # the article's own
    published: Mapping[str, str | None]  # every document's address, by its location
    consulted: dict[str, str | None] = field(default_factory=dict)

    def __call__(self, target: str) -> str:
        """An address for the target, or something that is none if it has no address."""
        parts = urlsplit(target)
        path = PurePosixPath(unquote(parts.path).replace("\\", "/"))
        if parts.scheme or parts.netloc or not path.suffix or parts.path.endswith("/"):
            return urljoin(self.url or "", target)  # it was written for the published site
        start = "." if path.is_absolute() else PurePosixPath(self.name).parent
        name = PurePosixPath(os.path.normpath(f"{start}/{path}")).as_posix()
        place = location(self.folder, name)
        url = self.consulted[place] = self.published.get(place)
        is_source = path.suffix.lower() in _MARKDOWN
        if not url and (is_source or not (path.is_absolute() or path.suffix.lower() in _PAGES)):
            url = address(self.folder, name)
        if url:
            return f"{url}#{parts.fragment}" if parts.fragment else url
        return "" if is_source else urljoin(self.url or "", target)
