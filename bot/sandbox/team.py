"""The workspace as it stands: its conversations and views, and the events that changes cause."""

import bisect
import collections
import copy
import operator
from collections.abc import Callable
from typing import Any

from bot.sandbox import blockkit, markup
from bot.sandbox.blockkit import Json
from bot.sandbox.changes import Changes
from bot.sandbox.delivery import Delivery
from bot.sandbox.errors import ApiError, NotPossible
from bot.sandbox.surfaces import File, Message, View, new_id
from bot.sandbox.workspace import (
    APP_ID,
    BOT_ID,
    BOT_USER_ID,
    TEAM_ID,
    Channel,
    Installation,
    Person,
    Workspace,
)

BY_TS = operator.attrgetter("ts")
TEXT_LIMIT = 40_000


class Team:
    def __init__(
        self,
        workspace: Workspace,
        app: Installation,
        changes: Changes,
        delivery: Delivery,
        clock: Callable[[], float],
    ) -> None:
        self.url = ""
        self.name = workspace.name
        self.app = app
        self.changes = changes
        self.delivery = delivery
        self.clock = clock
        self.people = {person.id: copy.copy(person) for person in workspace.people}
        self.people[BOT_USER_ID] = Person(BOT_USER_ID, app.name, role="app", bot=True)
        self.channels = {channel.id: copy.deepcopy(channel) for channel in workspace.channels}
        self.groups = {group: list(members) for group, members in workspace.groups.items()}
        self.posted: dict[tuple[str, str], Message] = {}
        self.timelines: dict[str, list[Message]] = collections.defaultdict(list)
        self.ephemerals: dict[str, list[Message]] = collections.defaultdict(list)
        self.files: dict[str, File] = {}
        self.modals: dict[str, View] = {}
        self.homes: dict[str, View] = {}
        self._last_microsecond = 0

    def next_ts(self) -> str:
        self._last_microsecond = max(self._last_microsecond + 1, int(self.clock() * 1e6))
        return "{:010}.{:06}".format(*divmod(self._last_microsecond, 10**6))

    def person(self, user: str) -> Person:
        if user not in self.people:
            raise NotPossible(f"There is no person {user} in this workspace.")
        return self.people[user]

    def dm(self, user: str) -> Channel:
        name = self.person(user).name
        channel = Channel(f"D{user[1:]}", name, private=True, members={user}, dm_with=user)
        return self.channels.setdefault(channel.id, channel)

    def find(self, channel: str, ts: str | None) -> Message | None:
        """A deleted root stays, as a tombstone, while it has replies."""
        message = self.posted.get((channel, ts or ""))
        return message if message and (message.replies or not message.deleted) else None

    def draft(
        self, channel: str, text: str | None, blocks: Any, thread_ts: str | None, **extras: Any
    ) -> Message:
        """A checked message from the app, not yet posted."""
        stored = blockkit.message_blocks(blocks or [])
        if not (text or stored):
            raise ApiError("no_text")
        # Slack posts at the top level when the thread does not exist.
        parent = self.find(channel, thread_ts)
        return Message(
            channel,
            self.next_ts(),
            BOT_USER_ID,
            (text or "")[:TEXT_LIMIT],
            thread_ts=parent.root_ts if parent else None,
            blocks=stored,
            bot_id=BOT_ID,
            **extras,
        )

    def post(self, message: Message, link_names: bool = False) -> Json:
        """Returns the event that announces the message."""
        self.posted[message.channel, message.ts] = message
        if message.thread_ts:
            message.parent_user = self.posted[message.channel, message.thread_ts].user
        self._siblings(message).append(message)
        self.files |= {file.id: file for file in message.files}
        self._record_mentions(message, link_names)
        self.touch(message)
        return self._message_event(message, message.to_json(self.url))

    def whisper(self, user: str, message: Message) -> None:
        message.only_for = user
        root = self.find(message.channel, message.thread_ts)
        # Slack shows an ephemeral reply only in a thread that already has replies.
        if root is None or root.replies:
            self.ephemerals[user].append(message)
            self.touch(message)

    def revise(self, message: Message, text: str, blocks: list[Json]) -> Json:
        before = message.to_json(self.url)
        message.text, message.blocks, message.edited = text, blocks, self.next_ts()
        message.username = message.icon = None
        self._record_mentions(message, link_names=False)
        return self._amendment(
            message, before, subtype="message_changed", message=message.to_json(self.url)
        )

    def remove(self, message: Message) -> Json:
        before = message.to_json(self.url)
        message.deleted = True
        for file in message.files:
            self.files.pop(file.id, None)
        if message.replies:
            message.files = ()
            return self.revise(message, "This message was deleted.", [])
        self._unlist(message)
        root = self.posted[message.channel, message.root_ts] if message.thread_ts else None
        if root and root.deleted and not root.replies:
            self._unlist(root)
        return self._amendment(message, before, subtype="message_deleted", deleted_ts=message.ts)

    def dismiss(self, ephemeral: Message) -> None:
        ephemeral.deleted = True
        shown = self.ephemerals[ephemeral.only_for or ""]
        shown[:] = [message for message in shown if message is not ephemeral]
        self.touch(ephemeral)

    def touch(self, message: Message) -> None:
        self.changes.announce((message.channel, message.root_ts))

    def emit(
        self, event: Json, on_ack: Callable[[], None] = lambda: None, attempt: int = 0
    ) -> bool:
        """Send an event if the app would hear of it, and say whether it would."""
        channel = self.channels[event["event"]["channel"]]
        if event["event"]["type"] == "message":
            may_read = channel.has_app and f"{channel.family}:history" in self.app.scopes
            heard = may_read and f"message.{channel.family}" in self.app.events
        else:
            heard = event["event"]["type"] in self.app.events
        if heard:
            self.delivery.publish(event, on_ack, attempt)
        return heard

    def event(self, channel: Channel, body: Json) -> Json:
        return {
            "type": "event_callback",
            "team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "event_id": new_id("Ev"),
            "event_time": int(self.clock()),
            "event": {"channel": channel.id, "event_ts": body.get("ts") or self.next_ts()} | body,
            "authorizations": [{"team_id": TEAM_ID, "user_id": BOT_USER_ID, "is_bot": True}],
            "is_ext_shared_channel": channel.external,
        }

    def _message_event(self, message: Message, body: Json) -> Json:
        channel = self.channels[message.channel]
        return self.event(channel, body | {"channel_type": channel.kind})

    def _amendment(self, changed: Message, before: Json, **body: Any) -> Json:
        self.touch(changed)
        common = {"type": "message", "hidden": True, "previous_message": before}
        return self._message_event(changed, common | {"ts": self.next_ts()} | body)

    def _siblings(self, message: Message) -> list[Message]:
        if message.thread_ts:
            return self.posted[message.channel, message.thread_ts].replies
        return self.timelines[message.channel]

    def _unlist(self, message: Message) -> None:
        siblings = self._siblings(message)
        del siblings[bisect.bisect_left(siblings, message.ts, key=BY_TS)]

    def _record_mentions(self, message: Message, link_names: bool) -> None:
        if message.only_for:
            return
        for target in message.mentions(link_names):
            if target in markup.BROADCASTS:
                message.notified |= self.channels[message.channel].members
            else:
                message.notified.update(self.groups.get(target, [target]))
