"""A passage as short stretches, each of which can be shown alone."""

import re

from knowledge.search import keywords

CHARACTERS = 450  # as shown, so without the addresses of links

_BREAK = re.compile(
    r"(?<=[^\d\s][.!?])(?=\s)|(?<=[。！？])|(?=\n\s*\n|\n\s*(?:[-*+]|\|(?![ :]*-)|\d+[.)]))"
)
_TABLE_HEADER = re.compile(r"^\|.*\n\|[ :|-]+$", re.MULTILINE)
_LINK_OR_CODE = re.compile(r"\[[^\[\]]*\]\([^()\s]*\)|```.*?```", re.DOTALL)


def cut(text: str) -> list[str]:
    """Whole sentences, items and rows. No link or block of code is cut."""
    unbroken = [found.span() for found in _LINK_OR_CODE.finditer(text)]
    breaks = [
        at
        for at in (found.start() for found in _BREAK.finditer(text))
        if not any(start < at < end for start, end in unbroken)
    ]
    stretches, start, end = [], 0, 0
    for at in (*breaks, len(text)):
        if text[start:end].strip() and len(keywords.prose(text[start:at])) > CHARACTERS:
            stretches.append(text[start:end])
            start = end
        end = at
    return [stretch.strip() for stretch in (*stretches, text[start:]) if stretch.strip()]


def shown(excerpt: str, text: str) -> str:
    """The excerpt as Markdown that stands alone: rows get their table's header."""
    before, _, after = text.partition(excerpt)
    headers = _TABLE_HEADER.findall(before) if excerpt.startswith("|") else []
    if headers and not _TABLE_HEADER.match(excerpt):
        return f"{headers[-1]}\n{excerpt}"
    is_running_on = after.strip() and not excerpt.endswith(("|", "```"))
    return f"{excerpt} …" if is_running_on else excerpt
