"""Slack's message events as the desk's inputs."""

import math
import re
from typing import Any

from bot.desk.core import recognition
from bot.domain.inputs import File, Incoming, Revision
from bot.domain.places import Place
from bot.platforms.slack import mrkdwn
from bot.platforms.slack.directory import PLATFORM, SLACKBOT

Event = dict[str, Any]

_SPOKEN = (None, "file_share", "thread_broadcast")
_BROADCAST = re.compile(r"<!(?:here|channel|everyone)\b")


def translate(event: Event, me: str, *, external: bool) -> Incoming | Revision | None:
    """None for what no person said: bots, joins, and the edits that unfurls and replies cause."""
    channel = event["channel"]
    match event.get("subtype"):
        case "message_deleted":
            by_person = _by_person(event.get("previous_message") or {"user": "?"}, me)
            return Revision(PLATFORM, channel, event["deleted_ts"], None) if by_person else None
        case "message_changed":
            return _revision(channel, event["message"], event.get("previous_message") or {}, me)
    if event.get("subtype") not in _SPOKEN or not _by_person(event, me):
        return None
    direct = event.get("channel_type") == "im"
    thread = event.get("thread_ts") or ("" if direct else event["ts"])
    if direct and thread == event["ts"]:
        thread = ""
    typed = event.get("text") or ""
    mentioned = bool(_mention(me).search(typed))
    opening, tag, _ = typed.partition("<@")
    return Incoming(
        place=Place(PLATFORM, channel, thread, direct, external),
        ref=event["ts"],
        author=event["user"],
        text=_text(event, me),
        files=_files(event),
        mentions_desk=mentioned,
        broadcast=bool(_BROADCAST.search(typed)),
        to_colleague=not mentioned and bool(tag) and recognition.is_salutation(opening),
        own_thread=event.get("parent_user_id") == event["user"],
    )


def changed_at(message: Event) -> float:
    """When a message in history was last written. A tombstone does not say, so it may be now."""
    if message.get("subtype") == "tombstone":
        return math.inf
    return float(message.get("edited", message)["ts"])


def _revision(channel: str, now: Event, before: Event, me: str) -> Revision | None:
    if now.get("subtype") == "tombstone":  # what is left of a deleted message that has replies
        return Revision(PLATFORM, channel, now["ts"], None)
    same = now.get("text") == before.get("text") and _files(now) == _files(before)
    if same or not _by_person(now, me):
        return None
    return Revision(PLATFORM, channel, now["ts"], _text(now, me), tuple(f.url for f in _files(now)))


def _by_person(message: Event, me: str) -> bool:
    return not message.get("bot_id") and message.get("user") not in (None, me, SLACKBOT)


def _mention(me: str) -> re.Pattern[str]:
    return re.compile(rf"<@{me}(?:\|[^>]*)?>[,:]?")


def _text(message: Event, me: str) -> str:
    return mrkdwn.plain(_mention(me).sub("", message.get("text") or "")).strip()


def _files(message: Event) -> tuple[File, ...]:
    return tuple(
        File(
            file.get("name") or "attachment",
            file.get("mimetype", ""),
            file.get("size", 0),
            file.get("url_private", ""),
        )
        for file in message.get("files") or ()
        if file.get("mode") != "tombstone"
    )
