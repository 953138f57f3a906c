"""Checking a task's result against its acceptance checks, in code."""

import re
from collections.abc import Iterator
from decimal import Decimal

from agents.config.steps import Checks

_NUMBER = re.compile(r"[*_ ]*([-−(]?)[$€£]?(-?\d[\d,]*(?:\.(\d+))?)\)?[*_ ]*")
_TOTAL = re.compile(r"\W*(grand )?total", re.I)


def described(checks: Checks) -> list[str]:
    """The checks as the worker is told them."""
    wanted = {
        f"It has at least {checks.min_words} words.": checks.min_words,
        f"It mentions: {', '.join(checks.contains)}.": checks.contains,
        "It cites a passage.": checks.cites,
        "It has a Markdown table whose last row, Total, sums the others.": checks.reconciles,
    }
    return ["The artifact is not empty.", *(text for text, asked in wanted.items() if asked)]


def faults(checks: Checks, artifact: str, *, cited: bool) -> Iterator[tuple[str, str]]:
    """A code, and what to tell the worker, for each check that fails."""
    if not artifact.strip():
        yield "empty_artifact", "The artifact is empty."
    if len(artifact.split()) < checks.min_words:
        yield "too_short", f"The artifact has fewer than {checks.min_words} words."
    if missing := [text for text in checks.contains if text.casefold() not in artifact.casefold()]:
        yield "missing_text", f"The artifact does not mention: {', '.join(missing)}."
    if checks.cites and not cited:
        yield "uncited", "The artifact cites no passage."
    if checks.reconciles and (why := _unreconciled(artifact)):
        yield "unreconciled", why


def _unreconciled(artifact: str) -> str | None:
    columns = [column for table in _tables(artifact) for column in _totalled_columns(table)]
    for *parts, total in columns:
        rounding = max(Decimal(1).scaleb(-len(cell[3] or "")) if cell[3] else 0 for cell in parts)
        added = sum(map(_value, parts))
        if abs(added - _value(total)) > rounding * len(parts) / 2:
            return f"The total {_value(total)} is not the sum of its rows, which is {added}."
    return None if columns else "There is no table with a Total row."


def _tables(markdown: str) -> Iterator[list[list[str]]]:
    for block in re.findall(r"(?:^[ \t]*\|.*\n?)+", markdown, re.M):
        yield [line.strip().strip("|").split("|") for line in block.splitlines()[2:]]


def _totalled_columns(rows: list[list[str]]) -> Iterator[list[re.Match[str]]]:
    if len(rows) > 1 and _TOTAL.match(rows[-1][0]):
        for column in list(zip(*rows, strict=False))[1:]:
            numbers = [found for cell in column if (found := _NUMBER.fullmatch(cell))]
            if len(numbers) == len(column):
                yield numbers


def _value(cell: re.Match[str]) -> Decimal:
    return Decimal(cell[2].replace(",", "")) * (-1 if cell[1] else 1)
