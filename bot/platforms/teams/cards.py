"""Neutral content, once it has its names, as Adaptive Cards."""

import datetime
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import emoji

from bot.desk import dispatch
from bot.platforms.teams import elements, prose
from bot.platforms.teams.elements import Element, columns, defuse, escape, rich, run, tight
from bot.platforms.teams.names import At
from bot.views.content import (
    Aside,
    Button,
    Buttons,
    Content,
    Divider,
    Facts,
    Form,
    Heading,
    Line,
    Link,
    Moment,
    Part,
    Persona,
    Prose,
    Question,
    Quote,
    Span,
    Strong,
    Text,
)

MEDIA_TYPE = "application/vnd.microsoft.card.adaptive"
LARGEST = 78_000  # bytes of UTF-16: Teams is sure to take a message of 80 KB
LONGEST_ANSWER = 3000
ROW = 4  # buttons; Teams hides those past the sixth of a set
ANSWER = "answer:"  # before a question's name, since answers and a button's data come back merged

Surface = Literal["post", "note", "dialog"]

_SMALL: dict[str, Any] = {"size": "Small", "isSubtle": True}
_CODE = re.compile(r"`([^`]+)`")


def card(content: Content, surface: Surface, shortened: Text) -> Element:
    """What is too large loses its layout and then, if it must, the ends of its longest texts."""
    made = _Drawing(surface).card(content)
    longest = LARGEST // 2
    while size(made) > LARGEST and longest:
        plain = tuple(_plainer(part, longest) for part in content.parts)
        cut = any(len(_words(part)) > longest for part in content.parts)
        parts = (*plain, Aside(shortened)) if cut else plain
        made = _Drawing(surface, compact=True).card(Content(parts, content.persona))
        longest = longest * 3 // 4
    return made


def form(form: Form, name: str, value: str, required: str) -> Element:
    made = _Drawing("dialog").card(Content(form.intro))
    made["body"] += (_input(question) | {"errorMessage": required} for question in form.questions)
    data = {"action": name, "value": value, "filled": True}
    submit = {"type": "Action.Submit", "title": defuse(form.submit), "style": "positive"}
    return made | {"actions": [submit | {"data": data}]}


def gist(parts: Iterable[Part]) -> str:
    """The first words that are not small print, for a notification or a passing notice."""
    texts = (_words(part) for part in parts if not isinstance(part, Aside))
    return defuse(next(filter(None, texts), ""))


def size(made: Element) -> int:
    return len(json.dumps(made, ensure_ascii=False).encode("utf-16", "replace"))


@dataclass
class _Drawing:
    surface: Surface
    compact: bool = False
    mentions: dict[str, Element] = field(default_factory=dict)

    def card(self, content: Content) -> Element:
        body = [_persona(content.persona)] if content.persona else []
        divided = False
        for part in content.parts:
            drawn = self._part(part)
            if drawn and divided:
                drawn[0] |= {"separator": True, "spacing": "Medium"}
            body += drawn
            divided = isinstance(part, Divider)
        teams = {"width": "Full", "entities": list(self.mentions.values())}
        return {"type": "AdaptiveCard", "version": "1.5", "body": body, "msteams": teams}

    def _part(self, part: Part) -> list[Element]:
        match part:
            case Heading(text):
                return [rich([run(text, weight="Bolder", size="Large")]) | {"spacing": "Medium"}]
            case Line(text, Button() as button):
                cells = ("stretch", self._text(text)), ("auto", [self._buttons([button])])
                return [columns(*cells, verticalContentAlignment="Center")]
            case Line(text):
                return self._text(text)
            case Aside(text):
                return self._text(text, **_SMALL)
            case Quote(text) if self.compact:
                return [rich([run(text)])]
            case Quote(text):
                return [elements.verbatim(text)]
            case Prose(markdown):
                return prose.render(markdown)
            case Facts(rows):
                return tight((self._fact(*row) for row in rows), "Small")
            case Buttons(buttons):
                sets = (buttons[start : start + ROW] for start in range(0, len(buttons), ROW))
                return tight(map(self._buttons, sets), "Small")
            case Divider():
                return []

    def _fact(self, label: str, text: Text) -> Element:
        return columns((1, [rich([run(label, isSubtle=True)])]), (3, self._text(text)))

    def _text(self, text: Text, **style: Any) -> list[Element]:
        return tight(self._line(line, style) for line in _lines(text))

    def _line(self, spans: list[Span], style: dict[str, Any]) -> Element:
        if any(isinstance(span, At) for span in spans):
            markdown = "".join(map(self._markdown, spans)).strip()
            return {"type": "TextBlock", "text": markdown, "wrap": True, **style}
        return rich(each for span in spans for each in _runs(span, style))

    def _markdown(self, span: Span) -> str:
        match span:
            case At(who, name):
                return self._mention(who, name)
            case Strong(text) if text.strip():
                return f"**{escape(' '.join(text.split()))}**"
            case Link(url, label) if target := elements.address(url):
                return f"[{escape(' '.join(label.split()))}]({target})"
            case Moment(at):
                return _moment(at)
        return escape(_plain(span))

    def _mention(self, who: str, name: str) -> str:
        """Teams matches a tag to its person by its text, so namesakes need different ones."""
        name = " ".join(re.sub(r"[\\`*_\[\]<>{}~&|]", " ", name).split())
        while self.mentions.get(name, {}).get("mentioned", {}).get("id", who) != who:
            name += "\u200b"
        tag, person = f"<at>{name}</at>", {"id": who, "name": name}
        self.mentions[name] = {"type": "mention", "text": tag, "mentioned": person}
        return tag

    def _buttons(self, buttons: Iterable[Button]) -> Element:
        return {"type": "ActionSet", "actions": [*map(self._button, buttons)]}

    def _button(self, button: Button) -> Element:
        data: Element = {"action": button.action, "value": button.value}
        action: Element = {"type": "Action.Submit", "associatedInputs": "none"}
        if self.surface != "dialog" and button.action in dispatch.FORMS:
            data["msteams"] = {"type": "task/fetch"}
        elif self.surface != "dialog":
            action = {"type": "Action.Execute", "verb": button.action}
            data |= {"note": True} if self.surface == "note" else {}
        if button.style:
            action["style"] = "positive" if button.style == "primary" else "destructive"
        return action | {"title": defuse(button.label), "data": data}


