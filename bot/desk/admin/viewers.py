"""Who is looking, and which sessions they may read."""

import asyncio
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import ColumnElement, false

from bot.desk.core import people
from bot.desk.core.desk import Desk
from bot.domain import visibility
from bot.domain.inputs import SlashCommand
from bot.domain.session import Status
from bot.store.tables import Session


class Access(StrEnum):
    EVERYONE = "everyone"
    STAFF = "staff"  # and admins
    READERS = "readers"  # admins, and the staff of a private team
    ADMINS = "admins"


@dataclass(frozen=True, slots=True)
class Viewer:
    person: str
    admin: bool
    teams: frozenset[str]
    private_teams: frozenset[str]

    def has(self, access: Access) -> bool:
        match access:
            case Access.EVERYONE:
                return True
            case Access.STAFF:
                return self.admin or bool(self.teams)
            case Access.READERS:
                return self.admin or bool(self.private_teams)
            case Access.ADMINS:
                return self.admin

    @property
    def roles(self) -> list[visibility.Viewer]:
        return [*map(visibility.Staff, self.teams), *([visibility.Admin()] if self.admin else [])]

    def may_read(self, session: Session) -> bool:
        """Until its first turn has screened it, any session may be about to turn private."""
        screened = session.private_to or session.turns > 0 or session.status is not Status.OPEN
        follows = (visibility.may_follow(role, session.visibility) for role in self.roles)
        return bool(screened) and any(follows)

    @property
    def readable(self) -> ColumnElement[bool]:
        """`may_read`, in SQL."""
        screened = (Session.turns > 0) | (Session.status != Status.OPEN)
        ordinary = Session.private_to.is_(None) & screened if self.admin else false()
        return ordinary | Session.private_to.in_(self.teams)


@dataclass(frozen=True, slots=True)
class Asked(SlashCommand):
    """A command whose sender has been looked up, and may use it."""

    viewer: Viewer


async def look_up(desk: Desk, platform: str, person: str) -> Viewer:
    admin, teams = await asyncio.gather(
        people.is_admin(desk, platform, person), people.teams_of(desk, platform, person)
    )
    private = frozenset(team for team in teams if desk.agent(team).config.private)
    return Viewer(person, admin, teams, private)
