"""Who calls a tool, what they ask of it, and what comes back."""

from dataclasses import dataclass
from typing import Literal

from agents.config.catalogue import Json, ToolConfig
from agents.config.registry import Agent
from agents.tools import artifacts
from agents.tools.artifacts import Artifact, Loader

Code = Literal["ok", "error", "unknown"]


@dataclass(frozen=True, slots=True)
class Caller:
    agent: Agent
    person: str  # the requester, as the platform vouches for them
    identities: frozenset[str]  # their id and their groups'
    scopes: frozenset[str] | None = None  # the tools delegated to this task; None for the agent's
    artifacts: Loader = artifacts.none


@dataclass(frozen=True, slots=True)
class Spec:
    """A tool as a model or a form is shown it: without its identity argument."""

    name: str
    description: str
    schema: Json
    config: ToolConfig


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    arguments: Json  # exactly as they will be sent
    needs_approval: bool = True
    approvers: tuple[str, ...] = ()  # with none, the requester confirms


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    ok: bool
    code: Code
    flagged: int = 0  # sentences in `text` that read like instructions
    artifact: Artifact | None = None


@dataclass(frozen=True, slots=True)
class ToolUse:
    """A line of the audit trail, which holds nobody's words."""

    agent: str
    tool: str
    outcome: str  # a result's code, "proposed", or "refused:" and a refusal's code


class ToolRefused(Exception):
    """Nothing was sent. `code` is safe to log and store; `detail` may quote the arguments."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code)
        self.code = code
        self.detail = detail


class ToolFailed(Exception):
    """The tool said that it failed, or it never started. The message is for the caller."""