def _persona(persona: Persona) -> Element:
    """A bot has one name and one picture, so a specialist's go at the head of the card."""
    icon, name = persona.icon or "", rich([run(persona.name, weight="Bolder", color="Accent")])
    if icon.startswith("https://"):
        picture = {"type": "Image", "url": icon, "width": "24px", "style": "Person", "altText": ""}
        name = columns(("auto", [picture]), ("stretch", [name]), verticalContentAlignment="Center")
    elif emoji.is_emoji(shown := emoji.emojize(icon, language="alias")):
        name["inlines"].insert(0, run(f"{shown} "))
    return name | {"id": "persona"}


def _input(question: Question) -> Element:
    element: Element
    if question.person:
        people = {"type": "Data.Query", "dataset": "graph.microsoft.com/users"}
        element = {"type": "Input.ChoiceSet", "choices": [], "choices.data": people}
    elif question.choices:
        choices = [{"title": defuse(label), "value": value} for value, label in question.choices]
        element = {"type": "Input.ChoiceSet", "choices": choices}
    else:
        element = {"type": "Input.Text", "isMultiline": True, "maxLength": LONGEST_ANSWER}
    element |= {"value": question.initial} if question.initial else {}
    label = {"label": defuse(question.label), "isRequired": not question.optional}
    return element | label | {"id": ANSWER + question.name}


def _lines(text: Text) -> list[list[Span]]:
    """Neighbouring strings are joined first, or two could make markup that neither holds."""
    merged: list[Span] = []
    for span in text:
        if isinstance(span, str) and merged and isinstance(merged[-1], str):
            merged[-1] += span
        else:
            merged.append(span)
    lines: list[list[Span]] = [[]]
    for span in merged:
        first, *rest = re.split(r"\r\n?|\n", span) if isinstance(span, str) else [span]
        lines[-1].append(first)
        lines += ([line] for line in rest)
    return lines


def _runs(span: Span, style: dict[str, Any]) -> Iterator[Element]:
    match span:
        case Strong(text):
            yield run(text, weight="Bolder", **style)
        case Link(url, label):
            yield run(label, url, **style)
        case Moment(at):
            yield run("", **style) | {"text": _moment(at)}
        case _:  # the desk's wording puts commands between backticks
            for n, piece in enumerate(_CODE.split(_plain(span))):
                yield run(piece, **style, **{"fontType": "Monospace"} if n % 2 else {})


def _moment(at: datetime.datetime) -> str:
    """Each reader's client fills this in, in their own time zone. It cannot show an age."""
    stamp = f"{at.astimezone(datetime.UTC):%Y-%m-%dT%H:%M:%SZ}"
    return f"{{{{DATE({stamp}, SHORT)}}}} {{{{TIME({stamp})}}}}"


def _plain(span: Span) -> str:
    match span:
        case At(_, text) | Strong(text) | Link(_, text) | str(text):
            return text
        case Moment(at):
            return f"{at:%a %d %b %H:%M %Z}"
    return ""


def _words(part: Part) -> str:
    match part:
        case Heading(text) | Quote(text) | Prose(text):
            return text
        case Line(spans) | Aside(spans):
            return "".join(map(_plain, spans))
        case Facts(rows):
            return "\n".join(f"{label}: {_words(Line(text))}" for label, text in rows)
    return ""


def _plainer(part: Part, longest: int) -> Part:
    words = _words(part)
    simple = isinstance(part, Line | Aside) and len(words) <= longest and words.count("\n") < 20
    if simple or not words:
        return part
    return Quote(words if len(words) <= longest else f"{words[:longest]}…")
