"""Splitting a long reply into posts."""

import re
from collections.abc import Iterator

LONGEST_POST = 8000  # characters: within every platform's limit, with room for sources and buttons

_FENCE = re.compile(r"\s*(`{3,20}|~{3,20})")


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
