"""Showing the desk's posts in a terminal, where one person plays every part."""

import datetime
import re
from collections.abc import Awaitable, Callable

from rich.console import Console, Group, RenderableType
from rich.markdown import Markdown
from rich.panel import Panel
from rich.rule import Rule
from rich.text import Text as Styled

from bot.desk.core.platform import Person, Undeliverable
from bot.domain.inputs import File
from bot.domain.places import Place
from bot.views import content
from bot.views.content import Button, Content, Part, Span, Text

PLATFORM = "terminal"
YOU, STAFF = "you", "staff"
HERE = Place(PLATFORM, YOU, direct=True)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # which could steer the terminal


class Terminal:
    def __init__(self, console: Console, before_post: Callable[[], Awaitable[None]]) -> None:
        self.console, self._before_post = console, before_post
        self.buttons: list[tuple[Button, str]] = []  # each with who would press it

    @property
    def directory(self) -> "Terminal":
        return self

    async def person(self, person: str) -> Person:
        return Person(person, person.capitalize())

    async def expand(self, person_or_group: str) -> frozenset[str]:
        return frozenset({STAFF})

    async def private_members(self, channel: str) -> frozenset[str]:
        return frozenset({STAFF})

    async def has_guests(self, channel: str) -> bool:
        return False

    async def direct(self, person: str) -> Place:
        return HERE

    def owns(self, id: str) -> bool:
        return True

    async def send(self, post: str, place: Place, content: Content, only_for: str | None) -> str:
        await self._before_post()
        self.show(content, YOU if place.conversation == YOU else STAFF)
        return post

    async def replace(self, post: str, place: Place, ref: str, content: Content | None) -> None:
        if content:
            await self.send(post, place, content, None)

    async def find(self, post: str, place: Place, since: datetime.datetime) -> list[str]:
        return []

    def limit(self, place: Place, *, edit: bool) -> tuple[str, float]:
        return PLATFORM, 0

    async def indicate(self, place: Place, ref: str, *, working: bool) -> None:
        """The prompt's absence is the indicator."""

    async def download(self, file: File) -> bytes:
        raise Undeliverable("no_files")

    def locate(self, link: str) -> Place | None:
        return None

    def show(self, shown: Content, reader: str) -> None:
        name = shown.persona.name if shown.persona else "Desk"
        title, colour = (name, "cyan") if reader == YOU else ("What staff see", "yellow")
        body = Group(*(self._part(part, reader) for part in shown.parts))
        self.console.print(
            Panel(body, title=_styled(title), title_align="left", border_style=colour)
        )

    def _part(self, part: Part, reader: str) -> RenderableType:
        match part:
            case content.Prose(markdown):
                return Markdown(_CONTROL.sub("", markdown), hyperlinks=False)
            case content.Heading(text):
                return _styled(text, "bold")
            case content.Quote(text):
                return _styled(text, "italic")
            case content.Line(text, button):
                return _text(text) + " " + (self._button(button, reader) if button else "")
            case content.Aside(text):
                return Styled.assemble(_text(text), style="dim")
            case content.Facts(rows):
                return Group(*(_text((content.Strong(label), ": ", *text)) for label, text in rows))
            case content.Buttons(buttons):
                return Styled("  ").join(self._button(button, reader) for button in buttons)
            case content.Divider():
                return Rule()

    def _button(self, button: Button, reader: str) -> Styled:
        if (button, reader) not in self.buttons:
            self.buttons.append((button, reader))
        return _styled(f"/{self.buttons.index((button, reader)) + 1} {button.label}", "green")


def plain(text: Text) -> str:
    return _text(text).plain


def _styled(text: str, style: str = "") -> Styled:
    return Styled(_CONTROL.sub("", text), style)


def _text(text: Text) -> Styled:
    return Styled.assemble(*map(_span, text))


def _span(span: Span) -> Styled:
    match span:
        case str():
            return _styled(span)
        case content.Strong(text):
            return _styled(text, "bold")
        case content.Mention(name) | content.Channel(name):
            return _styled(name.capitalize() if name in (YOU, STAFF) else name, "bold")
        case content.Link(url, label):
            return _styled(f"{label} <{url}>")
        case content.ThreadLink(_, label):
            return _styled(label)
        case content.Moment(at):
            return _styled(f"{at.astimezone():%a %d %b %H:%M}")
