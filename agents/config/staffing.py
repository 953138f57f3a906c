"""Choosing who does a task. A model names the skill, and code picks the agent."""

from collections.abc import Callable, Collection

from agents.config.keys import PricedModel
from agents.config.registry import ORCHESTRATOR, Agent, Registry

# A nominal task, by which agents are compared.
INPUT_TOKENS = 4000
OUTPUT_TOKENS = 500


class NoSuchAgent(Exception):
    """A planning error. The message says what to change."""


def skills(registry: Registry, readers: frozenset[str]) -> list[str]:
    """What a planner may ask for on behalf of these readers."""
    agents = [agent for agent in _workers(registry) if agent.is_open_to(readers)]
    return sorted({skill for agent in agents for skill in skills_of(agent)})


def estimate(registry: Registry, agent: Agent, tokens: int = INPUT_TOKENS) -> float:
    """Dollars for a task of this much input: one uncached call, or two for an agent with tools."""
    price: PricedModel = getattr(registry.config.tiers, agent.config.tier)
    calls = 2 if agent.config.tools else 1
    return calls * (tokens * price.input + OUTPUT_TOKENS * price.output) / 1e6


def choose(
    registry: Registry,
    skill: str,
    *,
    tokens: int = 0,
    private_to: str | None = None,
    readers: frozenset[str] = frozenset(),
    unavailable: Collection[str] = (),
) -> Agent:
    """The cheapest healthy agent that has the skill, fits the input and may see the data."""
    wanted, known = skill.strip().casefold(), ", ".join(skills(registry, readers)) or "none"
    needs: list[tuple[Callable[[Agent], bool], str]] = [
        (
            lambda agent: wanted in skills_of(agent) and agent.is_open_to(readers),
            f"is open to this requester. The skills are: {known}",
        ),
        (
            lambda agent: private_to in (None, agent.id),
            f"may see data that is private to `{private_to}`. Leave that data out of the task",
        ),
        (
            lambda agent: tokens <= agent.config.input_limit,
            f"takes {tokens} tokens of input. Split the task, or pass less",
        ),
        (
            lambda agent: agent.id not in unavailable,
            "is in service. Use another skill, or give the task to a person",
        ),
    ]
    able = _workers(registry)
    for meets, otherwise in needs:
        if not (able := list(filter(meets, able))):
            raise NoSuchAgent(f"No agent with the skill `{skill}` {otherwise}.")
    return min(able, key=lambda agent: estimate(registry, agent, tokens or INPUT_TOKENS))


def _workers(registry: Registry) -> list[Agent]:
    return [agent for agent in registry.agents.values() if agent.id != ORCHESTRATOR]


def skills_of(agent: Agent) -> set[str]:
    """An agent that lists none is asked for by its id."""
    return {skill.casefold() for skill in agent.config.skills or (agent.id,)}
