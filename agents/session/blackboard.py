"""The notes that agents keep about a session. Each key has one owner and a version."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from agents.config.registry import Agent


class ForeignWrite(Exception):
    """Someone wrote a key that another owns."""


class StaleWrite(Exception):
    """A key changed since the writer read it."""


class Entry(NamedTuple):
    owner: str
    version: int
    value: Any
    private_to: str | None = None  # the only agent, and team, that may read it


class Blackboard:
    def __init__(self, stored: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        self.entries = {key: Entry(**entry) for key, entry in (stored or {}).items()}

    def stored(self) -> dict[str, Any]:
        return {key: entry._asdict() for key, entry in self.entries.items()}

    def version(self, key: str) -> int:
        return self.entries[key].version if key in self.entries else 0

    def write(self, key: str, entry: Entry) -> None:
        """Write `entry`, which must be its owner's next version of the key."""
        if key in self.entries and self.entries[key].owner != entry.owner:
            raise ForeignWrite(f"{key} belongs to {self.entries[key].owner}, not {entry.owner}")
        if entry.version != self.version(key) + 1:
            raise StaleWrite(f"{key} is at version {self.version(key)}")
        self.entries[key] = entry

    def note(self, agent: Agent, name: str, value: Any, *, owner: str | None = None) -> None:
        """Write one of an agent's keys. A private specialist shares its status only."""
        key = f"{agent.id}.{name}"
        private_to = agent.id if agent.config.private and name != "status" else None
        self.write(key, Entry(owner or agent.id, self.version(key) + 1, value, private_to))

    def get(self, agent_id: str, name: str) -> Any:
        entry = self.entries.get(f"{agent_id}.{name}")
        return entry.value if entry else None

    def seen_by(self, agent_id: str) -> dict[str, Any]:
        return {
            key: entry.value
            for key, entry in self.entries.items()
            if entry.value and entry.private_to in (None, agent_id)
        }

    def facts(self, agent_id: str) -> dict[str, str]:
        """The entities that this agent, or its staff, may know."""
        return {
            name: value
            for key, entities in self.seen_by(agent_id).items()
            if key.endswith(".entities")
            for name, value in entities.items()
        }

    def wipe(self, agent_id: str | None = None) -> None:
        """Blank what was derived from the requester's words: one agent's notes, or everyone's."""
        for key, entry in self.entries.items():
            if agent_id in (None, entry.owner) and not key.endswith((".status", ".staff_note")):
                self.entries[key] = entry._replace(version=entry.version + 1, value=None)
