"""What `desk doctor` finds."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from enum import StrEnum

from agents.config.registry import Registry
from bot.settings import Settings


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"  # may be deliberate
    PROBLEM = "problem"


@dataclass(frozen=True, slots=True)
class Finding:
    level: Level
    text: str
    fix: str = ""


Findings = AsyncIterator[Finding]
Check = Callable[[Settings, Registry], Findings]


def ok(text: str) -> Finding:
    return Finding(Level.OK, text)


def warning(text: str, fix: str) -> Finding:
    return Finding(Level.WARNING, text, fix)


def problem(text: str, fix: str = "") -> Finding:
    return Finding(Level.PROBLEM, text, fix)
