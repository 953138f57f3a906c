"""Markdown as a row of blocks: headings, paragraphs, lists, tables and code.

A full parser takes several times as long as a restart may, and passages need only the outline.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["heading", "paragraph", "bullets", "steps", "table", "code"]

_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+(.*)|$)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})$")
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,}$")
_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,}+(?!.*~))")
_ITEM = re.compile(r"( {0,3})(?:[-+*•]|(\d{1,3})[.)])(?:[ \t]|$)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+$")


@dataclass(frozen=True, slots=True)
class Block:
    kind: Kind
    parts: list[str]  # what it may be cut between: a list's items, or else lines
    level: int = 0  # of a heading

    @property
    def text(self) -> str:
        return "\n".join(self.parts).rstrip()


def parse(text: str) -> Iterator[Block]:
    lines = [line.rstrip() for line in text.split("\n")] + ["", ""]
    at = 0
    while at < len(lines) - 2:
        if not lines[at] or _RULE.match(lines[at]):
            at += 1
        else:
            block, at = _block(lines, at)
            yield block


def _block(lines: list[str], at: int) -> tuple[Block, int]:
    """Return the block that starts at a line, and the line after it."""
    line = lines[at]
    if heading := _HEADING.match(line):
        words = heading[2] or ""
        words = words.rstrip("#") if words.rstrip("#").endswith(" ") else words
        return Block("heading", [words], len(heading[1])), at + 1
    if fence := _FENCE.match(line):
        end = _fence_end(lines, at, fence[1])
        return Block("code", lines[at:end]), end
    if item := _ITEM.match(line):
        return _list(lines, at, item)
    if _starts_table(lines, at):
        end = at + 2
        while "|" in lines[end]:
            end += 1
        rows = [re.sub("  +", " ", row) for row in lines[at:end]]
        rows[1] = re.sub("-{4,}", "---", rows[1])
        return Block("table", rows), end
    if underline := _UNDERLINE.match(lines[at + 1]):
        return Block("heading", [line], 1 if "=" in underline[1] else 2), at + 2
    end = at + 1
    while lines[end] and not _interrupts(lines, end):
        end += 1
    return Block("paragraph", lines[at:end]), end


def _starts_table(lines: list[str], at: int) -> bool:
    return "|" in lines[at] and bool(_TABLE_RULE.match(lines[at + 1]))


def _interrupts(lines: list[str], at: int) -> bool:
    line = lines[at]
    starts = _HEADING.match(line) or _FENCE.match(line) or _ITEM.match(line) or _RULE.match(line)
    return bool(starts) or _starts_table(lines, at)


def _fence_end(lines: list[str], at: int, fence: str) -> int:
    for end in range(at + 1, len(lines) - 2):
        line = lines[end].lstrip()
        if line.startswith(fence) and not line.strip(fence[0]):
            return end + 1
    return len(lines) - 2


def _list(lines: list[str], at: int, first: re.Match[str]) -> tuple[Block, int]:
    items: list[list[str]] = []
    while at < len(lines) - 2:
        line, end = lines[at], at + 1
        item = _ITEM.match(line)
        if item and len(item[1]) <= len(first[1]) + 1 and bool(item[2]) == bool(first[2]):
            items.append([])
        elif not _continues(line, lines[at - 1], in_steps=bool(first[2])):
            break
        elif fence := _FENCE.match(line):
            end = _fence_end(lines, at, fence[1])
        if line or lines[at - 1]:
            items[-1] += lines[at:end]
        at = end
    parts = ["\n".join(item) for item in items if len(item) > 2 or not _is_empty(item)]
    if first[2]:
        return Block("steps", _numbered(parts, first[2])), at
    return Block("bullets", parts), at


def _continues(line: str, previous: str, in_steps: bool) -> bool:
    if not line or line.startswith(("  ", "\t")):
        return True
    if _HEADING.match(line) or _RULE.match(line):
        return False
    if _FENCE.match(line) or _ITEM.match(line):
        return in_steps  # people rarely indent a step's command or bullets
    return bool(previous)


def _is_empty(item: list[str]) -> bool:
    return "".join(item).strip() in ("-", "+", "*")


def _numbered(steps: list[str], first: str) -> list[str]:
    """Markdown lets every step be written `1.`, but a passage may be shown as it is."""
    if not all(step.lstrip().startswith((f"{first}.", f"{first})")) for step in steps):
        return steps
    return [step.replace(first, str(n), 1) for n, step in enumerate(steps, int(first))]
