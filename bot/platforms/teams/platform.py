"""The desk's posts, as calls to Teams."""

import contextlib
import datetime

from microsoft_teams.api.activities.message import MessageActivityInput
from microsoft_teams.api.models.attachment import Attachment

from bot.desk.core import work as works
from bot.desk.core.desk import Desk
from bot.desk.core.platform import Undeliverable
from bot.domain.inputs import File
from bot.domain.places import Place
from bot.platforms.teams import api, cards, files, ids
from bot.platforms.teams.api import Api, Json
from bot.platforms.teams.directory import TeamsDirectory
from bot.platforms.teams.names import Names
from bot.views.content import Aside, Channel, Content, clipped

WORKING = "1f440_eyes"
MOST_SEARCHED = 200  # messages, newest first


class Teams:
    def __init__(self, desk: Desk, microsoft: Api) -> None:
        self.api, self._desk = microsoft, desk
        self.directory = TeamsDirectory(microsoft)

    def owns(self, id: str) -> bool:
        return ids.is_ours(id)

    def names(self, *, notify: bool = False) -> Names:
        return Names(self.api, self.directory, self._desk.words, notify)

    async def named(self, content: Content, *, notify: bool = False) -> Content:
        return Content(await self.names(notify=notify).parts(content.parts), content.persona)

    def card(self, named: Content, surface: cards.Surface) -> Json:
        return cards.card(named, surface, self._desk.words("teams_shortened"))

    async def whisper(self, person: str, content: Content) -> None:
        """Put a note for someone in the outbox, behind their other notes."""
        async with works.begin(self._desk) as work:
            chat = Place(ids.PLATFORM, person, direct=True)
            work.post(chat, content, lane=f"notes:{person}", only_for=person)

    async def send(self, post: str, place: Place, content: Content, only_for: str | None) -> str:
        if only_for:
            place, content = Place(ids.PLATFORM, only_for), self._note(place, content)
        message = await self._message(None if only_for else post, place, content)
        address = await self._address(place)
        with api.sorted_errors():
            conversations = (await self.api.connector()).conversations
            return (await conversations.create_activity(address, message)).id

    async def find(self, post: str, place: Place, since: datetime.datetime) -> list[str]:
        """An app cannot read a chat, or a channel whose team has not consented: it finds none."""
        seen: list[Json] = []
        with contextlib.suppress(Undeliverable):
            path = f"{(await self.directory.channel(place.conversation)).path}/messages"
            path += f"/{place.thread}/replies" if place.thread else ""
            async for page in self.api.pages(f"{path}?$top=50"):
                seen += page
                if len(seen) >= MOST_SEARCHED:
                    break
        return sorted(message["id"] for message in seen if self._is_copy(message, post))

    async def replace(self, post: str, place: Place, ref: str, content: Content | None) -> None:
        address = await self._address(place, ref)
        message = content and await self._message(post, place, content)
        conversations = (await self.api.connector()).conversations
        with api.sorted_errors():
            if message:
                await conversations.update_activity(address, ref, message)
            else:
                await conversations.delete_activity(address, ref)

    def limit(self, place: Place, *, edit: bool) -> tuple[str, float]:
        """Teams allows 60 posts, and 60 edits, in 30 seconds. A channel's threads share them."""
        return f"teams:{'edit' if edit else 'post'}:{place.conversation}", 0.5

    async def indicate(self, place: Place, ref: str, *, working: bool) -> None:
        conversations = (await self.api.connector()).conversations
        react = conversations.add_reaction if working else conversations.delete_reaction
        with api.sorted_errors():
            await react(ids.address(place), ref, WORKING)

    async def download(self, file: File) -> bytes:
        return await files.download(self.api, file)

    def locate(self, link: str) -> Place | None:
        return ids.locate(link)

    def _note(self, place: Place, content: Content) -> Content:
        """A note goes to its reader's chat with the app.

        Teams' targeted messages are a preview, and a connector that ignored the flag would show
        the note to the whole channel.
        """
        if not ids.is_channel(place.conversation):
            return content
        origin = Aside(self._desk.words("teams_note", channel=Channel(place.conversation)))
        return Content((origin, *content.parts), content.persona)

    async def _message(
        self, post: str | None, place: Place, content: Content
    ) -> MessageActivityInput:
        """A note has no `post`, since nobody looks for one."""
        in_channel = ids.is_channel(place.conversation)
        if place.thread and not in_channel:
            how = Aside(self._desk.words("teams_thread"))
            content = Content((*content.parts, how), content.persona)
        named = await self.named(content, notify=in_channel)
        card = self.card(named, "post" if post else "note")
        if post:
            card["body"] = [{"type": "Container", "id": post, "items": card["body"]}]
        return MessageActivityInput(
            summary=clipped(cards.gist(named.parts), 150),
            attachments=[Attachment(content_type=cards.MEDIA_TYPE, content=card)],
        )

    async def _address(self, place: Place, root: str = "") -> str:
        if ids.is_object(place.conversation):
            return (await self.directory.direct(place.conversation)).conversation
        if not (ids.is_channel(place.conversation) or ids.is_chat(place.conversation)):
            raise Undeliverable("not_a_teams_channel")
        return ids.address(place, root)

    def _is_copy(self, message: Json, post: str) -> bool:
        app = (message.get("from") or {}).get("application") or {}
        if app.get("id") != self.api.client_id or message.get("deletedDateTime"):
            return False
        return any(f'"{post}"' in (each.get("content") or "") for each in message["attachments"])
