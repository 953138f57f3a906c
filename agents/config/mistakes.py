"""What is wrong with a desk folder, in words that an admin can act on."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Mistake:
    file: Path
    key: str  # such as `hours.start` or `line 4`; empty when it is about the whole file
    problem: str
    fix: str

    def __str__(self) -> str:
        place = f"{self.file}: {self.key}" if self.key else str(self.file)
        return f"{place}: {_sentence(self.problem)} {_sentence(self.fix)}"


class InvalidDesk(Exception):
    def __init__(self, mistakes: list[Mistake]) -> None:
        super().__init__(mistakes)
        self.mistakes = mistakes

    def __str__(self) -> str:
        return "\n".join(map(str, self.mistakes))


def suggest(word: str, choices: Iterable[str], otherwise: str) -> str:
    known = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.7)
    return f"Did you mean `{known[close[0]]}`?" if close else otherwise


def _sentence(words: str) -> str:
    return words if words.endswith((".", "?")) else f"{words}."
