"""An agent's search of its documents, for those who will read the reply."""

from collections.abc import Sequence

from agents import tracing
from agents.llm.transcript import Said
from agents.routing.expertise import Expertise, Found


async def search(
    expertise: Expertise,
    agent_id: str,
    question: str,
    history: Sequence[Said] = (),
    *,
    readers: frozenset[str],
    limit: int = 5,
) -> Found:
    source = {"gen_ai.data_source.id": agent_id}
    with tracing.operation("retrieval", agent_id, agent_id, source) as span:
        found = await expertise.search(agent_id, question, history, readers=readers, limit=limit)
        span.set_attribute("desk.passages", len(found.passages))
        return found
