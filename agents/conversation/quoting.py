"""Quote mode: with no model, an agent quotes its best passage or says that it has none."""

import hashlib
from collections.abc import Sequence

from agents.config.registry import ORCHESTRATOR, Agent
from agents.routing import retrieval
from agents.routing.expertise import Expertise
from agents.session.turn import (
    Choice,
    Escalate,
    NoAnswer,
    Outcome,
    Quotation,
    Reason,
    Shift,
    Trail,
    Turn,
)
from knowledge.articles import Passage

MOST_CHOICES = 3


def key(passage: Passage) -> str:
    return hashlib.blake2b(passage.text.encode(), digest_size=8).hexdigest()


async def quote(
    expertise: Expertise, peers: Sequence[Agent], turn: Turn, trail: Trail
) -> Outcome | Shift:
    agent = trail.agent
    if turn.did_not_work and turn.quoted and turn.history(agent):
        return await _next_step(expertise, turn, trail)
    may_move = not (trail.handoffs or turn.chosen or turn.private_to)
    if agent.id == ORCHESTRATOR and may_move:
        return await _front_desk(expertise, peers, turn, trail)
    if may_move:
        route = await expertise.route(turn.text, current=agent.id, history=turn.history(agent))
        if any(peer.id == route.agent for peer in peers):
            return Shift(route.agent)
    passage = await _best(expertise, turn, agent)
    return _quotation(passage, trail) if passage else NoAnswer()


async def _front_desk(
    expertise: Expertise, peers: Sequence[Agent], turn: Turn, trail: Trail
) -> Outcome | Shift:
    """The classifier named no specialist with confidence, so see whose documents answer."""
    route = await expertise.route(turn.text)
    agents = {agent.id: agent for agent in (trail.agent, *peers)}
    likely = [agents[id] for id in route.shares if id in agents][:MOST_CHOICES]
    passages = {agent.id: await _best(expertise, turn, agent) for agent in likely}
    able = [id for id, passage in passages.items() if passage]
    if (own := passages.get(ORCHESTRATOR)) and able[0] == ORCHESTRATOR:
        return _quotation(own, trail)
    if able and able == [likely[0].id]:
        return Shift(able[0])
    offered = [id for id in able or passages if id != ORCHESTRATOR]
    return Choice(offered) if offered else NoAnswer()


async def _best(expertise: Expertise, turn: Turn, agent: Agent) -> Passage | None:
    readers = turn.readers_of(agent)
    found = await retrieval.search(
        expertise, agent.id, turn.text, turn.history(agent), readers=readers
    )
    return found.passages[0] if found.answers else None


async def _next_step(expertise: Expertise, turn: Turn, trail: Trail) -> Outcome:
    """Another passage of an article already quoted, if search ranks one highly; else a person."""
    agent = trail.agent
    history = turn.history(agent)
    asked = " ".join([*(said.text for said in history if said.role == "user"), turn.text][-3:])
    found = await retrieval.search(
        expertise, agent.id, asked, readers=turn.readers_of(agent), limit=3
    )
    articles = {passage.article for passage in found.passages if key(passage) in turn.quoted}
    for passage in found.passages:
        if passage.article in articles and key(passage) not in turn.quoted:
            return _quotation(passage, trail)
    return Escalate(Reason.DID_NOT_WORK)


def _quotation(passage: Passage, trail: Trail) -> Quotation:
    trail.restricted |= bool(passage.article.audience)
    return Quotation(passage)
