"""Slack's text format: how typed text is encoded, and whom a post calls on."""

import html
import re
from collections.abc import Iterator

_TYPED = re.compile(
    r"""(?P<token><(?:[@#][A-Z0-9]+|!here|!channel|!everyone|!subteam\^\w+)(?:\|[^<>]*)?>)
      | (?P<url>\bhttps?://[^\s<>|]*[^\s<>|.,;:!?)'"`*])
      | (?<![\w.+-])(?P<email>[\w.+-]+@[\w-]+(?:\.[\w-]+)+)
      | [&<>]""",
    re.VERBOSE,
)
_TOKEN = re.compile(r"<(?:@|!subteam\^|!(?=here|channel|everyone))(\w+)(?:\|[^<>]*)?>")
_BARE = re.compile(r"(?<![\w<|])@(here|channel|everyone)\b")
BROADCASTS = frozenset({"here", "channel", "everyone"})


def encode(typed: str) -> str:
    """Escape and link what a person typed. Mention tokens stand for autocomplete and stay."""
    return _TYPED.sub(_encode_match, typed)


def _encode_match(match: re.Match[str]) -> str:
    escaped = html.escape(match[0], quote=False)
    match match.lastgroup:
        case "token":
            return match[0]
        case "url":
            return f"<{escaped}>"
        case "email":
            return f"<mailto:{escaped}|{escaped}>"
    return escaped


def unescape(text: str) -> str:
    """Slack decodes these three entities and no others."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def mentions(text: str, *, bare: bool) -> Iterator[str]:
    """User ids, group ids and broadcast words; `bare` where Slack also parses a plain @here."""
    yield from _TOKEN.findall(text)
    if bare:
        yield from _BARE.findall(text)
