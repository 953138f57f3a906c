"""One agent answers one message with a model: retrieve, ask, check."""

from collections.abc import Sequence
from typing import get_args

from agents import checks, prompting, signals
from agents.config import Tier
from agents.expertise import Expertise
from agents.handoff import Packet, brief
from agents.model import Claude
from agents.registry import Agent
from agents.signals import Proposal, Signal
from agents.turn import Answer, Done, Escalate, Outcome, Reason, Shift, Trail, Turn
from knowledge.articles import Passage

MAX_ENTITIES = 20


async def answer(
    claude: Claude,
    expertise: Expertise,
    peers: Sequence[Agent],
    turn: Turn,
    trail: Trail,
    packet: Packet | None,
) -> Outcome | Shift:
    """Raises `ModelFailed` when the model gives no proposal at all."""
    agent, config = trail.agent, expertise.registry.config
    history = turn.history(agent)
    found = await expertise.search(agent.id, turn.text, history, readers=turn.readers_of(agent))
    passages = found.passages
    trail.restricted |= any(passage.article.audience for passage in passages)
    tried = [said.text for said in history if said.role == "assistant" and turn.did_not_work]
    correction = ""
    for tier in _attempts(agent.config.tier):
        proposal = await claude.ask(
            prompting.prompt(expertise.registry, agent, peers, turn, packet, passages, correction),
            signals.schema(tuple(peer.id for peer in peers)),
            model=getattr(config.tiers, tier),
            seconds=config.limits.model_seconds,
            spent=lambda usage: trail.usage.append((agent.id, usage)),
        )
        fault = checks.fault(proposal, passages, must_differ_from=tried)
        if fault is None:
            return _accept(proposal, passages, turn, trail)
        trail.failed_checks.append((agent.id, fault.name.lower()))
        correction = f"Your last attempt was not sent. {fault.value}"
    return Escalate(Reason.CHECKS)


def _attempts(tier: Tier) -> list[Tier]:
    """Two tries on the agent's own tier, then one on the next."""
    tiers: tuple[Tier, ...] = get_args(Tier)
    return [tier, tier, *tiers[tiers.index(tier) + 1 :][:1]]


def _accept(
    proposal: Proposal, passages: Sequence[Passage], turn: Turn, trail: Trail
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
        case Signal.ESCALATE:
            return Escalate(Reason.SIGNALLED, priority)
        case Signal.FAILED:
            return Escalate(Reason.FAILED, priority)
    return Answer(proposal.reply, cited, proposal.asking)


def _remember(proposal: Proposal, turn: Turn, agent: Agent) -> None:
    board = turn.blackboard
    if proposal.summary:
        board.note(agent, "summary", brief(proposal.summary))
    if proposal.intent:
        board.note(agent, "intent", proposal.intent[:200])
    if proposal.entities:
        news = {entity.name[:60]: entity.value[:200] for entity in proposal.entities}
        older = board.get(agent.id, "entities") or {}
        merged = [*((k, v) for k, v in older.items() if k not in news), *news.items()]
        board.note(agent, "entities", dict(merged[-MAX_ENTITIES:]))
