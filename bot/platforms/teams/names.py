"""Teams shows no name for an id, so content is given its names and links before it is drawn."""

import asyncio
import contextlib
import dataclasses
from dataclasses import dataclass

from bot.desk.core.platform import PlatformError
from bot.domain.places import Place
from bot.platforms.teams import ids
from bot.platforms.teams.api import Api
from bot.platforms.teams.directory import TeamsDirectory
from bot.views.content import (
    Aside,
    Channel,
    Facts,
    Line,
    Link,
    Mention,
    Part,
    Span,
    Strong,
    Text,
    ThreadLink,
    joined,
)
from bot.views.wording import Words

LOOKUP_SECONDS = 3
MOST_MENTIONED = 20  # of a group, which a bot cannot mention as a whole


@dataclass(frozen=True)
class At(Mention):
    name: str


@dataclass(frozen=True)
class Names:
    microsoft: Api
    directory: TeamsDirectory
    words: Words
    notify: bool  # only a channel has others in it to notify

    async def parts(self, parts: tuple[Part, ...]) -> tuple[Part, ...]:
        return tuple(await asyncio.gather(*map(self._part, parts)))

    async def text(self, text: Text) -> Text:
        return tuple([named for span in text for named in await self._span(span)])

    async def _part(self, part: Part) -> Part:
        match part:
            case Line(text) | Aside(text):
                return dataclasses.replace(part, text=await self.text(text))
            case Facts(rows):
                return Facts(tuple([(label, await self.text(text)) for label, text in rows]))
        return part

    async def _span(self, span: Span) -> Text:
        match span:
            case Mention(id) | Channel(id) if ids.is_object(id):
                return await self._people(id)
            case Channel(id) if ids.is_channel(id):
                return (self._link(Place(ids.PLATFORM, id), await self._channel(id)),)
            case Channel(id) if ids.is_chat(id):
                return self.words("teams_chat")
            case ThreadLink(place, label) if ids.is_channel(place.conversation):
                return (self._link(place, label),)
            case Mention(text) | Channel(text) | ThreadLink(_, text):
                return (text,)
        return (span,)

    async def _people(self, id: str) -> Text:
        """A post does not wait for Graph: a mention notifies by id, whatever name it shows."""
        names = {id: self.words.plain("teams_someone")}
        more = ""
        with contextlib.suppress(PlatformError, TimeoutError):
            async with asyncio.timeout(LOOKUP_SECONDS):
                members = sorted(await self.directory.expand(id))
                people = await asyncio.gather(*map(self.directory.person, members[:MOST_MENTIONED]))
            names = {person.id: person.name for person in people} or names
            more = ", …" * (len(members) > MOST_MENTIONED)
        spans = (At(who, name) if self.notify else Strong(name) for who, name in names.items())
        return (*joined(", ", spans), more)

    async def _channel(self, id: str) -> str:
        """A private channel's name could tell its topic to someone outside it."""
        with contextlib.suppress(PlatformError, TimeoutError):
            async with asyncio.timeout(LOOKUP_SECONDS):
                channel = await self.directory.channel(id)
            if channel.kind == "standard":
                return f"#{channel.name}"
        return self.words.plain("teams_private_channel")

    def _link(self, place: Place, label: str) -> Link:
        return Link(ids.link(self.microsoft.cloud.site, self.microsoft.tenant, place), label)
