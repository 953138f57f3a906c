"""A verified activity goes to the desk. Teams is answered only once the desk has stored it."""

import hashlib
import re
from dataclasses import dataclass

from bot.desk import dispatch
from bot.desk.admin import commands, home
from bot.desk.conversation import edits, intake
from bot.desk.core import work as works
from bot.desk.core.desk import Desk
from bot.domain.inputs import Incoming, Revision, SlashCommand
from bot.domain.places import Place
from bot.platforms.teams import activities, clicks, ids
from bot.platforms.teams.activities import Activity
from bot.platforms.teams.api import Json
from bot.platforms.teams.platform import Teams
from bot.views.content import Content

# Nobody else can be mentioned in a one-to-one chat, so a sign-in address can name a person:
# as a command's only argument, or as the value of a filter.
_ADDRESS = re.compile(r"(?:^\w+\s+(?=\S+$)|(?<=\w:))@?([\w.+'-]{1,64}@[\w.-]+\w)")


@dataclass(frozen=True)
class Listeners:
    desk: Desk
    teams: Teams

    async def receive(self, activity: Activity) -> Json | None:
        """Returns the body of the reply to an invoke."""
        place, person = activity.place, activity.person
        if place is None:
            return None
        channel = "" if place.direct else place.conversation
        team = activity.channel_data.team.id
        if place.direct or team:
            await self.teams.api.remember(channel, team, activity.service_url)
        if person is None:
            return None
        if activity.type == "invoke":
            return await self._invoke(activity, place, person)
        if activity.type == "message" and (text := activities.command(activity)) is not None:
            if await self._is_new(activity):
                shown = await dispatch.explained(self.desk, self._command(activity, person, text))
                await self.teams.whisper(person, shown)
            return None
        match given := activities.translate(activity, place, person):
            case Incoming():
                await intake.receive(self.desk, given)
            case Revision():
                await edits.apply(self.desk, given)
        return None

    async def _invoke(self, activity: Activity, place: Place, person: str) -> Json | None:
        match activity.value:
            case {"action": {"data": dict(data)}} | {"data": dict(data)}:
                click = clicks.Click(self.desk, self.teams, person, data)
            case _:
                click = clicks.Click(self.desk, self.teams, person, {})
        match activity.name:
            case "adaptiveCard/action" if await self._is_new(activity):
                return await click.on_card(in_chat=place.direct)
            case "adaptiveCard/action":
                return clicks.notice("")
            case "task/fetch":
                return await click.in_dialog()
            case "task/submit" if await self._is_new(activity):
                return await click.in_dialog()
        return None

    async def _command(self, activity: Activity, person: str, text: str) -> Content:
        if text.lower() in ("", "home"):
            return await home.page(self.desk, ids.PLATFORM, person)
        directory = self.teams.directory
        for who in activity.mentioned:
            if ids.is_member(who.id):
                # Teams can send each word of a name as a mention of its own.
                named = await directory.object_id(activity.conversation.id, who.id)
                text = re.sub(rf"(?:{re.escape(who.id)} ?)+", f"{named} ", text)
        if (found := _ADDRESS.search(text)) and (user := await directory.user(found[1])):
            text = re.sub(f"@?{re.escape(found[1])}", user.id, text)
        text = " ".join(w.lower() if ids.is_object(w) else w for w in text.split(" "))
        return await commands.run(self.desk, SlashCommand(ids.PLATFORM, person, text))

    async def _is_new(self, activity: Activity) -> bool:
        """Teams repeats an activity that is answered slowly. Intake has its own guard."""
        key = hashlib.sha256(f"{activity.conversation.id}/{activity.id}".encode()).hexdigest()
        async with works.begin(self.desk) as work:
            return await work.first_time(f"activity:{key}")
