"""Who is staff, who is an admin, and whose audiences a person is in.

A look-up that fails for now raises `PlatformError`, so that its job or click is tried again. One
that the platform refuses for good, as for a deleted group, finds nobody.
"""

import asyncio
import logging
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from agents.config.registry import Agent
from bot.desk.core.desk import Desk, Refused
from bot.desk.core.platform import Person, PlatformError, Undeliverable
from bot.domain.places import Place
from bot.store.tables import Escalation, Session

log = logging.getLogger(__name__)
T = TypeVar("T")

LOOKUP_SECONDS = 2  # a click or an event must be acknowledged within three


@dataclass(frozen=True, slots=True)
class Audience:
    """Who is asking, and who would read the answer."""

    person: Person | None
    readers: frozenset[str]
    requester: frozenset[str]
    outsider: bool  # the company's articles are not for this asker, or not for this channel
    overheard: bool  # the asker may read them, but a guest in the channel may not

    @classmethod
    def unknown(cls, who: str) -> "Audience":
        """For a request that must go on without its look-ups. It gets no article."""
        return cls(None, frozenset(), frozenset({who}), outsider=True, overheard=False)


async def _or(refused: T, lookup: Awaitable[T], seconds: float = LOOKUP_SECONDS) -> T:
    try:
        async with asyncio.timeout(seconds):
            return await lookup
    except Undeliverable as error:
        log.warning("lookup_refused", extra={"code": str(error)})
        return refused
    except TimeoutError:
        raise PlatformError("lookup_timeout") from None


async def person(desk: Desk, platform: str, who: str) -> Person | None:
    return await _or(None, desk.platforms[platform].directory.person(who))


async def expand(desk: Desk, platform: str, ids: Iterable[str]) -> frozenset[str]:
    ids = desk.ids_on(platform, ids)
    directory = desk.platforms[platform].directory
    nobody = frozenset[str]()
    return nobody.union(*await asyncio.gather(*(_or(nobody, directory.expand(id)) for id in ids)))


async def staff(desk: Desk, platform: str, team: Agent) -> frozenset[str]:
    """Those whom `staff:` names or, if it names nobody, the members of the private channel."""
    if desk.ids_on(platform, team.config.staff):
        return await expand(desk, platform, team.config.staff)
    members = desk.platforms[platform].directory.private_members(desk.channel_of(team, platform))
    return await _or(frozenset[str](), members)


async def staff_of(desk: Desk, platform: str, escalation: Escalation) -> frozenset[str]:
    """If its specialist has since been removed, those who can see its card may finish it."""
    if team := desk.registry.agents.get(escalation.team):
        return await staff(desk, platform, team)
    if escalation.channel == desk.channel_of(desk.registry.orchestrator, platform):
        return await staff(desk, platform, desk.registry.orchestrator)
    members = desk.platforms[platform].directory.private_members(escalation.channel)
    return await _or(frozenset[str](), members)


async def teams_of(desk: Desk, platform: str, who: str) -> frozenset[str]:
    teams = list(desk.registry.agents.values())
    staffs = await asyncio.gather(*(staff(desk, platform, team) for team in teams))
    return frozenset(team.id for team, people in zip(teams, staffs, strict=True) if who in people)


async def is_admin(desk: Desk, platform: str, who: str) -> bool:
    return who in await expand(desk, platform, desk.config.admins)


async def require_admin(desk: Desk, platform: str, who: str) -> None:
    if not await is_admin(desk, platform, who):
        raise Refused(desk.words("only_admins"))


async def identities(desk: Desk, platform: str, who: str) -> frozenset[str]:
    """A person's id, and those of their groups that the desk folder names in an audience."""
    named = list(desk.expertise.audiences | desk.registry.audiences)
    members = await asyncio.gather(*(expand(desk, platform, [id]) for id in named))
    return frozenset({who, *(id for id, group in zip(named, members, strict=True) if who in group)})


async def teams_for(desk: Desk, session: Session) -> list[Agent]:
    """The teams that the requester may use."""
    own = await identities(desk, session.platform, session.requester)
    return [agent for agent in desk.registry.front if agent.is_open_to(own)]


async def audience(desk: Desk, place: Place, who: str) -> Audience:
    config, directory = desk.config, desk.platforms[place.platform].directory

    async def guests_overhear() -> bool:
        if place.direct or place.external or config.allow_guests:
            return False
        return await _or(True, directory.has_guests(place.conversation), seconds=20)

    asker, own, overheard = await asyncio.gather(
        _or(None, directory.person(who), seconds=10),
        identities(desk, place.platform, who),
        guests_overhear(),
    )
    if place.external:
        outsider = not config.allow_external_channels
    else:
        outsider = not config.allow_guests and (asker is None or asker.guest)
    # What is open to the channel stays open to the asker when the reply moves to their messages.
    readers = own if place.direct else frozenset({place.conversation})
    return Audience(asker, readers, own | readers, outsider, overheard and not outsider)
