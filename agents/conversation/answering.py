"""One agent answers one message with a model: retrieve, ask, check."""

import functools
from collections.abc import Sequence

from agents.config import staffing
from agents.config.registry import ORCHESTRATOR, Agent, Registry
from agents.conversation import checks, consulting, prompting
from agents.conversation.consulting import Failure
from agents.conversation.workbench import Workbench
from agents.llm import addresses, flagging
from agents.llm.claude import Claude
from agents.routing import retrieval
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


async def answer(
    claude: Claude,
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
    history, readers = turn.history(agent), turn.readers_of(agent)
    found = await retrieval.search(expertise, agent.id, turn.text, history, readers=readers)
    passages = found.passages
    trail.restricted |= any(passage.article.audience for passage in passages)
    trail.flagged += sum(flagging.mark_passage(passage.text).flagged for passage in passages)
    bench = await _bench(gateway, registry, turn, trail, packet)
    tried = [said.text for said in history if said.role == "assistant" and turn.did_not_work]

    def from_tools() -> set[str]:
        reported = addresses.supplied([turn.text] if turn.after_tool else [])
        return reported | (bench.links() if bench else set())

    def check(proposal: Proposal) -> Failure | None:
        fault = checks.fault(proposal, passages, must_differ_from=tried, other_links=from_tools)
        return Failure(fault.name.lower(), fault.value) if fault else None

    may_plan = agent.id == ORCHESTRATOR and len(staffing.skills(registry, turn.requester)) > 1
    with_tools = turn.after_tool or bool(bench and bench.specs)
    result = await consulting.consult(
        claude,
        registry.config,
        trail,
        prompt=functools.partial(
            prompting.prompt, registry, agent, peers, turn, packet, passages, with_tools=with_tools
        ),
        schema=signals.schema(tuple(peer.id for peer in peers), may_plan=may_plan),
        check=check,
        budget=budget,
        bench=bench,
    )
    if not isinstance(result, Proposal):
        return result
    return _accept(result, passages, bench.used if bench else (), turn, trail)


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
    proposal: Proposal, passages: Sequence[Passage], tools: Sequence[str], turn: Turn, trail: Trail
) -> Outcome | Shift:
    if proposal.signal:
        trail.signals.append((trail.agent.id, proposal.signal))
    if proposal.signal is Signal.TOPIC_SHIFT and proposal.to:
        # The message is another agent's, perhaps a private one's, so this one keeps nothing of it.
        return Shift(proposal.to, brief(proposal.summary))
    _remember(proposal, turn, trail.agent)
    cited = [passages[n - 1] for n in dict.fromkeys(proposal.cited) if 1 <= n <= len(passages)]
    priority = signals.priority(blocked=proposal.blocked, affects_many=proposal.affects_many)
    match proposal.signal:
        case Signal.DONE:
            return Done(proposal.reply, cited)
        case Signal.PLAN:
            return MakePlan()
        case Signal.ESCALATE:
            return Escalate(Reason.SIGNALLED, priority)
        case Signal.FAILED:
            return Escalate(Reason.FAILED, priority)
    return Answer(proposal.reply, cited, proposal.asking, tools)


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
