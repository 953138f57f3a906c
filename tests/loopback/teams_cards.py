"""What a reader sees of an Adaptive Card, and the messages and dialogs that hold one."""

import datetime
import json
import re
import uuid
from dataclasses import dataclass, field
from urllib.parse import unquote

from markdown_it import MarkdownIt

HANDLE = re.compile(r"\b[CUS]0\d[A-Z]+\d*\b")
_MOMENT = re.compile(r"\{\{DATE\((\S+), SHORT\)\}\} \{\{TIME\(\1\)\}\}")
_CHANNEL_LINK = re.compile(r"/l/channel/([^/]+)/")
_markdown = MarkdownIt("commonmark")


def teams_id(handle):
    """Tests name people, groups and channels by their Slack ids. This is the same one in Teams."""
    id = uuid.uuid5(uuid.NAMESPACE_OID, handle)
    return f"19:{id.hex}@thread.tacv2" if handle.startswith("C") else str(id)


def find(node, *types):
    if isinstance(node, dict) and node.get("type") in types:
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from find(child, *types)


@dataclass(eq=False, repr=False)
class Surface:
    tenant: object
    card: dict | None = None
    text: str = ""

    def __repr__(self):
        return f"<{type(self).__name__} {self.shown!r}>"

    @property
    def shown(self):
        """As in the Slack sandbox, people and channels read as <@ID> and <#ID>."""
        if self.card is None:
            return self.text
        blocks = find(self.card["body"], "TextBlock", "RichTextBlock")
        text = "\n".join(self._read(block) for block in blocks if block.get("id") != "persona")
        return _MOMENT.sub(
            lambda m: f"{datetime.datetime.fromisoformat(m[1]):%a %d %b %H:%M %Z}", text
        )

    @property
    def actions(self):
        return list(find(self.card, "Action.Execute", "Action.Submit"))

    @property
    def buttons(self):
        return [action["title"] for action in self.actions]

    @property
    def inputs(self):
        return list(find(self.card, "Input.Text", "Input.ChoiceSet"))

    @property
    def mentions(self):
        entities = self.card["msteams"]["entities"] if self.card else ()
        return {e["text"]: self.tenant.handle(e["mentioned"]["id"]) for e in entities}

    @property
    def persona(self):
        blocks = (b for b in find(self.card, "RichTextBlock") if b.get("id") == "persona")
        return [run["text"].strip() for block in blocks for run in block["inlines"]]

    def _read(self, block):
        if block["type"] == "RichTextBlock":
            return "".join(map(self._run, block["inlines"]))
        text = block["text"]
        for tag, handle in self.mentions.items():
            text = text.replace(tag, f"\\<@{handle}>")
        (line,) = _markdown.parseInline(text)
        return "".join(token.content or token.attrs.get("href", "") for token in line.children)

    def _run(self, run):
        url, text = run.get("selectAction", {}).get("url"), run["text"]
        named = [p.id for p in self.tenant.people.values() if p.name == text]
        if named and run.get("weight") == "Bolder":
            return f"<@{named[0]}>"
        if url and (channel := _CHANNEL_LINK.search(url)):
            return f"<#{self.tenant.handle(unquote(channel[1]))}>"
        return f"<{url}|{text}>" if url else text


@dataclass(eq=False, repr=False)
class Message(Surface):
    """Live: an edit, reaction or deletion shows in the object a test already holds."""

    channel: str = ""
    ts: str = ""
    user: str | None = None  # None for the app
    thread_ts: str | None = None
    reactions: dict = field(default_factory=dict)
    deleted: bool = False
    activity: dict | None = None

    @property
    def root_ts(self):
        return self.thread_ts or self.ts

    @property
    def from_app(self):
        return self.user is None

    @property
    def is_note(self):
        """Only posts that might have to be found again carry an id."""
        return self.from_app and self.card["body"][0].get("id", "persona") == "persona"

    @property
    def username(self):
        return self.persona[-1] if self.persona else None

    @property
    def icon(self):
        return self.persona[0] if len(self.persona) == 2 else None

    @property
    def notified(self):
        return set(self.mentions.values())

    def in_graph(self, client_id):
        app = {"application": {"id": client_id}} if self.from_app else {"application": None}
        attachments = [{"content": json.dumps(self.card)}] if self.card else []
        deleted = "2027-01-01T00:00:00Z" if self.deleted else None
        return {"id": self.ts, "from": app, "attachments": attachments, "deletedDateTime": deleted}
