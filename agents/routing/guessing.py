"""Whose subject a new request is: the classifier's view and the search's, taken together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agents.config.registry import ORCHESTRATOR, Agent
from agents.routing import classifier, router
from agents.routing.expertise import Expertise
from knowledge.articles import Scope
from knowledge.search import questions


@dataclass(frozen=True, slots=True)
class Guess:
    agent: str
    sure: bool = False
    covered: bool = False  # the articles plainly cover the subject


async def first_agent(
    expertise: Expertise, text: str, agents: Sequence[Agent], readers: frozenset[str]
) -> Guess:
    """The orchestrator has what is unclear, and what has questions for several specialists."""
    if len(parts := questions.split(text)) > 1:
        owners = {(await guess(expertise, part, agents, readers)).agent for part in parts}
        if len(owners - {ORCHESTRATOR}) > 1:
            return Guess(ORCHESTRATOR)
    return await guess(expertise, text, agents, readers)


async def guess(
    expertise: Expertise, text: str, agents: Sequence[Agent], readers: frozenset[str]
) -> Guess:
    """One of `agents`, or the orchestrator. Private articles vote too, since only a name leaves."""
    ids = frozenset({ORCHESTRATOR, *(agent.id for agent in agents)})
    route = await expertise.route(text)
    if route.confident and route.agent in ids:
        return Guess(route.agent, sure=True)
    found = await expertise.search(Scope(ids, readers), text)
    if not found.relevant:
        return Guess(route.agent if route.familiar and route.agent in ids else ORCHESTRATOR)
    shares = {id: route.shares.get(id, 0) / 2 for id in sorted(ids)}
    votes = classifier.softmax(np.array(found.scores, np.float32))
    for passage, vote in zip(found.passages, votes, strict=True):
        shares[passage.article.team] += vote / 2
    best = max(shares, key=shares.__getitem__)
    return Guess(
        best, found.convincing and bool(shares[best] >= router.CONFIDENT_SHARE), found.convincing
    )


def is_costly_if_wrong(agent: Agent) -> bool:
    """A wrong guess would move the thread to a direct message, or send the words outside."""
    return bool(agent.config.private or agent.config.audience or agent.config.remote)
