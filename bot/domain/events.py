"""What has happened to a session. Features hear of each other through these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Unanswered:
    """The articles did not answer this turn's messages."""

    agent: str


@dataclass(frozen=True, slots=True)
class Cited:
    message_id: int
    agent: str
    sources: Sequence[Mapping[str, Any]]


@dataclass(frozen=True, slots=True)
class Rated:
    rating: int


@dataclass(frozen=True, slots=True)
class Escalated:
    team: str
    reason: str


@dataclass(frozen=True, slots=True)
class EscalationEnded:
    team: str


@dataclass(frozen=True, slots=True)
class Rerouting:
    """A person has said that the request is another team's, and it is about to move."""

    source: str
    target: str
    actor: str


Event = Unanswered | Cited | Rated | Escalated | EscalationEnded | Rerouting
