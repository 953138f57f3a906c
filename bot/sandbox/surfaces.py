"""What people look at: messages, modals and the App Home."""

import mimetypes
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field

from bot.sandbox import blockkit, markup
from bot.sandbox.blockkit import Json
from bot.sandbox.workspace import APP_ID, BOT_ID, BOT_USER_ID, TEAM_ID


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(6).upper()


@dataclass(frozen=True)
class File:
    name: str
    content: bytes = field(repr=False)
    id: str = field(default_factory=lambda: new_id("F"))

    @property
    def mimetype(self) -> str:
        return mimetypes.guess_type(self.name)[0] or "application/octet-stream"

    def to_json(self, origin: str) -> Json:
        url = f"{origin}files/{self.id}"
        return {
            "id": self.id,
            "name": self.name,
            "title": self.name,
            "mimetype": self.mimetype,
            "filetype": self.name.rpartition(".")[2].lower(),
            "size": len(self.content),
            "mode": "hosted",
            "url_private": url,
            "url_private_download": url,
        }


class Surface:
    blocks: list[Json]

    @property
    def shown(self) -> str:
        """The text a reader sees, button labels aside. Mentions and links stay as tokens."""
        texts = blockkit.find(self.blocks, *blockkit.TEXT_TYPES, skipping="button")
        return "\n".join(markup.unescape(text["text"]) for text in texts)

    @property
    def buttons(self) -> list[str]:
        return [button["text"]["text"] for button in self.actions()]

    def actions(self) -> Iterator[Json]:
        for block in self.blocks:
            for button in blockkit.find(block, "button"):
                yield button | {"block_id": block["block_id"]}


@dataclass(eq=False, repr=False)
class Message(Surface):
    """Live: an edit, reaction or deletion shows in the object a test already holds."""

    channel: str
    ts: str
    user: str
    text: str
    thread_ts: str | None = None
    blocks: list[Json] = field(default_factory=list)
    username: str | None = None
    icon: str | None = None
    metadata: Json | None = None
    unfurl_links: bool | None = None
    unfurl_media: bool | None = None
    mrkdwn: bool = True
    files: tuple[File, ...] = ()
    bot_id: str | None = None
    only_for: str | None = None
    reactions: dict[str, list[str]] = field(default_factory=dict)
    notified: set[str] = field(default_factory=set)
    replies: list["Message"] = field(default_factory=list)
    edited: str | None = None
    deleted: bool = False
    parent_user: str | None = None  # who started its thread
    acknowledged_at: float | None = None

    def __repr__(self) -> str:
        return f"<Message {self.channel}/{self.ts} {self.username or self.user}: {self.shown!r}>"

    @property
    def shown(self) -> str:
        return super().shown if self.blocks else markup.unescape(self.text)

    @property
    def root_ts(self) -> str:
        return self.thread_ts or self.ts

    @property
    def acknowledged(self) -> bool:
        return self.acknowledged_at is not None

    @property
    def from_app(self) -> bool:
        return self.user == BOT_USER_ID

    def mentions(self, link_names: bool) -> Iterator[str]:
        yield from markup.mentions(self.text, bare=link_names)
        for text in blockkit.find(self.blocks, "mrkdwn", "markdown"):
            yield from markup.mentions(text["text"], bare=not text.get("verbatim"))

    def to_json(self, origin: str, all_metadata: bool = True) -> Json:
        body: Json = {"type": "message", "ts": self.ts, "text": self.text, "team": TEAM_ID}
        optional = {
            "thread_ts": self.thread_ts,
            "parent_user_id": self.parent_user,
            "blocks": self.blocks,
            "files": [file.to_json(origin) for file in self.files],
            "edited": self.edited and {"user": self.user, "ts": self.edited},
            "metadata": self.metadata
            and (self.metadata if all_metadata else {"event_type": self.metadata["event_type"]}),
            "reactions": [
                {"name": name, "users": list(users), "count": len(users)}
                for name, users in self.reactions.items()
            ],
        }
        optional |= self._author() | self._thread()
        return body | {key: value for key, value in optional.items() if value}

    def _author(self) -> Json:
        if self.deleted and self.replies:
            return {"subtype": "tombstone", "user": "USLACKBOT", "hidden": True}
        app = {"bot_id": self.bot_id, "app_id": APP_ID if self.from_app else None}
        if self.username or self.icon:
            # A persona's post names no user.
            icons = self.icon and {"emoji" if self.icon.startswith(":") else "image_48": self.icon}
            return app | {"subtype": "bot_message", "username": self.username, "icons": icons}
        return app | {"user": self.user, "subtype": "file_share" if self.files else None}

    def _thread(self) -> Json:
        if not self.replies:
            return {}
        return {
            "thread_ts": self.ts,
            "reply_count": len(self.replies),
            "latest_reply": self.replies[-1].ts,
        }


@dataclass(eq=False, repr=False)
class View(Surface):
    user: str
    definition: Json
    id: str = field(default_factory=lambda: new_id("V"))
    hash: str = field(default_factory=secrets.token_hex)
    errors: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.blocks = self.definition["blocks"]

    def __repr__(self) -> str:
        return f"<View {self.title!r}: {self.shown!r}>"

    @property
    def title(self) -> str:
        return str(self.definition["title"]["text"]) if "title" in self.definition else "Home"

    @property
    def inputs(self) -> dict[str, Json]:
        return {block["block_id"]: block for block in self.blocks if block["type"] == "input"}

    def to_json(self, values: Json | None = None) -> Json:
        return {
            "id": self.id,
            "team_id": TEAM_ID,
            "app_id": APP_ID,
            "bot_id": BOT_ID,
            "hash": self.hash,
            "callback_id": "",
            "private_metadata": "",
            "state": {"values": values or {}},
        } | self.definition
