"""Teams' activities as the desk's inputs."""

import html
import mimetypes
import re
from collections.abc import Callable, Iterator
from typing import Any

from microsoft_teams.api import CustomBaseModel
from microsoft_teams.api.models.attachment import Attachment
from pydantic import Field

from bot.desk.core import recognition
from bot.domain.inputs import File, Incoming, Revision
from bot.domain.places import Place
from bot.platforms.teams import ids

PASTED = "picture.png"  # a pasted picture has no name, and is converted when it is downloaded

_SHARED_FILE = "application/vnd.microsoft.teams.file.download.info"
_AT = re.compile(r"<at\b[^<>]*>([^<>]*)</at>([,:]?)")
_PLACEHOLDER = re.compile(r"</?(?:quoted|attachment)\b[^<>]*>")
_ENTITY = re.compile(r"&(?:nbsp|amp|lt|gt|quot|#39);")
_COMMAND = re.compile(r"/desk(?:\s+|$)", re.I)


class Named(CustomBaseModel):
    """A person, bot, channel, team or tenant. Unlike the SDK's models, it takes any `type`."""

    id: str = ""
    aad_object_id: str | None = None
    type: str | None = None


class Conversation(CustomBaseModel):
    id: str
    conversation_type: str | None = None
    tenant_id: str | None = None


class ChannelData(CustomBaseModel):
    tenant: Named = Named()
    team: Named = Named()
    channel: Named = Named()
    event_type: str | None = None


class Entity(CustomBaseModel):
    text: str | None = None
    mentioned: Named | None = None
    quoted_reply: dict[str, Any] | None = None


class Activity(CustomBaseModel):
    type: str
    id: str = ""
    name: str | None = None
    channel_id: str
    service_url: str
    from_: Named = Named()
    recipient: Named = Named()
    conversation: Conversation
    channel_data: ChannelData = ChannelData()
    text: str | None = None
    entities: list[Entity] = Field(default_factory=list)
    attachments: list[Attachment] = Field(default_factory=list)
    value: Any = None

    @property
    def tenants(self) -> set[str]:
        named = (self.conversation.tenant_id, self.channel_data.tenant.id)
        return {tenant.lower() for tenant in named if tenant}

    @property
    def person(self) -> str | None:
        """Who did it, unless a bot or a connector did."""
        id = self.from_.aad_object_id
        return id.lower() if id and ids.is_member(self.from_.id) else None

    @property
    def place(self) -> Place | None:
        """None in a group chat or a meeting, which the app cannot be added to."""
        conversation, _, root = self.conversation.id.partition(";messageid=")
        if self.conversation.conversation_type == "personal":
            # A chat has no threads. Quoting a message stands for replying under it.
            quoted = (e.quoted_reply.get("messageId") for e in self.entities if e.quoted_reply)
            return Place(ids.PLATFORM, conversation, str(next(quoted, None) or ""), direct=True)
        if self.conversation.conversation_type == "channel":
            shared = self.channel_data.channel.type == "shared"
            return Place(ids.PLATFORM, conversation, root or self.id, external=shared)
        return None

    @property
    def mentioned(self) -> list[Named]:
        return [entity.mentioned for entity in self.entities if entity.mentioned]

    def typed(self, spell: Callable[[Named, str], str] = lambda _, name: f"@{name}") -> str:
        """The text without mentions of the app, and with the others as `spell` writes them."""
        mentions = {entity.text: entity.mentioned for entity in self.entities}

        def unmention(tag: re.Match[str]) -> str:
            who = mentions.get(tag[0].removesuffix(tag[2]))
            if who is None:
                return tag[0]
            return "" if who.id == self.recipient.id else spell(who, tag[1]) + tag[2]

        text = _AT.sub(unmention, _PLACEHOLDER.sub("", self.text or ""))
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
        return text.replace("\xa0", " ").replace("\r\n", "\n").strip()


def command(activity: Activity) -> str | None:
    """What follows `/desk`. No bare word is a command, since any might answer a question."""
    typed = activity.typed(lambda who, _: who.id)
    found = _COMMAND.match(typed)
    return typed[found.end() :] if found else None


def translate(activity: Activity, place: Place, author: str) -> Incoming | Revision | None:
    text, files = activity.typed(), tuple(_files(activity))
    match activity.type, activity.channel_data.event_type:
        case "messageDelete", _:
            return Revision(ids.PLATFORM, place.conversation, activity.id, None)
        case "messageUpdate", "editMessage":
            urls = tuple(file.url for file in files)
            return Revision(ids.PLATFORM, place.conversation, activity.id, text, urls)
        case "message", _:
            mentioned = [who.id for who in activity.mentioned]
            mentions_desk = activity.recipient.id in mentioned
            opening, tag, _ = (activity.text or "").partition("<at")
            return Incoming(
                place=place,
                ref=activity.id,
                author=author,
                text=text,
                files=files,
                mentions_desk=mentions_desk,
                broadcast=any(map(ids.is_channel, mentioned)),
                to_colleague=not mentions_desk and bool(tag) and recognition.is_salutation(opening),
            )
    return None


def _files(activity: Activity) -> Iterator[File]:
    for attachment in activity.attachments:
        kind, name = attachment.content_type or "", attachment.name or "attachment"
        if kind == _SHARED_FILE and isinstance(attachment.content, dict):
            url = str(attachment.content.get("downloadUrl", ""))
            yield File(name, mimetypes.guess_type(name)[0] or "", None, url)
        elif kind.startswith("image/"):
            yield File(PASTED, "image/png", None, attachment.content_url or "")
        elif kind == "reference":  # a file in SharePoint, which the app may not read
            yield File(name, "", None, attachment.content_url or "")
