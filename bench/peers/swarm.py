"""The desk in langgraph-swarm: handoff tools, and checkpoints in Postgres."""

import os
from collections.abc import Awaitable, Callable

import front
import uvloop
from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    ModelRequest,
    ModelResponse,
    wrap_model_call,
)
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AnyMessage, SystemMessage, convert_to_messages
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import StateGraph
from langgraph_swarm import create_handoff_tool, create_swarm
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool


def cached(text: str) -> list[str | dict[str, object]]:
    return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]


def is_said(message: AnyMessage) -> bool:
    return message.type == "human" or (message.type == "ai" and not message.tool_calls)


def retrieving_first(setup: front.Setup, agent: str) -> AgentMiddleware:
    """The stock caching middleware marks the last block, whose passages never come again."""

    @wrap_model_call
    async def retrieve_first(
        request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        said = [message.text for message in request.messages if is_said(message)]
        messages = convert_to_messages(await setup.retrieved(agent, said))
        if len(messages) > 1:
            messages[-2].content = cached(messages[-2].text)
        system = SystemMessage(cached(setup.prompt(agent)))
        return await handler(request.override(system_message=system, messages=messages))

    return retrieve_first


def swarm(setup: front.Setup) -> StateGraph:
    model = ChatAnthropic(
        model=setup.model, max_tokens=front.MAX_TOKENS, base_url=os.environ["ANTHROPIC_BASE_URL"]
    )
    handoffs = {
        name: create_handoff_tool(agent_name=name, description=f"Transfer to {name}: {description}")
        for name, description in setup.descriptions.items()
    }
    agents = []
    for name in handoffs:
        others = [tool for other, tool in handoffs.items() if other != name]
        agent = create_agent(
            model,
            tools=others if setup.tuned else [setup.search_of(name), *others],
            system_prompt=setup.prompt(name),
            middleware=[retrieving_first(setup, name)] if setup.tuned else [],
            name=name,
        )
        agents.append(agent)
    return create_swarm(agents, default_active_agent=front.TRIAGE)


async def main() -> None:
    setup = front.Setup()
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with AsyncConnectionPool(
        os.environ["DATABASE_URL"], max_size=front.CONNECTIONS, kwargs=options, open=False
    ) as pool:
        checkpointer = AsyncPostgresSaver(pool)
        await checkpointer.setup()
        graph = swarm(setup).compile(checkpointer=checkpointer)

        async def answer(thread: str, message: str) -> tuple[str, str]:
            state = await graph.ainvoke(
                {"messages": [{"role": "user", "content": message}]},
                {"configurable": {"thread_id": thread}},
                durability="exit" if setup.tuned else None,  # one checkpoint a turn
            )
            return state.get("active_agent", front.TRIAGE), state["messages"][-1].text

        await setup.serve(answer)


if __name__ == "__main__":
    uvloop.run(main())
