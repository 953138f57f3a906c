"""A worker does one task. It gets a packet and the artifacts that the packet names, and no more."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from agents.config.steps import Step
from agents.conversation import checks, consulting, prompting
from agents.conversation.checks import Sources
from agents.conversation.consulting import Failure
from agents.conversation.workbench import Workbench
from agents.llm import flagging
from agents.llm.model import Model, ModelFailed, Prompt
from agents.plans import acceptance
from agents.remote import outsider
from agents.routing import retrieval
from agents.routing.expertise import Expertise
from agents.session.budget import Budget
from agents.session.handoff import Packet, brief
from agents.session.signals import Signal
from agents.session.turn import Escalate, Propose, Reason, Trail
from agents.tools.artifacts import Artifact
from agents.tools.gateway import Caller, Gateway
from knowledge.articles import Passage

PASSAGES = 5  # of its own: a task is given to the agent whose documents it needs


class Report(BaseModel):
    artifact: str
    cited: list[int]
    summary: str
    needs_person: bool = False


@dataclass(frozen=True, slots=True)
class Result:
    summary: str
    artifact: Artifact
    cited: Sequence[Passage]
    tainted: bool  # it draws on documents or untrusted tools, so it may carry planted text
    passed: bool = True


@dataclass(frozen=True)
class Worker:
    expertise: Expertise
    claude: Model | None
    gateway: Gateway
    caller: Caller
    readers: frozenset[str]
    trail: Trail
    id: str  # the same whenever this task runs again

    async def work(
        self, step: Step, packet: Packet, *, reviewed: bool
    ) -> Result | Propose | Escalate:
        """If the task is `reviewed`, a result that fails its checks goes on to its reviewer."""
        agent = self.caller.agent
        if agent.config.remote:
            return await self._send_out(step, packet, reviewed)
        found = await retrieval.search(
            self.expertise, agent.own_articles(self.readers), packet.objective, limit=PASSAGES
        )
        self.trail.restricted |= any(passage.article.audience for passage in found.passages)
        self.trail.flagged += sum(flagging.mark_passage(p.text).flagged for p in found.passages)
        if self.claude:
            try:
                return await self._consult(self.claude, step, packet, found.passages, reviewed)
            except ModelFailed as failure:
                self.trail.model_failure = failure.code
        # With no model, a passage is the result if it answers and passes the same checks.
        for passage in found.passages[:1] if found.convincing else ():
            if not any(acceptance.faults(step.checks, passage.text, cited=True)):
                artifact = Artifact.of(agent.id, passage.text)
                return Result(brief(passage.text), artifact, [passage], tainted=True)
        return Escalate(Reason.TASK)

    async def _send_out(self, step: Step, packet: Packet, reviewed: bool) -> Result | Escalate:
        budget = Budget.start(self.expertise.registry.config.limits, packet)
        reply = await outsider.ask(self.trail, packet.objective, self.id, budget)
        if isinstance(reply, Escalate):
            return reply
        if reply.signal is Signal.FAILED:
            return Escalate(Reason.FAILED)
        if reply.signal not in (None, Signal.DONE) or reply.thread.task:
            return Escalate(Reason.TASK)  # it declined, or has a question
        agent = self.caller.agent.id
        failed = [code for code, _ in acceptance.faults(step.checks, reply.text, cited=False)]
        self.trail.failed_checks += [(agent, code) for code in failed]
        if failed and not reviewed:
            return Escalate(Reason.CHECKS)
        artifact = Artifact.of(agent, reply.text)
        return Result(brief(reply.text), artifact, (), tainted=True, passed=not failed)

    async def _consult(
        self,
        claude: Model,
        step: Step,
        packet: Packet,
        passages: Sequence[Passage],
        reviewed: bool,
    ) -> Result | Propose | Escalate:
        registry, agent = self.expertise.registry, self.caller.agent
        inputs = [text for id in packet.artifacts if (text := await self.caller.artifacts(id))]
        bench = await Workbench.open(self.gateway, registry, self.caller, self.trail)
        system = prompting.system(["worker"], registry, agent, with_tools=bool(bench.specs))
        given = [
            prompting.handoff(packet),
            *prompting.numbered(passages),
            *map(prompting.result, inputs),
        ]
        flawed: list[Report] = []

        def prompt(correction: str) -> Prompt:
            return Prompt(
                system, (), "\n".join([*given, prompting.section("correction", correction)])
            )

        def check(report: Report) -> Failure | None:
            if report.needs_person:
                return None
            written = f"{report.artifact}\n\n{report.summary}"
            sources = Sources(
                passages, [packet.objective, *inputs], tool_links=frozenset(bench.links())
            )
            if fault := checks.misreferenced(written, report.cited, sources):
                return fault
            for failure in acceptance.faults(
                step.checks, report.artifact, cited=bool(report.cited)
            ):
                flawed.append(report)
                return Failure(*failure)
            return None

        budget = Budget.start(registry.config.limits, packet)
        report = await consulting.consult(
            claude, registry.config, self.trail,
            prompt=prompt, schema=Report, check=check, budget=budget, bench=bench,
        )  # fmt: skip
        passed = isinstance(report, Report)
        if report == Escalate(Reason.CHECKS) and reviewed and flawed:
            report = flawed[-1]
        if not isinstance(report, Report):
            return report
        if report.needs_person:
            return Escalate(Reason.TASK)
        untrusted = any(registry.catalogue.tools[name].untrusted for name in bench.used)
        return Result(
            brief(report.summary or report.artifact),
            Artifact.of(agent.id, report.artifact),
            [passages[number - 1] for number in dict.fromkeys(report.cited)],
            tainted=bool(passages) or untrusted,
            passed=passed,
        )
