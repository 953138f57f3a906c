"""Who may look after a team's articles."""

from bot.desk.core import people
from bot.desk.core.desk import Desk, Refused
from bot.domain.commands import Command


async def require(desk: Desk, command: Command, team_id: str, *, admins: bool = True) -> None:
    """Its staff may and, unless it is private, so may `admins`."""
    team = desk.registry.agents.get(team_id)
    if team is None:
        raise Refused(desk.words("no_such_team"))
    if command.actor.person in await people.staff(desk, command.actor.platform, team):
        return
    open_to_admins = admins and not team.config.private
    if not (
        open_to_admins and await people.is_admin(desk, command.actor.platform, command.actor.person)
    ):
        raise Refused(desk.words("only_staff", team=team.team))
