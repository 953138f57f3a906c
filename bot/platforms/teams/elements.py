"""Adaptive Card elements whose text stays text.

A text run has no Markdown, so nearly everything is one. Only a mention needs a text block.
"""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

Element = dict[str, Any]

# A zero-width space leaves the text as it looks, and stops it being a date template or a mention.
_LIVE = re.compile(r"\{(?=\{\s*(?:DATE|TIME))|<(?=/?at\b)", re.I)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>~&|]|^ *(?:[-+#=]|\d+[.)])")


def defuse(text: str) -> str:
    return _LIVE.sub("\\g<0>\u200b", text)


def escape(text: str) -> str:
    """For a text block: one line of Markdown that shows as it is written."""
    return _MARKDOWN.sub(lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", defuse(text))


def address(url: str) -> str | None:
    if url.lower().startswith(("https://", "http://", "mailto:")):
        return quote(url, safe="%/:?#@!$&'+,;=")
    return None


def run(text: str, url: str | None = None, **style: Any) -> Element:
    element = {"type": "TextRun", "text": defuse(text), **style}
    if url and (target := address(url)):
        element |= {"color": "Accent", "selectAction": {"type": "Action.OpenUrl", "url": target}}
    return element


def rich(runs: Iterable[Element]) -> Element:
    inlines = [each for each in runs if each["text"]]
    return {"type": "RichTextBlock", "inlines": inlines or [run("\xa0")]}


def tight(elements: Iterable[Element], spacing: str = "None") -> list[Element]:
    """Lines of one paragraph. Teams' clients disagree about a line break within an element."""
    return [each | {"spacing": spacing} if n else each for n, each in enumerate(elements)]


def panel(items: list[Element]) -> Element:
    return {"type": "Container", "style": "emphasis", "items": items}


def verbatim(text: str, **style: Any) -> Element:
    lines = (re.sub(r"^ +", lambda m: "\xa0" * len(m[0]), line) for line in text.splitlines())
    return panel(tight(rich([run(line, **style)]) for line in lines))


def columns(*cells: tuple[str | int, list[Element]], **style: Any) -> Element:
    """Each cell is a width and its items."""
    made = [{"type": "Column", "width": width, "items": items, **style} for width, items in cells]
    return {"type": "ColumnSet", "columns": made}
