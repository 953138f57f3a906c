"""The Web API methods. Each signature is the list of arguments that the method accepts."""

import json
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import emoji
import pydantic

from bot.sandbox import blockkit, limits, paging
from bot.sandbox.blockkit import Json
from bot.sandbox.errors import ApiError
from bot.sandbox.interactions import Interactions
from bot.sandbox.surfaces import Message, View
from bot.sandbox.team import BY_TS, Team
from bot.sandbox.workspace import BOT_ID, BOT_USER_ID, TEAM_ID, Channel

Handler = Callable[..., Json]
# Forms carry structured arguments as JSON text.
Structured = Annotated[
    Any, pydantic.BeforeValidator(lambda v: json.loads(v) if isinstance(v, str) else v)
]
Limit = Annotated[int, pydantic.Field(ge=0, le=1000)]

UPDATE_TEXT_LIMIT = 4000
FAMILIES = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}
_BY_ID = operator.attrgetter("id")


@dataclass(frozen=True)
class Method:
    run: Handler
    rate: limits.Rate
    scope: str | None


METHODS: dict[str, Method] = {}


def _method(name: str, rate: limits.Rate, scope: str | None = None) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        METHODS[name] = Method(pydantic.validate_call(handler), rate, scope)
        return handler

    return register


class Methods:
    def __init__(self, team: Team, interactions: Interactions, limiter: limits.Limiter) -> None:
        self._team = team
        self._interactions = interactions
        self._limiter = limiter

    def require(self, scope: str) -> None:
        if scope not in self._team.app.scopes:
            error = ApiError("missing_scope")
            error.body |= {"needed": scope, "provided": ",".join(sorted(self._team.app.scopes))}
            raise error

    @_method("auth.test", limits.SPECIAL)
    def auth_test(self) -> Json:
        return {
            "url": self._team.url,
            "team": self._team.name,
            "team_id": TEAM_ID,
            "user": self._team.people[BOT_USER_ID].handle,
            "user_id": BOT_USER_ID,
            "bot_id": BOT_ID,
            "is_enterprise_install": False,
        }

    @_method("apps.connections.open", limits.TIER_1)
    def open_connection(self) -> Json:
        origin = self._team.url.replace("http", "ws", 1)
        return {"url": f"{origin}link?ticket={self._team.delivery.new_ticket()}"}

    @_method("chat.postMessage", limits.SPECIAL, "chat:write")
    def post_message(
        self,
        channel: str,
        text: str | None = None,
        blocks: Structured = None,
        thread_ts: str | None = None,
        username: str | None = None,
        icon_emoji: str | None = None,
        icon_url: str | None = None,
        metadata: Structured = None,
        unfurl_links: bool | None = None,
        unfurl_media: bool | None = None,
        mrkdwn: bool = True,
        link_names: bool = False,
        parse: str = "none",
    ) -> Json:
        channel = self._writable(channel).id
        self._limiter.spend(channel, limits.PER_CHANNEL)
        message = self._team.draft(
            channel,
            text,
            blocks,
            thread_ts,
            metadata=_metadata(metadata),
            unfurl_links=unfurl_links,
            unfurl_media=unfurl_media,
            mrkdwn=mrkdwn,
            **self._persona(username, icon_emoji or icon_url),
        )
        self._team.emit(self._team.post(message, link_names or parse == "full"))
        return {"channel": channel, "ts": message.ts, "message": message.to_json(self._team.url)}

    @_method("chat.postEphemeral", limits.TIER_4, "chat:write")
    def post_ephemeral(
        self,
        channel: str,
        user: str,
        text: str | None = None,
        blocks: Structured = None,
        thread_ts: str | None = None,
        username: str | None = None,
        icon_emoji: str | None = None,
        icon_url: str | None = None,
        link_names: bool = False,
        parse: str = "none",
    ) -> Json:
        where = self._writable(channel)
        if user not in where.members:
            raise ApiError("user_not_in_channel")
        persona = self._persona(username, icon_emoji or icon_url)
        message = self._team.draft(where.id, text, blocks, thread_ts, **persona)
        self._team.whisper(user, message)
        return {"message_ts": message.ts}

    @_method("chat.update", limits.TIER_3, "chat:write")
    def update_message(
        self,
        channel: str,
        ts: str,
        text: str | None = None,
        blocks: Structured = None,
        metadata: Structured = None,
        link_names: bool = False,
        parse: str = "client",
    ) -> Json:
        message = self._own_message(channel, ts, "cant_update_message")
        if self._team.channels[channel].archived:
            raise ApiError("is_inactive")
        if len(text or "") > UPDATE_TEXT_LIMIT:
            raise ApiError("msg_too_long")
        draft = self._team.draft(channel, text, blocks, None)
        if metadata is not None:
            message.metadata = _metadata(metadata)
        self._team.emit(self._team.revise(message, draft.text or message.text, draft.blocks))
        body = message.to_json(self._team.url)
        return {"channel": channel, "ts": ts, "text": message.text, "message": body}

    @_method("chat.delete", limits.TIER_3, "chat:write")
    def delete_message(self, channel: str, ts: str) -> Json:
        self._team.emit(self._team.remove(self._own_message(channel, ts, "cant_delete_message")))
        return {"channel": channel, "ts": ts}

    @_method("reactions.add", limits.TIER_3, "reactions:write")
    def add_reaction(self, channel: str, timestamp: str, name: str) -> Json:
        message = self._message(self._writable(channel).id, timestamp)
        if not emoji.is_emoji(emoji.emojize(f":{name}:", language="alias")):
            raise ApiError("invalid_name")
        if name in message.reactions:
            raise ApiError("already_reacted")
        message.reactions[name] = [BOT_USER_ID]
        self._team.touch(message)
        return {}

    @_method("reactions.remove", limits.TIER_2, "reactions:write")
    def remove_reaction(self, channel: str, timestamp: str, name: str) -> Json:
        message = self._message(channel, timestamp)
        if not message.reactions.pop(name, None):
            raise ApiError("no_reaction")
        self._team.touch(message)
        return {}

    @_method("conversations.info", limits.TIER_3)
    def channel_info(
        self, channel: str, include_locale: bool = False, include_num_members: bool = False
    ) -> Json:
        found = self._channel(channel, "read")
        count = {"num_members": len(found.everyone)} if include_num_members else {}
        return {"channel": found.to_json() | count}

    @_method("conversations.members", limits.TIER_4)
    def members(self, channel: str, cursor: str = "", limit: Limit = 100) -> Json:
        page, more = paging.page(self._channel(channel, "read").everyone, str, cursor, limit)
        return {"members": page} | more

    @_method("conversations.history", limits.TIER_3)
    def history(
        self,
        channel: str,
        cursor: str = "",
        limit: Limit = 100,
        oldest: str | float = "",
        latest: str | float = "",
        inclusive: bool = False,
        include_all_metadata: bool = False,
    ) -> Json:
        timeline = self._team.timelines[self._joined(channel, "history").id]
        window = paging.between(timeline, oldest, latest, inclusive)
        page, more = paging.page(window, BY_TS, cursor, limit, backwards=True)
        return self._listing(page, more, include_all_metadata)

    @_method("conversations.replies", limits.TIER_3)
    def replies(
        self,
        channel: str,
        ts: str,
        cursor: str = "",
        limit: Limit = 1000,
        oldest: str | float = "",
        latest: str | float = "",
        inclusive: bool = False,
        include_all_metadata: bool = False,
    ) -> Json:
        root = self._team.find(self._joined(channel, "history").id, ts)
        if root is None:
            raise ApiError("thread_not_found")
        page, more = paging.page(
            paging.between(root.replies, oldest, latest, inclusive), BY_TS, cursor, limit
        )
        # The root heads every page, whatever the window.
        return self._listing([root, *page], more, include_all_metadata)

    @_method("conversations.open", limits.TIER_3, "im:write")
    def open_dm(self, users: str, return_im: bool = False) -> Json:
        if "," in users:
            self.require("mpim:write")
        if users not in self._team.people:
            raise ApiError("user_not_found")
        dm = self._team.dm(users)
        return {"channel": dm.to_json() if return_im else {"id": dm.id}}

    @_method("users.conversations", limits.TIER_3)
    def user_channels(
        self,
        user: str = BOT_USER_ID,
        types: str = "public_channel",
        exclude_archived: bool = False,
        cursor: str = "",
        limit: Limit = 100,
    ) -> Json:
        if not set(types.split(",")) <= FAMILIES.keys():
            raise ApiError("invalid_types")
        families = [FAMILIES[kind] for kind in types.split(",")]
        for family in families:
            self.require(f"{family}:read")
        channels = [
            channel
            for channel in self._team.channels.values()
            if channel.family in families and user in channel.everyone
            if (channel.has_app or not channel.private)
            and not (exclude_archived and channel.archived)
        ]
        page, more = paging.page(sorted(channels, key=_BY_ID), _BY_ID, cursor, limit)
        return {"channels": [channel.to_json() for channel in page]} | more

    @_method("users.info", limits.TIER_4, "users:read")
    def user_info(self, user: str, include_locale: bool = False) -> Json:
        if user not in self._team.people:
            raise ApiError("user_not_found")
        return {"user": self._team.people[user].to_json(include_locale)}

    @_method("users.list", limits.TIER_2, "users:read")
    def users(self, cursor: str = "", limit: Limit = 1000, include_locale: bool = False) -> Json:
        page, more = paging.page(
            sorted(self._team.people.values(), key=_BY_ID), _BY_ID, cursor, limit
        )
        return {"members": [person.to_json(include_locale) for person in page]} | more

    @_method("usergroups.users.list", limits.TIER_2, "usergroups:read")
    def group_members(self, usergroup: str, include_disabled: bool = False) -> Json:
        if usergroup not in self._team.groups:
            raise ApiError("no_such_subteam")
        return {"users": self._team.groups[usergroup]}

    @_method("views.open", limits.TIER_4)
    def open_view(self, trigger_id: str, view: Structured) -> Json:
        definition = blockkit.modal(view)
        user = self._interactions.exchange(trigger_id)
        self._team.modals[user] = View(user, definition)
        return {"view": self._team.modals[user].to_json()}

    @_method("views.update", limits.TIER_4)
    def update_view(self, view_id: str, view: Structured, hash: str | None = None) -> Json:
        for views, check in (self._team.modals, blockkit.modal), (self._team.homes, blockkit.home):
            for current in views.values():
                if current.id == view_id:
                    return _replace(views, current.user, check(view), hash)
        raise ApiError("not_found")

    @_method("views.publish", limits.TIER_4)
    def publish_view(self, user_id: str, view: Structured, hash: str | None = None) -> Json:
        if not self._team.app.has_home:
            raise ApiError("not_enabled")
        if user_id not in self._team.people:
            raise ApiError("invalid_arguments", "user_id is not a user")
        return _replace(self._team.homes, user_id, blockkit.home(view), hash)

    def _channel(self, channel: str, access: str | None = None) -> Channel:
        found = self._team.channels.get(channel)
        if found is None or (found.private and not found.has_app):
            raise ApiError("channel_not_found")
        if access:
            self.require(f"{found.family}:{access}")
        return found

    def _joined(self, channel: str, access: str | None = None) -> Channel:
        found = self._channel(channel, access)
        if not found.has_app:
            raise ApiError("not_in_channel")
        return found

    def _writable(self, channel: str) -> Channel:
        found = self._team.dm(channel) if channel in self._team.people else self._joined(channel)
        if found.archived:
            raise ApiError("is_archived")
        return found

    def _message(self, channel: str, ts: str) -> Message:
        message = self._team.find(self._channel(channel).id, ts)
        if message is None or message.deleted:
            raise ApiError("message_not_found")
        return message

    def _own_message(self, channel: str, ts: str, refusal: str) -> Message:
        message = self._message(channel, ts)
        if not message.from_app:
            raise ApiError(refusal)
        return message

    def _persona(self, username: str | None, icon: str | None) -> Json:
        if username or icon:
            self.require("chat:write.customize")
        return {"username": username, "icon": icon}

    def _listing(self, messages: Sequence[Message], more: Json, all_metadata: bool) -> Json:
        return more | {
            "messages": [message.to_json(self._team.url, all_metadata) for message in messages],
            "has_more": bool(more["response_metadata"]["next_cursor"]),
        }


def _metadata(given: Any) -> Json | None:
    match given:
        case {"event_type": str(), "event_payload": dict()}:
            return dict(given)
    if given:
        raise ApiError("invalid_metadata_format")
    return None


def _replace(views: dict[str, View], user: str, definition: Json, expected: str | None) -> Json:
    view = View(user, definition)
    if current := views.get(user):
        if expected and expected != current.hash:
            raise ApiError("hash_conflict")
        view.id = current.id
    views[user] = view
    return {"view": view.to_json()}
