"""The links and email addresses in a text."""

import html
import re
from collections.abc import Callable, Sequence

from markdown_it import MarkdownIt

_markdown = MarkdownIt("commonmark", {"html": False})
_ADDRESS = re.compile(r"(?:\b[a-z][a-z0-9+.-]{0,20}://|\bmailto:|\bwww\.)[^\s<>()\[\]`\"|]+", re.I)
# Chat clients also link a bare `host.example/path`, which can carry data out just as well.
_BARE_ADDRESS = re.compile(
    r"(?<![\w.@/-])(?:[a-z0-9-]+\.)+[a-z]{2,}[/?][^\s<>()\[\]`\"|*]*\w", re.I
)
_EMAIL = re.compile(r"(?<![\w.+-])_*([\w.+-]+@(?:[\w-]+\.)+[^\W\d_]{2,})")
_HOST = re.compile(r"(?<![\w.@-])(?:[a-z0-9-]+\.)+[a-z]{2,}", re.I)


def links(markdown: str) -> set[str]:
    """Every address that a chat client might link, without its scheme."""
    found = [*_ADDRESS.findall(markdown), *_BARE_ADDRESS.findall(markdown)]
    if "]" in markdown or "<" in markdown:
        tokens = (child for block in _markdown.parse(markdown) for child in block.children or ())
        found += [str(t.attrs[key]) for t in tokens for key in ("href", "src") if key in t.attrs]
    return {_canonical(address) for address in found}


def _canonical(address: str) -> str:
    address = _markdown.normalizeLinkText(html.unescape(address)).rstrip(".,;:!?*_'/")
    return re.sub(r"^(https?://|mailto:)", "", address, flags=re.I)


def emails(text: str) -> set[str]:
    return {address.lower() for address in _EMAIL.findall(text.replace("\\", ""))}


def supplied(texts: Sequence[str]) -> set[str]:
    """The links and email addresses that a reply may copy from these texts."""
    hosts = {host.lower() for text in texts for host in _HOST.findall(text)}
    exact = set[str]().union(*map(links, texts))
    # A page may be linked without the part of it that the source points to.
    pages = {address.partition("#")[0].rstrip("/") for address in exact}
    return exact.union(pages, hosts, *map(emails, texts))


def unsourced(reply: str, sources: Callable[[], set[str]]) -> list[str]:
    """The reply's links and email addresses that are not among those that `supplied` gave."""
    written = emails(reply)
    used = written | {link for link in links(reply) if link.lower() not in written}
    return sorted(used - sources()) if used else []
