"""What one person sees, as the data that the page draws."""

import collections
import heapq
import itertools
from collections.abc import Sequence

from bot.sandbox import forms, render
from bot.sandbox.blockkit import Json
from bot.sandbox.surfaces import Message, View
from bot.sandbox.team import BY_TS, Team
from bot.sandbox.workspace import Channel

RECENT = 200
APP_ICON = ":bellhop_bell:"


class Screen:
    def __init__(self, team: Team, user: str | None, suggestions: Sequence[str]) -> None:
        self._team = team
        self._suggestions = suggestions
        self._humans = [person for person in team.people.values() if not person.bot]
        self._me = team.people.get(user or "", self._humans[0])
        self._dm = team.dm(self._me.id)
        self._channels = {c.id: c for c in team.channels.values() if c.open_to(self._me)}
        names = {person.id: person.name for person in team.people.values()}
        for channel in team.channels.values():
            names[channel.id] = channel.name if channel.id in self._channels else "private-channel"
        self._render = render.Renderer(names)

    def draw(self, channel_id: str, thread_ts: str) -> Json:
        """A channel that this person cannot see gives way to the first one that they can."""
        first = next(iter(self._channels.values()))
        channel = self._channels.get(channel_id, first)
        root = self._team.find(channel.id, thread_ts)
        activity = self._activity()
        return {
            "workspace": self._team.name,
            "app": {
                "name": self._team.app.name,
                "emoji": render.emojize(APP_ICON),
                "dm": self._dm.id,
                "has_home": self._team.app.has_home,
                "commands": list(self._team.app.commands.values()),
            },
            "me": self._me.id,
            "people": [vars(p) | {"dm": self._team.dm(p.id).id} for p in self._humans],
            "channels": [self._channel(c, activity[c.id]) for c in self._channels.values()],
            "channel": channel.id,
            "messages": self._listing(self._team.timelines[channel.id], channel.id, None),
            "suggestions": list(self._suggestions) if channel in (first, self._dm) else [],
            "thread": root
            and {
                "root": self._message(root),
                "replies": self._listing(root.replies, channel.id, root.ts),
            },
            "modal": self._view(self._team.modals.get(self._me.id)),
            "home": self._view(self._team.homes.get(self._me.id)),
        }

    def _activity(self) -> dict[str, list[str]]:
        """When others last wrote in each channel; the page knows how far this person has read."""
        activity = collections.defaultdict(list)
        for message in itertools.islice(reversed(self._team.posted.values()), RECENT):
            if message.user != self._me.id and not message.deleted:
                activity[message.channel].append(message.ts)
        return activity

    def _channel(self, channel: Channel, activity: list[str]) -> Json:
        return {
            "id": channel.id,
            "name": self._team.app.name if channel.dm_with else channel.name,
            "kind": channel.kind,
            "topic": channel.topic,
            "external": channel.external,
            "archived": channel.archived,
            "members": len(channel.everyone),
            "activity": activity,
        }

    def _listing(self, posted: list[Message], channel: str, thread_ts: str | None) -> list[Json]:
        ephemeral = [
            message
            for message in self._team.ephemerals[self._me.id]
            if (message.channel, message.thread_ts) == (channel, thread_ts)
        ]
        merged = list(heapq.merge(posted[-RECENT:], ephemeral, key=BY_TS))
        return [self._message(message) for message in merged[-RECENT:]]

    def _message(self, message: Message) -> Json:
        text = {"type": "mrkdwn" if message.mrkdwn else "plain_text", "text": message.text}
        mine = message.user == self._me.id and not message.deleted
        return {
            "channel": message.channel,
            "ts": message.ts,
            "author": self._author(message),
            "blocks": self._render.blocks(message.blocks or [{"type": "section", "text": text}]),
            "files": [{"name": file.name, "size": len(file.content)} for file in message.files],
            "reactions": [
                {"name": name, "emoji": render.emojize(f":{name}:"), "count": len(users)}
                for name, users in message.reactions.items()
            ],
            "ephemeral": bool(message.only_for),
            "edited": bool(message.edited) and not (message.blocks or message.deleted),
            "editable": self._render.as_typed(message.text) if mine else None,
            "replies": self._summary(message.replies) if message.replies else None,
        }

    def _summary(self, replies: list[Message]) -> Json:
        authors = {author["name"]: author for author in map(self._author, replies[:RECENT])}
        return {"count": len(replies), "latest": replies[-1].ts, "authors": [*authors.values()][:4]}

    def _author(self, message: Message) -> Json:
        person = self._team.people[message.user]
        icon = render.emojize(message.icon or (APP_ICON if message.from_app else ""))
        return {
            "name": message.username or person.name,
            "bot": person.bot,
            # The page loads nothing from elsewhere, so an icon_url shows as initials.
            "emoji": None if icon.isascii() else icon,
        }

    def _view(self, view: View | None) -> Json | None:
        if view is None:
            return None
        initial = {key: forms.initial(block["element"]) for key, block in view.inputs.items()}
        state = {"id": view.id, "hash": view.hash, "errors": view.errors, "initial": initial}
        return dict(self._render.blocks(view.definition)) | state
