"""What the agents are given for one turn, and the closed set of ways in which it can end."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from agents.config.keys import Priority
from agents.config.registry import Agent
from agents.llm.model import Usage
from agents.llm.transcript import Attachment, Given, Said
from agents.session.blackboard import Blackboard
from agents.session.handoff import Handoff, Packet
from agents.session.signals import Signal
from agents.tools import artifacts
from agents.tools.artifacts import Artifact, Loader
from agents.tools.calls import Call, ToolUse
from knowledge.articles import Passage
from knowledge.search.matching import Match


@dataclass(frozen=True, slots=True)
class Turn:
    text: str
    profile: Mapping[str, str]  # what code knows about the requester
    histories: Mapping[str, Sequence[Said]]
    blackboard: Blackboard  # the turn's own copy
    readers: frozenset[str]  # who reads a reply in the thread as it is
    requester: frozenset[str]  # who reads a reply in a direct message
    today: datetime.date  # where the requester is
    files: Sequence[str] = ()  # the names of everything attached
    attachments: Sequence[Attachment] = ()  # those that the model can take
    private_to: str | None = None  # the specialist that the privacy screen chose
    chosen: bool = False  # a person picked the active agent for this message
    did_not_work: bool = False
    quoted: frozenset[str] = frozenset()  # keys of the passages that earlier replies gave whole
    paused: frozenset[str] = frozenset()
    unhealthy: frozenset[str] = frozenset()  # agents that faults have taken out of service
    person: str = ""  # the requester's id, for whom tools act
    artifacts: Loader = artifacts.none
    id: str = ""  # the same whenever this turn runs again
    elsewhere: frozenset[str] = frozenset()  # agents that another process runs
    visited: Sequence[str] = ()  # agents that had this message in another process
    packet: Packet | None = None  # from the last of them
    after_tool: bool = False  # `text` is the result of an approved call, not the requester's

    @property
    def unread(self) -> list[str]:
        read = {file.name for file in self.attachments}
        return [name for name in self.files if name not in read]

    def history(self, agent: Agent) -> Sequence[Said]:
        return self.histories.get(agent.id, ())

    def needs_discretion(self, agent: Agent) -> bool:
        """Whether the agent may answer only in a direct message."""
        return agent.config.private or not agent.is_open_to(self.readers)

    def readers_of(self, agent: Agent) -> frozenset[str]:
        return self.requester if self.needs_discretion(agent) else self.readers


class Reason(StrEnum):
    """Why a person is needed."""

    ASKED = "asked"
    SIGNALLED = "signalled"
    FAILED = "failed"
    CHECKS = "checks"
    NO_OWNER = "no_owner"
    DID_NOT_WORK = "did_not_work"
    PAUSED = "paused"
    URGENT = "urgent"
    CRASHED = "crashed"
    STEPPED_IN = "stepped_in"
    OVER_BUDGET = "over_budget"
    OUT_OF_TIME = "out_of_time"
    TASK = "task"
    REVIEW = "review"  # of a reply, in draft mode
    DISCARDED = "discarded"
    UNREVIEWABLE = "unreviewable"
    UNKNOWN_RESULT = "unknown_result"


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    cited: Sequence[Passage]
    asking: bool = False
    tools: Sequence[str] = ()  # those whose results it drew on
    advice: bool = False  # it includes general advice, from the model's own knowledge


@dataclass(frozen=True, slots=True)
class Quotation:
    """For each question of the message, the best match and then the next closest."""

    matches: Sequence[Sequence[Match]]
    unanswered: Sequence[str] = ()  # questions with no match at all

    @property
    def sure(self) -> bool:
        return all(found[0].strong for found in self.matches)


@dataclass(frozen=True, slots=True)
class NoAnswer:
    """The documents do not cover the question."""


@dataclass(frozen=True, slots=True)
class Choice:
    """The requester picks among these specialists."""

    agents: Sequence[str]


@dataclass(frozen=True, slots=True)
class Done:
    text: str = ""
    cited: Sequence[Passage] = ()


@dataclass(frozen=True, slots=True)
class Escalate:
    reason: Reason
    priority: Priority = Priority.NORMAL
    reply: Answer | None = None  # such as what to do meanwhile


@dataclass(frozen=True, slots=True)
class Propose:
    """A call that may not run inside a turn. It is committed first, and run by its own job."""

    call: Call


@dataclass(frozen=True, slots=True)
class Shift:
    """Another agent should answer this message. Never the end of a turn."""

    to: str
    objective: str = ""


@dataclass(frozen=True, slots=True)
class MakePlan:
    """The request has parts for several agents."""


@dataclass(frozen=True, slots=True)
class Elsewhere:
    """The agent that should answer runs in another process, where the turn goes on."""


Outcome = Answer | Quotation | NoAnswer | Choice | Done | Escalate | Propose | MakePlan | Elsewhere


@dataclass(frozen=True, slots=True)
class Lookup:
    """An agent looked in the articles again. A line of the audit trail, so it holds no words."""

    agent: str
    how: Literal["search", "read"]
    passages: int  # new ones


@dataclass(slots=True)
class Trail:
    """What happened on the way to an outcome."""

    agent: Agent  # who has the thread now
    handoffs: list[Handoff] = field(default_factory=list)
    signals: list[tuple[str, Signal]] = field(default_factory=list)
    usage: list[tuple[str, Usage]] = field(default_factory=list)
    failed_checks: list[tuple[str, str]] = field(default_factory=list)
    tool_calls: list[ToolUse] = field(default_factory=list)
    given: Given | None = None  # the evidence that the last agent got for this message
    lookups: list[Lookup] = field(default_factory=list)
    artifacts: list[Artifact] = field(default_factory=list)
    visited: list[str] = field(default_factory=list)
    faulted: bool | None = None  # whether the agent itself failed; None if it was not tried
    flagged: int = 0  # sentences in passages and results that read like instructions
    model_failure: str | None = None
    discreet: bool = False  # the reply belongs in a direct message
    restricted: bool = False  # an agent drew on something that not everyone may read
