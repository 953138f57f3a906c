"""Taking personal details out of text that is to be read beyond its conversation."""

import re
from collections.abc import Iterable

from bot.domain import secrets

NAME, EMAIL, PHONE = "[name]", "[email]", "[phone]"

MENTION = re.compile(r"(?<![\w/.])@([\w:-]+(?:\.\w+)*)")
_EMAIL = re.compile(r"(?<![\w.+'-])([\w.+'-]+)@[\w-]+(?:\.[\w-]+)+")
# An address that begins with one of these belongs to a team, and is often the answer itself.
_SHARED = re.compile(
    r"(?:(?:it|hr|help|desk|service|support|people|payroll|benefits|finance|expenses|invoices"
    r"|accounts|billing|security|legal|facilities|office|travel|info|team)[._-]?){1,3}",
    re.I,
)
_NUMBER = re.compile(r"(?<![\w/.,$€£-])\+?\(?\d(?:[ .()-]{0,2}\d){6,}+(?![\w/])")
_DATE_OR_ADDRESS = re.compile(
    r"\d{4}-\d\d-\d\d(?: \d\d?)?|\d\d?[.-]\d\d?[.-]\d{4}|20\d\d-20\d\d|\d{1,3}(?:\.\d{1,3}){3}"
)


def scrub(text: str, people: Iterable[str] = ()) -> str:
    """`people` are the names and ids of those known to have taken part."""
    text = secrets.mask(text)
    text = _EMAIL.sub(lambda found: found[0] if _SHARED.fullmatch(found[1]) else EMAIL, text)
    text = MENTION.sub(NAME, text)
    text = _NUMBER.sub(lambda n: n[0] if _DATE_OR_ADDRESS.fullmatch(n[0]) else PHONE, text)
    if spellings := sorted({s for name in people for s in _spellings(name)}, key=len, reverse=True):
        text = re.sub(rf"(?<![\w\[])(?:{'|'.join(spellings)})(?!\w)", NAME, text)
    return text


def _spellings(name: str) -> list[str]:
    """A first name is found in any case. A surname, often a plain word too, only as written."""
    parts = [part for part in re.findall(r"\w[\w'’-]*", name) if len(part) > 1]
    anyhow = [re.escape(spelling) for spelling in (name.strip(), *parts[:1]) if spelling]
    return [*(f"(?i:{spelling})" for spelling in anyhow), *map(re.escape, parts[1:])]
