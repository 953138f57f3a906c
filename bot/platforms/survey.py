"""`desk doctor`'s survey of a platform: who can read which channel, and who can claim."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from agents.config.registry import ORCHESTRATOR, Agent, Registry
from bot.desk.core.platform import Undeliverable
from bot.platforms.findings import Findings, ok, problem, warning

MOST_NAMED = 8


@dataclass(frozen=True, slots=True)
class Room:
    name: str
    private: bool
    shared: bool
    members: set[str]
    guests: set[str]
    archived: bool = False
    has_app: bool = True


class Site(Protocol):
    """What a platform can say about its channels and people. A look-up raises `Undeliverable`."""

    how_to_add: str

    def owns(self, id: str) -> bool: ...

    async def room(self, channel: str) -> Room: ...

    async def people(self, person_or_group: str) -> set[str]: ...

    def name(self, person: str) -> str: ...


class Survey:
    def __init__(self, site: Site, registry: Registry) -> None:
        self._site, self._registry, self._config = site, registry, registry.config
        self._unknown: dict[str, str] = {}

    async def everything(self) -> Findings:
        listening = (*self._config.help_channels, *self._config.mention_only_channels)
        for channel in dict.fromkeys(self._own(listening)):
            async for finding in self._channel(channel, None):
                yield finding
        for team in self._registry.front:
            if not (channels := self._own(team.config.escalation_channel)):
                yield problem(
                    f"{team.config.name} has no escalation channel here, so requests for a person "
                    "reach nobody.",
                    "Add a channel's id to its `escalation_channel`, which can be a list.",
                )
            for channel in channels[:1]:
                async for finding in self._channel(channel, team):
                    yield finding
        if not await self._people(self._config.admins):
            yield warning("Nobody is told when a post fails.", "Name `admins` in desk.yml.")
        for id, why in self._unknown.items():
            yield problem(f"The desk folder names {id}, which {why}.", "Correct or remove the id.")

    async def _channel(self, channel: str, team: Agent | None) -> Findings:
        role = "help channel"
        if team:
            role = f"escalation channel of {'the desk' if team.id == ORCHESTRATOR else team.id}"
        try:
            room = await self._site.room(channel)
        except Undeliverable as error:
            fix = f"Check the id. {self._site.how_to_add}"
            yield problem(f"{channel} ({role}) cannot be seen ({error}).", fix)
            return
        name = f"#{room.name} ({role})"
        if room.archived:
            yield problem(f"{name} is archived.", "Unarchive it, or name another channel.")
        elif not room.has_app:
            yield problem(f"The app is not in {name}.", self._site.how_to_add)
        else:
            if team:
                checking = self._escalation_channel(name, room, team)
            else:
                checking = self._help_channel(name, room)
            for finding in [finding async for finding in checking] or [ok(f"{name} is in order.")]:
                yield finding

    async def _help_channel(self, name: str, room: Room) -> Findings:
        if room.shared and not self._config.allow_external_channels:
            yield problem(
                f"{name} is shared with another organisation, so nobody gets an answer there.",
                "Use an internal channel, or set `allow_external_channels: true`.",
            )
        elif (guests := self._named(room.guests)) and not self._config.allow_guests:
            yield warning(
                f"{name} has guests, so every answer moves to a direct message: {guests}.",
                "Remove them from the channel, or set `allow_guests: true`.",
            )

    async def _escalation_channel(self, name: str, room: Room, team: Agent) -> Findings:
        members = room.members
        exposure = problem if team.config.private else warning
        if not room.private:
            yield exposure(f"{name} is public, so anyone can read its cards.", "Make it private.")
        if room.shared:
            yield problem(f"{name} is shared with another organisation.", "Use an internal one.")
        if guests := self._named(room.guests):
            yield exposure(f"Guests can read {name}: {guests}.", "Remove them from the channel.")
        staff = members if room.private else set()
        if self._own(team.config.staff):
            staff = await self._people(team.config.staff)
        if not staff & members:
            fix = "Add staff to the channel. If it is public, name them under `staff:` too."
            yield problem(f"{name} has no staff, so nobody can claim a request.", fix)
        elif others := self._named(members - staff):
            fix = "Remove them from the channel, or add them to `staff:`."
            yield exposure(f"People who are not staff can read {name}: {others}.", fix)
        topics = [topic for topic in self._config.urgent if topic.agent == team.id]
        contacts = [id for topic in topics for id in topic.contact]
        for role, ids, level in (
            ("Staff", team.config.staff, warning),
            ("The backup", team.config.backup, warning),
            ("An urgent contact", contacts, problem),
        ):
            absent = self._named(await self._people(ids) - members)
            if absent and room.private:
                fix = "Add them to the channel, or name someone who is in it."
                yield level(f"{role} cannot open the cards in {name}: {absent}.", fix)

    async def _people(self, ids: Iterable[str]) -> set[str]:
        found: set[str] = set()
        for id in self._own(ids):
            try:
                found |= await self._site.people(id)
            except Undeliverable as error:
                self._unknown[id] = f"cannot be looked up ({error})"
        return found

    def _named(self, ids: set[str]) -> str:
        names = sorted(map(self._site.name, ids))
        more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
        return ", ".join(names[:MOST_NAMED]) + more

    def _own(self, ids: Iterable[str]) -> list[str]:
        return [id for id in ids if self._site.owns(id)]
