"""A reply's Markdown: split into posts, or reduced to its words."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

LONGEST_POST = 8000  # characters: within every platform's limit, with room for sources and buttons

_parser = MarkdownIt("commonmark", {"html": False}).enable("table")
_FENCE = re.compile(r"\s*(`{3,20}|~{3,20})")


def plain(text: str) -> str:
    """One line, with a dash between paragraphs, steps and cells."""
    runs = (
        block.children or [block] for block in _parser.parse(text[:LONGEST_POST]) if block.content
    )
    return " – ".join(
        "".join(token.content or " " * ("break" in token.type) for token in run) for run in runs
    )


def split(text: str, limit: int = LONGEST_POST) -> list[str]:
    """Pieces of at most `limit` characters. A code fence that is cut is closed and reopened."""
    if len(text) <= limit:
        return [text]
    room = limit - 22  # for a closing fence
    pieces: list[str] = []
    piece = opener = closer = ""
    for line in _lines(text, room // 2):
        full = len(piece) + len(line) > room
        good_place = not opener and not line.strip() and len(piece) > room * 0.8
        if full or good_place:
            pieces.append(f"{piece.rstrip(chr(10))}\n{closer}".rstrip("\n"))
            piece = opener
        piece += line
        if fence := _FENCE.match(line):
            if not opener:
                opener, closer = f"{line.strip()[:40]}\n", fence[1]
            elif line.strip().startswith(closer) and not line.strip().strip(closer[0]):
                opener = closer = ""
    return [piece for piece in (*pieces, piece) if piece.strip()] or [""]


def _lines(text: str, longest: int) -> Iterator[str]:
    for line in text.splitlines(keepends=True):
        while len(line) > longest:
            cut = line.rfind(" ", 1, longest) + 1 or longest
            yield line[:cut]
            line = line[cut:]
        yield line
