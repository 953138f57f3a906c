"""One agent answers one message with a model: gather evidence, ask, check."""

import functools
from collections.abc import Sequence

from agents.config import staffing
from agents.config.registry import ORCHESTRATOR, Agent, Registry
from agents.conversation import checks, consulting, prompting
from agents.conversation.checks import Sources
from agents.conversation.research import Research
from agents.conversation.workbench import Workbench
from agents.llm.model import CHARACTERS_A_TOKEN, Model, Prompt
from agents.llm.transcript import Said
from agents.routing.expertise import Expertise
from agents.session import signals
from agents.session.budget import Budget
from agents.session.handoff import Packet, brief
from agents.session.signals import Proposal, Signal
from agents.session.turn import (
    Answer,
    Done,
    Escalate,
    MakePlan,
    Outcome,
    Reason,
    Shift,
    Trail,
    Turn,
)
from agents.tools.gateway import Caller, Gateway
from knowledge.articles import Passage

MAX_ENTITIES = 20
SPARE_TOKENS = 500  # for the tools and a correction

_TO_A_PERSON = {Signal.ESCALATE: Reason.SIGNALLED, Signal.FAILED: Reason.FAILED}


async def answer(
    claude: Model,
    expertise: Expertise,
    peers: Sequence[Agent],
    turn: Turn,
    trail: Trail,
    packet: Packet | None,
    *,
    gateway: Gateway | None = None,
    budget: Budget | None = None,
) -> Outcome | Shift:
    """Raises `ModelFailed` when the model gives no proposal at all."""
    agent, registry = trail.agent, expertise.registry
    budget = budget or Budget.start(registry.config.limits, packet)
    history, scope = turn.history(agent), registry.scope(agent, turn.readers_of(agent))
    bench = await _bench(gateway, registry, turn, trail, packet)
    research = Research(expertise, scope, history, trail, bench)
    with_tools = turn.after_tool or bool(bench and bench.specs)
    bare = functools.partial(
        prompting.prompt, registry, agent, peers, turn, packet, with_tools=with_tools
    )
    # The budget must last for several calls.
    tokens = min(agent.config.input_limit, budget.tokens // 2) - bare().tokens - SPARE_TOKENS
    question = "" if turn.after_tool else turn.text
    await research.begin(question, _context(turn, agent, packet), tokens * CHARACTERS_A_TOKEN)

    def prompt(correction: str) -> Prompt:
        evidence = [(batch.message, research.shown(batch)) for batch in research.evidence.batches]
        return bare(evidence=evidence, more=research.more, correction=correction)

    def sources() -> Sources:
        return Sources(
            research.evidence.passages,
            said=_said(registry, agent, turn),
            results=[result.text for _, result in bench.results if result.ok] if bench else (),
            tool_links=frozenset(bench.links() if bench else ()),
            attachments=[file.name for file in turn.attachments],
        )

    tried = [said.text for said in history if said.role == "assistant" and turn.did_not_work]
    may_plan = agent.id == ORCHESTRATOR and len(staffing.skills(registry, turn.requester)) > 1
    result = await consulting.consult(
        claude,
        registry.config,
        trail,
        prompt=prompt,
        schema=signals.schema(tuple(peer.id for peer in peers), may_plan=may_plan),
        check=lambda proposal: checks.fault(proposal, sources(), tried),
        budget=budget,
        bench=research,
    )
    if not isinstance(result, Proposal):
        return result
    if result.signal in _TO_A_PERSON and (
        failure := checks.unsupported(result.reply, result.cited, sources())
    ):
        trail.failed_checks.append((agent.id, failure.code))
        result = result.model_copy(update={"reply": ""})
    cited = research.evidence.cited(result.cited)
    return _accept(result, cited, bench.used if bench else (), turn, trail)


def _context(turn: Turn, agent: Agent, packet: Packet | None) -> Sequence[Said]:
    """What a follow-up leans on: the agent's history, or what a peer passed on with it."""
    if packet and packet.objective != brief(turn.text) and not turn.history(agent):
        return [Said("user", packet.objective)]
    return turn.history(agent)


def _said(registry: Registry, agent: Agent, turn: Turn) -> list[str]:
    """A model's notes and summaries are left out: nothing checked them, so they prove nothing."""
    public = (turn.history(peer) for peer in registry.front if not peer.config.private)
    asked = (said.text for history in public for said in history if said.role == "user")
    return [
        turn.text,
        *asked,
        *(said.text for said in turn.history(agent)),
        *turn.profile.values(),
        agent.config.instructions,
        *(peer.config.description for peer in registry.front),
        turn.blackboard.get(agent.id, "staff_note") or "",
    ]


async def _bench(
    gateway: Gateway | None, registry: Registry, turn: Turn, trail: Trail, packet: Packet | None
) -> Workbench | None:
    if gateway is None:
        return None
    scopes = frozenset(trail.agent.config.tools)
    if packet and packet.scopes is not None:
        scopes = frozenset(packet.scopes)
    if turn.after_tool:  # a result must not be able to set off another change
        scopes &= {name for name, tool in registry.catalogue.tools.items() if tool.runs_in_turn}
    caller = Caller(trail.agent, turn.person, turn.requester, scopes, turn.artifacts)
    return await Workbench.open(gateway, registry, caller, trail)


def _accept(
    proposal: Proposal, cited: Sequence[Passage], tools: Sequence[str], turn: Turn, trail: Trail
) -> Outcome | Shift:
    if proposal.signal:
        trail.signals.append((trail.agent.id, proposal.signal))
    if proposal.signal is Signal.TOPIC_SHIFT and proposal.to:
        # The message is another agent's, perhaps a private one's, so this one keeps nothing of it.
        return Shift(proposal.to, brief(proposal.summary))
    _remember(proposal, turn, trail.agent)
    reply = Answer(proposal.reply, cited, proposal.asking, tools, proposal.advice)
    priority = signals.priority(blocked=proposal.blocked, affects_many=proposal.affects_many)
    match proposal.signal:
        case Signal.DONE:
            return Done(proposal.reply, cited)
        case Signal.PLAN:
            return MakePlan()
        case Signal.ESCALATE | Signal.FAILED:
            meanwhile = reply if reply.text.strip() else None
            return Escalate(_TO_A_PERSON[proposal.signal], priority, meanwhile)
    return reply


def _remember(proposal: Proposal, turn: Turn, agent: Agent) -> None:
    board = turn.blackboard
    if proposal.summary:
        board.note(agent, "summary", brief(proposal.summary))
    if proposal.facts:
        pairs = (fact.partition(":") for fact in proposal.facts)
        news = {name.strip()[:60]: value.strip()[:200] or "yes" for name, _, value in pairs}
        older = board.get(agent.id, "entities") or {}
        merged = [*((k, v) for k, v in older.items() if k not in news), *news.items()]
        board.note(agent, "entities", dict(merged[-MAX_ENTITIES:]))
