"""The extensions to Markdown that MkDocs sites use, as plain Markdown."""

import re
import textwrap

_BOX = re.compile(
    r"""^(?P<indent>[ \t]*)(?:(?:!!!|\?\?\?\+?)[ \t]+(?P<kind>[\w-]+)[\w -]*|===[!+]?[ \t]+(?="))
        (?:"(?P<title>[^\n]*)")?[ \t]*$
        (?P<body>(?:\n(?:(?P=indent)(?:[ ]{4}|\t)[^\n]*|[ \t]*$))*)""",
    re.MULTILINE | re.VERBOSE,
)
_ATTRIBUTES = re.compile(r"[ \t]*\{ *[#.][\w-]+(?: +[#.][\w-]+)* *\}")
_KEYS = re.compile(r"(?<!\w)\+\+(\w[\w-]*(?:\+[\w-]+)*)\+\+")
_ICON = re.compile(r":(?:material|fontawesome|octicons|simple)-[\w-]+: ?")
DEEPEST = 4  # boxes within boxes


def unboxed(text: str) -> str:
    """A note, a warning or a tab becomes its title in bold, and then its text."""
    for _ in range(DEEPEST):
        text = _BOX.sub(_unboxed, text)
    return text


def undecorated(text: str) -> str:
    """Without icons and attributes, and with keys as code."""
    return _KEYS.sub(r"`\1`", _ICON.sub("", _ATTRIBUTES.sub("", text)))


def _unboxed(box: re.Match[str]) -> str:
    title = (box["kind"] or "").capitalize() if box["title"] is None else box["title"]
    parts = f"**{title}**" if title else "", textwrap.dedent(box["body"]).strip("\n")
    return textwrap.indent("\n\n".join(filter(None, parts)), box["indent"]) + "\n"
