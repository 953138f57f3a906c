"""An agent's search, traced."""

from collections.abc import Sequence

from agents import tracing
from agents.llm.transcript import Said
from agents.routing.expertise import Expertise, Found
from knowledge.articles import Scope


async def search(
    expertise: Expertise,
    scope: Scope,
    question: str,
    history: Sequence[Said] = (),
    *,
    limit: int = 10,
) -> Found:
    agent = scope.favoured or ""
    with tracing.operation("retrieval", agent, agent, {"gen_ai.data_source.id": agent}) as span:
        found = await expertise.search(scope, question, history, limit=limit)
        span.set_attribute("desk.passages", len(found.passages))
        return found
