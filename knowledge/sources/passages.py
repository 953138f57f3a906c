"""Cutting an article into passages that follow its headings."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from knowledge.formats import blocks, markup
from knowledge.formats.blocks import Block

MIN_WORDS = 60
MAX_WORDS = 250
MAX_WHOLE_WORDS = 800  # for a table, numbered steps or code
CHARACTERS_PER_WORD = 10  # so that scripts without spaces, and long addresses, are bounded too

_SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)|(?<=[。！？\n])")

Section = tuple[tuple[str, ...], list[Block]]


def outline(text: str, title: str) -> tuple[str, list[Section]]:
    """Return the title, which the top of the text may supply, and the sections below it."""
    sections: list[Section] = [((), [])]
    above: list[tuple[int, str]] = []
    for number, block in enumerate(blocks.parse(text)):
        if block.kind != "heading":
            sections[-1][1].append(block)
            continue
        heading = markup.plain(block.text)
        if not title and (number == 0 or (block.level == 1 and number <= 2)):
            title = heading
        above = [(level, words) for level, words in above if level < block.level]
        if heading and heading.casefold() != title.casefold():
            above.append((block.level, heading))
        sections.append((tuple(words for _, words in above), []))
    sections = [section for section in sections if section[1]]
    return title or _opening_line(sections), sections


def _opening_line(sections: list[Section]) -> str:
    """A short first line that stands alone and is no sentence, as plain text writes a title."""
    if not sections or sections[0][0] or sum(len(found) for _, found in sections) < 2:
        return ""
    first = sections[0][1][0]
    words = markup.plain(first.text) if first.kind == "paragraph" and len(first.parts) == 1 else ""
    return words if 0 < size(words) <= 12 and words[-1:].isalnum() else ""


def cut(section: list[Block]) -> list[str]:
    """Only a section that is short itself gives a short passage."""
    passages: list[list[str]] = [[]]
    sizes = [0]
    for piece in (piece for block in section for piece in _pieces(block)):
        words = size(piece)
        if sizes[-1] >= MIN_WORDS and sizes[-1] + words > MAX_WORDS:
            lead_in = [passages[-1].pop()] if _introduces(passages[-1][-1]) else []
            passages.append(lead_in)
            sizes.append(sum(map(size, lead_in)))
        passages[-1].append(piece)
        sizes[-1] += words
    if len(passages) > 1 and sizes[-1] < MIN_WORDS:
        passages[-2:] = [passages[-2] + passages[-1]]
    texts = ("\n\n".join(pieces).strip() for pieces in passages)
    return [text for text in texts if re.search(r"[^\W_]", text)]


def size(text: str) -> int:
    return max(len(text.split()), len(text) // CHARACTERS_PER_WORD + 1)


def _introduces(piece: str) -> bool:
    return piece.endswith((":", "**")) and size(piece) < MIN_WORDS


def _pieces(block: Block) -> Iterator[str]:
    text = block.text
    if size(text) <= (MAX_WORDS if block.kind in ("paragraph", "bullets") else MAX_WHOLE_WORDS):
        yield text
    elif block.kind == "paragraph":
        yield from _grouped(_SENTENCE_END.split(text), "", MAX_WORDS)
    elif block.kind in ("bullets", "steps"):
        yield from _grouped([p for item in block.parts for p in _item(item)], "\n", MAX_WHOLE_WORDS)
    else:
        yield from _framed(block)


def _item(item: str) -> Iterator[str]:
    if size(item) <= MAX_WHOLE_WORDS:
        yield item
        return
    first, _, rest = item.partition("\n")
    yield from _pieces(Block("paragraph", [first]))
    for inner in blocks.parse(textwrap.dedent(rest)):
        is_list = inner.kind in ("bullets", "steps")  # cut by lines, so that nesting cannot recurse
        yield from _grouped(inner.parts, "\n", MAX_WHOLE_WORDS) if is_list else _pieces(inner)


def _framed(block: Block) -> Iterator[str]:
    """Each part of a table repeats its header, and each part of code its fences."""
    if block.kind == "table":
        head, rows, foot = block.parts[:2], block.parts[2:], []
    else:
        fence = re.sub(r"[^`~].*", "", block.parts[0].strip())
        rows = block.parts[1:-1] if block.parts[-1].strip().startswith(fence) else block.parts[1:]
        head, foot = block.parts[:1], [fence]
    if size("\n".join(head + foot)) > MAX_WORDS:
        head, rows, foot = [], block.parts, []
    for group in _grouped(rows, "\n", MAX_WHOLE_WORDS - MAX_WORDS):
        yield "\n".join([*head, group, *foot])


def _grouped(parts: Iterable[str], joint: str, limit: int) -> Iterator[str]:
    """Join parts into runs of about `MAX_WORDS`, cutting only a part that is over `limit`."""
    group: list[str] = []
    words = 0
    for whole in parts:
        for part in [whole] if size(whole) <= limit else _chopped(whole):
            if group and words + size(part) > MAX_WORDS:
                yield joint.join(group).strip("\n")
                group, words = [], 0
            group.append(part)
            words += size(part)
    yield joint.join(group).strip("\n")


def _chopped(text: str) -> list[str]:
    """Stretches that end at a space where there is one, each too short to hold `MAX_WORDS`."""
    return re.findall(rf"(?s).{{1,{2 * MAX_WORDS - 1}}}(?:\s|\Z)|.{{{2 * MAX_WORDS}}}", text)
