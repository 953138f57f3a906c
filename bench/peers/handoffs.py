"""The desk in the OpenAI Agents SDK: handoffs, a SQLAlchemy session, and LiteLLM for Claude."""

import os

import front
import uvloop
from agents.extensions.handoff_prompt import prompt_with_handoff_instructions
from agents.extensions.memory import SQLAlchemySession
from agents.extensions.models.litellm_model import LitellmModel
from agents.run import CallModelData, ModelInputData
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import text
from sqlalchemy.ext.asyncio import create_async_engine

from agents import Agent, ModelSettings, RunConfig, Runner, function_tool, set_tracing_disabled

# The SDK keeps a thread's messages, and leaves it to the application to keep its last agent.
CREATE = text("CREATE TABLE last_agents (thread text PRIMARY KEY, agent text)")
READ = text("SELECT agent FROM last_agents WHERE thread = :thread")
WRITE = text(
    "INSERT INTO last_agents VALUES (:thread, :agent) "
    "ON CONFLICT (thread) DO UPDATE SET agent = excluded.agent"
)
# After the system prompt, and after the history.
BREAKPOINTS = [{"location": "message", "role": "system"}, {"location": "message", "index": -2}]


def team(setup: front.Setup) -> dict[str, Agent]:
    model = LitellmModel(
        f"anthropic/{setup.model}",
        os.environ["ANTHROPIC_BASE_URL"],
        os.environ["ANTHROPIC_API_KEY"],
    )
    caching = {"cache_control_injection_points": BREAKPOINTS} if setup.tuned else None
    agents = {
        name: Agent(
            name=name,
            handoff_description=description,
            instructions=prompt_with_handoff_instructions(setup.prompt(name)),
            tools=[] if setup.tuned else [function_tool(setup.search_of(name))],
            model=model,
            model_settings=ModelSettings(max_tokens=front.MAX_TOKENS, extra_args=caching),
        )
        for name, description in setup.descriptions.items()
    }
    for agent in agents.values():
        agent.handoffs = [other for other in agents.values() if other is not agent]
    return agents


async def main() -> None:
    set_tracing_disabled(True)
    setup = front.Setup()
    agents = team(setup)
    address = conninfo_to_dict(os.environ["DATABASE_URL"])
    address["database"] = address.pop("dbname")
    engine = create_async_engine(
        "postgresql+asyncpg://", connect_args=address, pool_size=front.CONNECTIONS
    )
    autocommit = engine.execution_options(isolation_level="AUTOCOMMIT")
    await SQLAlchemySession("", engine=engine, create_tables=True).get_items()
    async with autocommit.connect() as connection:
        await connection.execute(CREATE)

    async def retrieve_first(call: CallModelData[None]) -> ModelInputData:
        contents = [item["content"] for item in call.model_data.input if "role" in item]
        said = [content if isinstance(content, str) else content[0]["text"] for content in contents]
        turns = await setup.retrieved(call.agent.name, said)
        items = [{"role": role, "content": content} for role, content in turns]
        return ModelInputData(items, call.model_data.instructions)

    config = RunConfig(call_model_input_filter=retrieve_first if setup.tuned else None)

    async def answer(thread: str, message: str) -> tuple[str, str]:
        async with autocommit.connect() as connection:
            agent = agents[await connection.scalar(READ, {"thread": thread}) or front.TRIAGE]
        session = SQLAlchemySession(thread, engine=engine)
        result = await Runner.run(agent, message, session=session, run_config=config)
        if result.last_agent is not agent:
            async with autocommit.connect() as connection:
                await connection.execute(WRITE, {"thread": thread, "agent": result.last_agent.name})
        return result.last_agent.name, result.final_output

    await setup.serve(answer)


if __name__ == "__main__":
    uvloop.run(main())
