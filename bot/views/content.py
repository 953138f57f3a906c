"""What the desk shows, as neutral data that each platform renders once.

A string is always plain text. Only the typed spans can mention, link or format, and only code
makes those, so nothing that a person, model or document wrote can become markup.
"""

import datetime
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter
from pydantic.dataclasses import dataclass

from bot.domain.places import Place

LONGEST_EDITABLE = 1900  # characters of a draft, which travels in its button's value


@dataclass(frozen=True)
class Mention:
    """A person or a group, who is notified."""

    who: str


@dataclass(frozen=True)
class Channel:
    channel: str


@dataclass(frozen=True)
class Link:
    url: str
    label: str


@dataclass(frozen=True)
class ThreadLink:
    place: Place
    label: str


@dataclass(frozen=True)
class Moment:
    """Shown in each reader's own time zone or, if `relative`, as an age that stays current."""

    at: datetime.datetime
    relative: bool = False


@dataclass(frozen=True)
class Strong:
    strong: str


Span = str | Mention | Channel | Link | ThreadLink | Moment | Strong
Text = tuple[Span, ...]


def clipped(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 1]}…"


def joined(separator: str, items: Iterable[Span | Text]) -> Text:
    spans: list[Span] = []
    for item in items:
        spans += (separator, *item) if isinstance(item, tuple) else (separator, item)
    return tuple(spans[1:])


@dataclass(frozen=True)
class Button:
    label: str
    action: str
    value: str = ""
    style: Literal["primary", "danger"] | None = None


@dataclass(frozen=True)
class Heading:
    text: str
    part: Literal["heading"] = "heading"


@dataclass(frozen=True)
class Line:
    text: Text
    button: Button | None = None
    part: Literal["line"] = "line"


@dataclass(frozen=True)
class Aside:
    """Small print."""

    text: Text
    part: Literal["aside"] = "aside"


@dataclass(frozen=True)
class Quote:
    """Someone's words, as they wrote them."""

    text: str
    part: Literal["quote"] = "quote"


@dataclass(frozen=True)
class Prose:
    """Markdown from a model or a document. It keeps its formatting and can notify nobody."""

    markdown: str
    part: Literal["prose"] = "prose"


@dataclass(frozen=True)
class Facts:
    rows: tuple[tuple[str, Text], ...]
    part: Literal["facts"] = "facts"


@dataclass(frozen=True)
class Buttons:
    buttons: tuple[Button, ...]
    part: Literal["buttons"] = "buttons"


@dataclass(frozen=True)
class Divider:
    part: Literal["divider"] = "divider"


Part = Heading | Line | Aside | Quote | Prose | Facts | Buttons | Divider


@dataclass(frozen=True)
class Persona:
    name: str
    icon: str | None = None


@dataclass(frozen=True)
class Content:
    parts: tuple[Annotated[Part, Field(discriminator="part")], ...]
    persona: Persona | None = None


STORED = TypeAdapter(Content)


def line(text: Text) -> Content:
    return Content((Line(text),))


@dataclass(frozen=True)
class Question:
    """One field of a form: free text, unless it has choices or asks for a person."""

    name: str
    label: str
    initial: str = ""
    choices: tuple[tuple[str, str], ...] = ()  # value and label
    person: bool = False
    optional: bool = False


@dataclass(frozen=True)
class Form:
    """Submitting it is the same action again, with the answers."""

    title: str
    submit: str
    questions: tuple[Question, ...]
    intro: tuple[Part, ...] = ()
    details: tuple[str, ...] = ()  # the state that it was made for, in place of its button's
