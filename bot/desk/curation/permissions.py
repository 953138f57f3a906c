"""Who may look after a team's articles."""

from bot.desk.core import people
from bot.desk.core.desk import Desk, Refused
from bot.domain.inputs import Action


async def require(desk: Desk, action: Action, team_id: str, *, admins: bool = True) -> None:
    """Its staff may and, unless it is private, so may `admins`."""
    team = desk.registry.agents.get(team_id)
    if team is None:
        raise Refused(desk.words("no_such_team"))
    if action.person in await people.staff(desk, action.platform, team):
        return
    open_to_admins = admins and not team.config.private
    if not (open_to_admins and await people.is_admin(desk, action.platform, action.person)):
        raise Refused(desk.words("only_staff", team=team.team))
