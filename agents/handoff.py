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


@dataclass(frozen=True, slots=True)
class Handoff:
    source: str
    target: str
    why: Why
    packet: Packet
    private: bool  # one side is a private specialist


def brief(text: str) -> str:
    """`text` on one line, cut to the length of a summary."""
    words = text.split()
    kept = " ".join(words[:SUMMARY_WORDS])[: SUMMARY_WORDS * 10]
    return kept if kept == " ".join(words) else f"{kept}…"
