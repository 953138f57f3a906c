"""Passing one message from agent to agent until one of them has an outcome for it.

Nothing here changes anything outside the turn's own blackboard and trail, so it can run again.
"""

from dataclasses import dataclass, field, replace

from agents import tracing
from agents.config.registry import ORCHESTRATOR, Agent
from agents.conversation import answering, quoting
from agents.llm.model import Model, ModelFailed
from agents.remote import outsider
from agents.routing import guessing
from agents.routing.expertise import Expertise
from agents.session.budget import Budget
from agents.session.handoff import Handoff, Packet, Why, brief
from agents.session.turn import (
    Answer,
    Choice,
    Elsewhere,
    Escalate,
    Outcome,
    Reason,
    Shift,
    Trail,
    Turn,
)
from agents.tools.gateway import Gateway

# The model is up but will not give a usable reply, so a quotation would only hide the problem.
_NEEDS_A_PERSON = frozenset({"refusal", "invalid_output"})


@dataclass(slots=True)
class Conversation:
    expertise: Expertise
    claude: Model | None
    turn: Turn
    trail: Trail
    gateway: Gateway | None = None
    budget: Budget = field(init=False)  # for this message, however many agents see it

    def __post_init__(self) -> None:
        self.budget = Budget.start(self.expertise.registry.config.limits)

    async def run(self) -> Outcome:
        await self.route(on_a_guess=True)
        visited = self.trail.visited = list(self.turn.visited)
        while len(visited) <= self.expertise.registry.config.limits.hops:
            agent = self.trail.agent
            if agent.id in self.turn.elsewhere:
                return Elsewhere()
            visited.append(agent.id)
            self.trail.given = None
            with tracing.operation("invoke_agent", agent.id, agent.id) as span:
                step = await self._step()
                span.set_attribute("desk.outcome", type(step).__name__.lower())
            if not isinstance(step, Shift):
                return step
            if self._needs_consent(step.to):
                return Choice([step.to])
            if agent.id == ORCHESTRATOR:
                self.hand_over(step.to, Why.DELEGATED, step.objective)
            elif step.to in visited and step.to != ORCHESTRATOR:
                self.hand_over(ORCHESTRATOR, Why.CYCLE, f"{step.to} and {agent.id} both declined.")
            else:
                self.hand_over(step.to, Why.TOPIC_SHIFT, step.objective)
        return Escalate(Reason.NO_OWNER)

    async def route(self, *, on_a_guess: bool = False) -> None:
        """The routing that needs no model: the privacy screen, then the classifier and the search.

        A guess will do when an agent is about to answer: a model can pass the message on, and a
        quotation comes from the whole desk.
        """
        turn, active = self.turn, self.trail.agent
        if turn.after_tool:
            self._arrive(active)
            return
        if not active.is_open_to(turn.requester):
            self.hand_over(ORCHESTRATOR, Why.UNAVAILABLE)
        if turn.private_to:
            if turn.private_to != self.trail.agent.id:
                self.hand_over(turn.private_to, Why.PRIVATE_TOPIC)
        elif self.trail.agent.id == ORCHESTRATOR and not turn.chosen:
            peers = {peer.id: peer for peer in self._peers()}
            guess = await guessing.first_agent(
                self.expertise, turn.text, [*peers.values()], turn.requester
            )
            worth_trying = on_a_guess and (self.claude is not None or guess.covered)
            if guess.agent in peers and (
                guess.sure or (worth_trying and self._can_pass_on(peers[guess.agent]))
            ):
                self.hand_over(guess.agent, Why.CLASSIFIER)
        self._arrive(self.trail.agent)

    def hand_over(self, to: str, why: Why, objective: str = "") -> None:
        source, target = self.trail.agent, self.expertise.registry.agents[to]
        board = self.turn.blackboard
        if source.config.private:
            objective = ""
        if source.id != ORCHESTRATOR:
            board.note(source, "status", "handed over")
        about = {tracing.AGENT: to, "desk.handoff.source": source.id, "desk.handoff.why": why.value}
        with tracing.span(f"handoff {to}", about):
            packet = Packet(
                objective=objective or brief(self.turn.text),
                facts=board.facts(to),
                tokens=max(0, self.budget.tokens),
                seconds=round(self.budget.seconds, 1),
                traceparent=tracing.traceparent(),
                scopes=target.config.tools,
            )
        self.trail.handoffs.append(Handoff(source.id, to, why, packet))
        self._arrive(target)

    def _can_pass_on(self, agent: Agent) -> bool:
        """Whether a wrong guess of this agent would cost no more than a second call."""
        away = self.turn.paused | self.turn.unhealthy
        return not (guessing.is_costly_if_wrong(agent) or agent.id in away)

    def _needs_consent(self, to: str) -> bool:
        """Only the requester may pass on what looked private, or send outside what was heard so."""
        agents, private_to = self.expertise.registry.agents, self.turn.private_to
        if agents[to].config.remote:
            return any(agents[id].config.private for id in self.trail.visited if id in agents)
        return self.trail.agent.config.private and private_to not in (None, to)

    def _arrive(self, agent: Agent) -> None:
        self.trail.agent = agent
        self.trail.discreet |= self.turn.needs_discretion(agent)
        self.trail.restricted |= bool(agent.config.audience)

    def _peers(self) -> list[Agent]:
        agents = () if self.turn.after_tool else self.expertise.registry.front
        return [
            agent
            for agent in agents
            if agent.id != self.trail.agent.id and agent.is_open_to(self.turn.requester)
        ]

    async def _step(self) -> Outcome | Shift:
        turn, trail = self.turn, self.trail
        if not trail.agent.is_open_to(turn.requester):
            return Escalate(Reason.NO_OWNER)
        if trail.agent.id in turn.paused | turn.unhealthy:
            return Escalate(Reason.PAUSED)
        if trail.agent.config.remote:
            self.turn = replace(turn, attachments=())  # it is sent the text alone
            return await outsider.answer(turn, trail, self.budget)
        if self.claude and not trail.model_failure:
            packet = trail.handoffs[-1].packet if trail.handoffs else turn.packet
            try:
                return await answering.answer(
                    self.claude,
                    self.expertise,
                    self._peers(),
                    turn,
                    trail,
                    packet,
                    gateway=self.gateway,
                    budget=self.budget,
                )
            except ModelFailed as failure:
                if failure.code == "rejected" and turn.attachments:
                    self.turn = replace(turn, attachments=())  # a damaged picture, a locked PDF
                    return await self._step()
                trail.model_failure = failure.code
                if failure.code in _NEEDS_A_PERSON:
                    return Escalate(Reason.FAILED)
        if turn.after_tool:
            return Answer(turn.text, ())
        return await quoting.quote(self.expertise, self._peers(), turn, trail)
