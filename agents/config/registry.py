"""The agents of one desk, as its folder describes them."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agents.config.catalogue import Catalogue
from agents.config.keys import AgentConfig, DeskConfig
from agents.config.steps import Runbook
from knowledge.articles import Article, Folder, Scope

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

    def shares_articles_with(self, other: "Agent") -> bool:
        """Whether the other agent may answer from this one's articles."""
        config = self.config
        keeps_them = config.private or config.remote or not config.takes_requests
        # What staff must review before it is said may not be said by an agent that has no review.
        unreviewed = config.draft and not other.config.draft
        return other.id == self.id or not (keeps_them or unreviewed)

    def own_articles(self, readers: frozenset[str] = frozenset()) -> Scope:
        return Scope(frozenset({self.id}), readers, self.id)


@dataclass(frozen=True)
class Registry:
    path: Path
    config: DeskConfig
    agents: Mapping[str, Agent]  # the orchestrator first, then the specialists by id
    catalogue: Catalogue = field(default_factory=Catalogue)
    runbooks: Mapping[str, Runbook] = field(default_factory=dict)

    @functools.cached_property
    def audiences(self) -> frozenset[str]:
        """Every id that limits a tool or a runbook."""
        return self.catalogue.audiences.union(*(r.audience for r in self.runbooks.values()))

    @functools.cached_property
    def subscribed(self) -> frozenset[str]:
        """The kinds of event that start a runbook, or that one waits for."""
        awaited = (
            step.until for runbook in self.runbooks.values() for step in runbook.steps.values()
        )
        return frozenset(
            filter(None, [*(runbook.on for runbook in self.runbooks.values()), *awaited])
        )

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

    def scope(self, agent: Agent, readers: frozenset[str]) -> Scope:
        """The articles from which an agent may answer these readers."""
        others = (
            owner.id
            for owner in self.agents.values()
            if owner.is_open_to(readers) and owner.shares_articles_with(agent)
        )
        return Scope(frozenset({agent.id, *others}), readers, agent.id)

    def is_restricted(self, article: Article) -> bool:
        """Whether some employees may not read it."""
        return bool(article.audience or self.agents[article.team].config.audience)

    def actions(self, article: Article) -> dict[str, str]:
        """The label of each of its team's tools that has a button on this article, by tool."""
        tools = {
            name: self.catalogue.tools[name] for name in self.agents[article.team].config.tools
        }
        return {n: t.label for n, t in tools.items() if t.article == article.path and t.label}
