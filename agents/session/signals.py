"""What an agent's model may return: a reply, its citations and at most one signal."""

import functools
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, create_model

from agents.config.keys import Priority


class Signal(StrEnum):
    DONE = "DONE"
    ESCALATE = "ESCALATE"
    TOPIC_SHIFT = "TOPIC_SHIFT"
    FAILED = "FAILED"
    PLAN = "PLAN"  # the orchestrator's alone


# Every output token is waiting time, so each field may be left out. The prompts explain
# them; a docstring here would be sent as part of the schema.
class Proposal(BaseModel):
    signal: Signal | None = None
    to: str | None = None
    reply: str = ""
    cited: list[int] = []
    asking: bool = False
    advice: bool = False
    summary: str = ""
    facts: list[str] = []
    blocked: bool = False
    affects_many: bool = False


@functools.lru_cache(maxsize=256)
def schema(peers: tuple[str, ...], *, may_plan: bool = False) -> type[Proposal]:
    """A proposal that can name no agent but these."""
    choice: Any = Literal[peers] | None if peers else None
    allowed = tuple(signal for signal in Signal if may_plan or signal is not Signal.PLAN)
    signal: Any = Literal[allowed] | None
    return create_model("Proposal", __base__=Proposal, signal=(signal, None), to=(choice, None))


def priority(*, blocked: bool, affects_many: bool) -> Priority:
    """Urgency (work has stopped) and impact (for more than one person) each raise it a step."""
    return (Priority.NORMAL, Priority.HIGH, Priority.URGENT)[blocked + affects_many]
