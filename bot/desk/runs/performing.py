"""Doing one task with no connection held. Like a turn, it ends in one of a few outcomes."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from agents import tracing
from agents.config import staffing
from agents.config.registry import Agent
from agents.config.steps import Checks, Step, fill
from agents.llm.model import Model
from agents.plans import acceptance
from agents.plans.planning import Planner
from agents.plans.working import Result, Worker
from agents.session.handoff import Packet
from agents.session.turn import Escalate, Propose, Reason, Trail
from agents.text import clean
from agents.tools.artifacts import Artifact
from agents.tools.calls import Call, Caller, ToolRefused, ToolUse
from bot.desk.core import accounts
from bot.desk.core.desk import Desk
from bot.desk.core.people import Audience
from bot.desk.runs.flow import Flow, is_accepted, step_of
from bot.store.queries import Gauges
from bot.store.tables import Progress, Session, Task
from bot.views import sources


@dataclass(frozen=True, slots=True)
class Finished:
    values: dict[str, Any] = field(default_factory=dict)
    tainted: bool = False


@dataclass(frozen=True, slots=True)
class Failed:
    why: str
    code: str = ""


@dataclass(frozen=True, slots=True)
class NeedsPerson:
    text: str
    reason: Reason = Reason.TASK


@dataclass(frozen=True, slots=True)
class NeedsApproval:
    text: str
    approvers: tuple[str, ...]  # people and groups; with none, the requester


@dataclass(frozen=True, slots=True)
class Planned:
    steps: dict[str, Step]


@dataclass(frozen=True, slots=True)
class Staffed:
    """An agent has been chosen for the skill. The task runs where that agent does."""

    agent: Agent


@dataclass(frozen=True, slots=True)
class Waits:
    """For a form to be filled in, or for an event."""


# In a plan, these end a task, so that the answer keeps its deadline. A runbook's goes to staff.
_FAILURES = (Reason.CHECKS, Reason.FAILED, Reason.OVER_BUDGET, Reason.OUT_OF_TIME)


Outcome = Finished | Failed | NeedsPerson | NeedsApproval | Propose | Planned | Staffed | Waits


@dataclass(frozen=True)
class Performer:
    desk: Desk
    session: Session
    flow: Flow
    task: Task
    given: dict[str, dict[str, Any]]  # the request and the event
    audience: Audience
    gauges: Gauges
    trail: Trail

    @property
    def step(self) -> Step:
        return step_of(self.task)

    @property
    def text(self) -> str:
        return str(self._filled(self.step.brief))

    async def perform(self) -> Outcome:
        match self.step.kind:
            case "ask" | "until":
                return Waits()
            case "approval":
                return NeedsApproval(self.text, self.step.approvers)
            case "human":
                return NeedsPerson(self.text)
            case "tool":
                return await self._prepare()
            case "task":
                return await self._work()
            case "plan":
                return await (self._merge() if self.flow.parts(self.task) else self._plan())

    async def send(self, call: Call) -> Outcome:
        """Make the call that was committed, and approved if it needed to be."""
        caller, approved = self._caller([call.tool]), self.task.approver is not None
        try:
            result = await self.desk.gateway.run(
                self.desk.registry, caller, call, approved=approved
            )
        except ToolRefused as refusal:
            return self._refused(call.tool, refusal)
        config = self.desk.registry.catalogue.tools[call.tool]
        self.trail.tool_calls.append(ToolUse(caller.agent.id, call.tool, result.code))
        self.trail.flagged += result.flagged
        self.trail.restricted |= config.private_data
        if result.code == "unknown" and not config.read_only:
            return self.unknown(call)
        if not result.ok:
            return Failed("tool")
        artifact = result.artifact or Artifact.of(call.tool, result.text)
        self.trail.artifacts.append(artifact)
        values = {**_fields(artifact.text), "summary": result.text, "artifact": artifact.id}
        return Finished(
            values, config.untrusted or any(t.tainted for t in self.flow.cited(self.task))
        )

    def unknown(self, call: Call) -> NeedsPerson:
        arguments = json.dumps(call.arguments, ensure_ascii=False)
        told = self.desk.words.plain("tool_unknown", tool=call.tool, arguments=arguments)
        return NeedsPerson(told, Reason.UNKNOWN_RESULT)

    async def _prepare(self) -> Outcome:
        tool, registry, gateway = self.step.tool or "", self.desk.registry, self.desk.gateway
        caller = self._caller([tool])
        arguments = (
            self.step.arguments if self.flow.single_call else self._filled(self.step.arguments)
        )
        for spec in await gateway.offered(registry, caller):
            arguments = _typed(arguments, spec.schema)
        try:
            return Propose(await gateway.prepare(registry, caller, tool, arguments))
        except ToolRefused as refusal:
            return self._refused(tool, refusal)

    async def _work(self) -> Outcome:
        step, trail, siblings = self.step, self.trail, self.flow.siblings(self.task)
        inputs = self.flow.inputs(self.task)
        try:
            agent = self._worker()
        except staffing.NoSuchAgent:
            return NeedsPerson(self.text, Reason.NO_OWNER)
        trail.discreet |= agent.config.private or not agent.is_open_to(self._readers)
        if step.skill:
            return Staffed(agent)
        if step.reviews and step.checks == Checks():
            step = step.model_copy(update={"checks": step_of(siblings[step.reviews]).checks})
        inputs = [task for task in inputs if not task.private or task.agent == agent.id]
        tainted = self.task.tainted or any(task.tainted for task in inputs)
        packet = self._packet(step, inputs, tainted)
        reviewed = any(step_of(other).reviews == self.task.name for other in siblings.values())
        desk, caller = self.desk, self._caller(packet.scopes or ())
        id = f"task-{self.task.id}-{self.flow.run.opened_at.timestamp():.0f}"
        worker = Worker(
            desk.expertise, self._claude, desk.gateway, caller, self._readers, trail, id
        )
        match result := await worker.work(step, packet, reviewed=reviewed):
            case Result(summary, artifact, cited, untrusted, passed):
                trail.artifacts.append(artifact)
                values = {"summary": summary, "artifact": artifact.id, "passed": passed}
                return Finished(
                    values | {"sources": [*map(sources.record, cited)]}, tainted or untrusted
                )
            case Escalate(reason):
                failed = self.task.plan and reason in _FAILURES
                return Failed(reason) if failed else NeedsPerson(packet.objective, reason)
            case Propose():
                return result

    def _packet(self, step: Step, inputs: Sequence[Task], tainted: bool) -> Packet:
        tools, scopes = self.desk.registry.catalogue.tools, self.trail.agent.config.tools
        if tainted:  # whatever a document or an outside system planted must never reach a tool
            scopes = ()
        elif self.flow.silent:  # the result goes to staff
            scopes = tuple(name for name in scopes if not tools[name].private_data)
        results = (task.result for task in inputs if not step_of(task).ask)
        return Packet(
            objective=self.text,
            checks=tuple(acceptance.described(step.checks)),
            artifacts=tuple(result["artifact"] for result in results if "artifact" in result),
            tokens=step.tokens,
            seconds=step.seconds,
            traceparent=tracing.traceparent(),
            scopes=scopes,
        )

    def _worker(self) -> Agent:
        registry, unavailable = self.desk.registry, self.gauges.paused | self.gauges.unhealthy
        if self.step.skill:
            return staffing.choose(
                registry,
                self.step.skill,
                tokens=len(self.text) // 4,
                private_to=next((t.agent for t in self.flow.cited(self.task) if t.private), None),
                readers=self.audience.requester,
                unavailable=unavailable,
            )
        agent = registry.agents.get(self.step.agent or "")
        if not agent or agent.id in unavailable or not agent.is_open_to(self.audience.requester):
            raise staffing.NoSuchAgent
        return agent

    async def _plan(self) -> Outcome:
        if self._claude:
            planner = Planner(self._claude, self.desk.registry, self.trail)
            unavailable = self.gauges.paused | self.gauges.unhealthy
            if steps := await planner.plan(
                self.step, self.text, self.audience.requester, unavailable
            ):
                agents = [self.desk.agent(step.agent or "") for step in steps.values()]
                self.trail.discreet |= any(a.config.private or a.config.audience for a in agents)
                return Planned(steps)
        return NeedsPerson(self.text)

    async def _merge(self) -> Outcome:
        """The orchestrator reads summaries only, and of a private specialist's task, its status."""
        parts = self.flow.parts(self.task)
        public = [task for task in parts if is_accepted(task) and not task.private]
        summaries = [
            f"{self.flow.title(task)} ({_standing(task)}): "
            + (task.result.get("summary", "") if task in public else "")
            for task in parts
            if task.progress is not Progress.SKIPPED
        ]
        merged = None
        if self._claude and public:
            merged = await Planner(self._claude, self.desk.registry, self.trail).merge(
                self.text, summaries
            )
        listed = (
            f"**{self.flow.title(task)}**: {task.result.get('summary', '')}" for task in public
        )
        return Finished({"summary": merged or "\n\n".join(listed)}, any(t.tainted for t in parts))

    @property
    def _claude(self) -> Model | None:
        return self.desk.claude_within(self.gauges.spent_today)

    @property
    def _readers(self) -> frozenset[str]:
        """A subscription's results go to staff, so it reads only what everyone may."""
        return frozenset() if self.flow.silent else self.audience.readers

    def _caller(self, scopes: Sequence[str]) -> Caller:
        loader = accounts.artifact_loader(self.desk, self.session.id)
        person, identities = self.session.requester, self.audience.requester
        return Caller(self.trail.agent, person, identities, frozenset(scopes), loader)

    def _filled(self, template: Any) -> Any:
        return fill(template, {**self.given, **self.flow.values(self.task, self.trail.agent.id)})

    def _refused(self, tool: str, refusal: ToolRefused) -> Failed:
        self.trail.tool_calls.append(ToolUse(self.trail.agent.id, tool, f"refused:{refusal.code}"))
        return Failed("refused", refusal.code)


def _standing(task: Task) -> str:
    return f"{task.progress}, delivered" if step_of(task).deliver else task.progress


def _fields(text: str) -> dict[str, Any]:
    """What later steps can name in a tool's result: a JSON object's keys, or an address."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(text), dict):
            return {key: value for key, value in clean(parsed).items() if key != "sources"}
    return {}


def _typed(arguments: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Forms and YAML give text. A tool that wants a number or a boolean gets one."""
    typed = {}
    for name, value in arguments.items():
        wanted = schema.get("properties", {}).get(name, {})
        kinds = {option.get("type") for option in wanted.get("anyOf", [wanted])}
        if value == "" and name not in schema.get("required", ()):
            continue
        typed[name] = str(value) if kinds == {"string"} else value
        if (
            isinstance(value, str)
            and kinds & {"integer", "number", "boolean"}
            and "string" not in kinds
        ):
            with contextlib.suppress(ValueError):
                typed[name] = json.loads(
                    {"yes": "true", "no": "false"}.get(value.lower(), value.lower())
                )
    return typed
