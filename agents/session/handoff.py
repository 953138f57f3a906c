"""What passes between agents: a small packet down, a summary back, and never a transcript."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import BaseModel

SUMMARY_WORDS = 149


class Why(StrEnum):
    """Why a thread changed hands."""

    CLASSIFIER = "classifier"
    DELEGATED = "delegated"
    TOPIC_SHIFT = "topic_shift"
    CYCLE = "cycle"
    PRIVATE_TOPIC = "private_topic"
    UNAVAILABLE = "unavailable"
    URGENT = "urgent"
    DONE = "done"
    REROUTED = "rerouted"


class Packet(BaseModel, frozen=True):
    objective: str
    facts: dict[str, str] = {}
    checks: tuple[str, ...] = ()  # what the result must satisfy to be accepted
    constraints: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()  # ids
    tokens: int | None = None  # the budget; None for the desk's limit
    seconds: float | None = None  # the deadline, from when work starts; None for the desk's limit
    traceparent: str | None = None
    scopes: tuple[str, ...] | None = None  # the tools delegated; None for all of the agent's


@dataclass(frozen=True, slots=True)
class Handoff:
    source: str
    target: str
    why: Why
    packet: Packet


def brief(text: str) -> str:
    """`text` on one line, cut to the length of a summary."""
    words = text.split()
    kept = " ".join(words[:SUMMARY_WORDS])[: SUMMARY_WORDS * 10]
    return kept if kept == " ".join(words) else f"{kept}…"
