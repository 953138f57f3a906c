"""The rules of a desk folder that span several keys or files."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agents.config.keys import DeskConfig
from agents.config.mistakes import Mistake, suggest
from agents.config.registry import ORCHESTRATOR, Agent
from knowledge.articles import Folder


@dataclass(frozen=True, slots=True)
class _Use:
    """An agent's use of a folder."""

    file: Path
    key: str  # empty for the agent's own folder
    agent: Agent
    folder: Folder

    @property
    def audiences(self) -> list[frozenset[str]]:
        return [ids for ids in (self.folder.audience, frozenset(self.agent.config.audience)) if ids]


def check(desk: DeskConfig, agents: Mapping[Path, Agent], ids: Sequence[str]) -> Iterator[Mistake]:
    """`agents` are by their file, the orchestrator first; `ids` include those with broken files."""
    yield from _urgent_agents(desk, next(iter(agents)), ids)
    yield from _former_names(agents, ids)
    for file, agent in agents.items():
        for channel in agent.config.escalation_channel:
            yield from _escalation_channel(desk, file, agent, channel, [*agents.values()])
        if len(agent.config.escalation_channel) != len(desk.escalation_channel):
            problem = "it does not have as many channels as the desk's, one for each platform"
            yield Mistake(file, "escalation_channel", problem, "List one for each platform")
    uses = [use for file, agent in agents.items() for use in _uses(file, agent)]
    for use in uses:
        if not use.folder.path.is_dir():
            problem = f"there is no folder at {use.folder.path}"
            fix = f"Name a folder; a relative path starts at {use.file.parent}"
            yield Mistake(use.file, use.key, problem, fix)
    for use, closed in itertools.permutations(uses, 2):
        if _opens(use, closed):
            yield _leak(use, closed)


def overlap(one: Path, other: Path) -> bool:
    one, other = one.resolve(), other.resolve()
    return one.is_relative_to(other) or other.is_relative_to(one)


def _urgent_agents(desk: DeskConfig, file: Path, ids: Sequence[str]) -> Iterator[Mistake]:
    for number, topic in enumerate(desk.urgent, 1):
        if topic.agent and topic.agent not in (ORCHESTRATOR, *ids):
            fix = suggest(topic.agent, ids, "Name a specialist's folder, or remove the key")
            problem = f"there is no specialist `{topic.agent}`"
            yield Mistake(file, f"urgent[{number}].agent", problem, fix)


def _former_names(agents: Mapping[Path, Agent], ids: Sequence[str]) -> Iterator[Mistake]:
    taken = {ORCHESTRATOR, *ids}
    for file, agent in agents.items():
        for name in agent.config.formerly:
            if name in taken:
                problem = f"`{name}` is another agent's name, now or formerly"
                yield Mistake(file, "formerly", problem, "List only folders that no longer exist")
            taken.add(name)


def _escalation_channel(
    desk: DeskConfig, file: Path, agent: Agent, channel: str, agents: list[Agent]
) -> Iterator[Mistake]:
    inherited = agent.id != ORCHESTRATOR and channel in desk.escalation_channel
    if channel in desk.help_channels + desk.mention_only_channels and not inherited:
        problem = f"{channel} is also a help channel, where every requester would see the cards"
        yield Mistake(file, "escalation_channel", problem, "Use a channel for staff only")
    sharers = [
        a.id for a in agents if channel in a.config.escalation_channel and not a.config.private
    ]
    if agent.config.private and sharers:
        sharer = "the whole desk" if inherited else f"`{sharers[0]}`"
        problem = f"a private specialist's escalations would be seen by the staff of {sharer}"
        fix = "Give it a private channel of its own"
        yield Mistake(file, "escalation_channel", problem, fix)


def _uses(file: Path, agent: Agent) -> Iterator[_Use]:
    own = len(agent.folders) - len(agent.config.documents)
    for number, folder in enumerate(agent.folders, 1 - own):
        yield _Use(file, f"documents[{number}].path" if number else "", agent, folder)


def _opens(use: _Use, closed: _Use) -> bool:
    """Whether `use` would show the documents of `closed` to people it keeps them from."""
    if closed.key and not use.key and not closed.folder.audience:
        return False  # to borrow from an open agent's own folder does not close it
    less_private = closed.agent.config.private and not use.agent.config.private
    wider = any(all(not ids <= limit for ids in use.audiences) for limit in closed.audiences)
    if not (less_private or wider) or not overlap(use.folder.path, closed.folder.path):
        return False
    # Among one agent's folders, a document belongs to the innermost.
    is_around = use.folder.path.resolve() in closed.folder.path.resolve().parents
    return not (use.agent is closed.agent and is_around)


def _leak(use: _Use, closed: _Use) -> Mistake:
    blamed = use if use.key or not closed.key else closed
    problem = (
        f"`{use.agent.id}` reads {use.folder.path}, which overlaps {closed.folder.path}, "
        f"a {'restricted' if closed.audiences else 'private'} folder of `{closed.agent.id}`"
    )
    return Mistake(blamed.file, blamed.key, problem, "Keep the two in separate folders")
