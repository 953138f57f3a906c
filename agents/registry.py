"""The agents of one desk, as its folder describes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agents.config import AgentConfig, DeskConfig
from knowledge.articles import Folder

ORCHESTRATOR = "orchestrator"


@dataclass(frozen=True, slots=True)
class Agent:
    """A specialist or the orchestrator.

    What `agent.yml` leaves out of its escalation channel, staff, backup and hours has been filled
    in from `desk.yml`, except that an agent with its own channel inherits no staff, and a private
    one inherits no backup.
    """

    id: str
    config: AgentConfig
    folders: tuple[Folder, ...]
    team: str

    def is_open_to(self, readers: frozenset[str]) -> bool:
        return not self.config.audience or not readers.isdisjoint(self.config.audience)


@dataclass(frozen=True, slots=True)
class Registry:
    path: Path
    config: DeskConfig
    agents: Mapping[str, Agent]  # the orchestrator first, then the specialists by id

    @property
    def orchestrator(self) -> Agent:
        return self.agents[ORCHESTRATOR]

    @property
    def specialists(self) -> list[Agent]:
        return self.front[1:]

    @property
    def front(self) -> list[Agent]:
        """The orchestrator and the specialists, without the agents that only do tasks."""
        return [agent for agent in self.agents.values() if agent.config.takes_requests]
