"""Neutral content as Block Kit."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from bot.domain.commands import Command
from bot.platforms.slack import mrkdwn
from bot.views import forms
from bot.views.content import (
    Aside,
    Button,
    Buttons,
    Divider,
    Facts,
    Form,
    Heading,
    Line,
    Part,
    Prose,
    Question,
    Quote,
    Text,
)

Block = dict[str, Any]

# Slack's limits.
TEXT, FIELD, FIELDS, BUTTONS, LABEL, HEADER, TITLE, OPTIONS = 3000, 2000, 10, 25, 75, 150, 24, 100
# The longest start of a text that fits a block and ends at a line, at a word or outside a token.
_PIECE = re.compile(
    rf".{{1,{TEXT}}}\Z|.{{{TEXT // 2},{TEXT - 1}}}\n|.{{1,{TEXT - 1}}} (?![^<>]*>)|.{{1,{TEXT}}}",
    re.S,
)


@dataclass(frozen=True)
class Renderer:
    workspace_url: str

    def blocks(self, parts: Iterable[Part]) -> list[Block]:
        return [block for part in parts for block in self._part(part)]

    def text(self, parts: Iterable[Part]) -> str:
        """The same without blocks: for notifications, and for when Slack rejects the blocks."""
        return "\n".join(filter(None, map(self._line, parts)))

    def form(self, form: Form, action: Command, cancel: str) -> Block:
        about = {"name": action.verb, "value": forms.value(form, action)}
        view = self.notice(form.title, form.intro, cancel)
        view["blocks"] += map(_input, form.questions)
        submit = _plain(form.submit, TITLE)
        return view | {
            "submit": submit,
            "callback_id": "form",
            "private_metadata": json.dumps(about),
        }

    def notice(self, title: str, parts: Iterable[Part], close: str) -> Block:
        titles = {"title": _plain(title, TITLE), "close": _plain(close, TITLE)}
        return {"type": "modal", **titles, "blocks": self.view_blocks(parts)}

    def home(self, parts: Iterable[Part]) -> Block:
        return {"type": "home", "blocks": self.view_blocks(parts)}

    def view_blocks(self, parts: Iterable[Part]) -> list[Block]:
        """Views cannot hold markdown blocks."""
        return self.blocks(Line((p.markdown,)) if isinstance(p, Prose) else p for p in parts)

    def _render(self, text: Text) -> str:
        return mrkdwn.render(text, self.workspace_url)

    def _line(self, part: Part) -> str:
        match part:
            case Line(text) | Aside(text):
                return self._render(text)
            case Heading(text) | Prose(text):
                return mrkdwn.escape(text)
            case Quote(text):
                return "\n".join(f"> {line}" for line in mrkdwn.escape(text).splitlines())
            case Facts(rows):
                return "\n".join(self._render((label, ": ", *value)) for label, value in rows)
            case Buttons() | Divider():
                return ""

    def _part(self, part: Part) -> Iterator[Block]:
        match part:
            case Heading(text):
                yield {"type": "header", "text": _plain(text, HEADER)}
            case Prose(markdown):
                yield {"type": "markdown", "text": mrkdwn.defuse(markdown)}
            case Line(_, Button() as button):
                text = self._line(part)[:TEXT]
                yield {"type": "section", "text": _mrkdwn(text), "accessory": _button(button, 0)}
            case Line() | Quote():
                for piece in _PIECE.findall(self._line(part)):
                    yield {"type": "section", "text": _mrkdwn(piece)}
            case Aside():
                for piece in _PIECE.findall(self._line(part)):
                    yield {"type": "context", "elements": [_mrkdwn(piece)]}
            case Facts(rows):
                fields = [f"*{mrkdwn.escape(label)}*\n{self._render(text)}" for label, text in rows]
                for start in range(0, len(fields), FIELDS):
                    some = fields[start : start + FIELDS]
                    yield {"type": "section", "fields": [_mrkdwn(field[:FIELD]) for field in some]}
            case Buttons(buttons):
                names = [button.action for button in buttons]
                elements = [_button(b, names[:i].count(b.action)) for i, b in enumerate(buttons)]
                yield {"type": "actions", "elements": elements[:BUTTONS]}
            case Divider():
                yield {"type": "divider"}


def answers(view: Block) -> dict[str, str]:
    """What was filled in, by the question's name."""
    given = {}
    for name, inputs in view["state"]["values"].items():
        (state,) = inputs.values()
        chosen = (state.get("selected_option") or {}).get("value")
        given[name] = state.get("value") or state.get("selected_user") or chosen or ""
    return given


def _plain(text: str, longest: int) -> Block:
    text = mrkdwn.defuse(text)
    return {
        "type": "plain_text",
        "text": text if len(text) <= longest else f"{text[: longest - 1]}…",
    }


def _mrkdwn(text: str) -> Block:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _button(button: Button, repeats: int) -> Block:
    """An action id must be unique within its block."""
    action_id = f"{button.action}#{repeats}" if repeats else button.action
    optional = {"value": button.value, "style": button.style}
    element = {"type": "button", "text": _plain(button.label, LABEL), "action_id": action_id}
    return element | {key: value for key, value in optional.items() if value}


def _input(question: Question) -> Block:
    element: Block
    if question.person:
        element = {"type": "users_select"}
    elif question.choices:
        options = [{"text": _plain(label, LABEL), "value": v} for v, label in question.choices]
        element = {"type": "static_select", "options": options[:OPTIONS]}
        if initial := next((o for o in options if o["value"] == question.initial), None):
            element["initial_option"] = initial
    else:
        element = {"type": "plain_text_input", "multiline": True, "max_length": TEXT}
        element |= {"initial_value": question.initial} if question.initial else {}
    return {
        "type": "input",
        "block_id": question.name,
        "label": _plain(question.label, FIELD),
        "optional": question.optional,
        "element": element | {"action_id": question.name},
    }
