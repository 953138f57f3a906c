"""The pieces that commands' replies are made of."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from bot.desk.core.case import place_of
from bot.desk.core.desk import Desk
from bot.store.tables import Session
from bot.views.content import (
    Aside,
    Button,
    Buttons,
    Facts,
    Line,
    Moment,
    Part,
    Strong,
    Text,
    ThreadLink,
    joined,
)
from bot.views.wording import Words

COMMAND = "command"
ROWS = 10


@dataclass(frozen=True, slots=True)
class Page:
    number: int
    size: int
    total: int

    @classmethod
    def nearest(cls, number: int, total: int, size: int = ROWS) -> Self:
        """A list may have shrunk since its Next button was made."""
        return cls(max(1, min(number, math.ceil(total / size))), size, total)

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.start + self.size, self.total)

    def footer(self, words: Words, command: str) -> list[Part]:
        if self.total <= self.size:
            return []
        turns = [("previous", self.number - 1)] if self.start else []
        turns += [("next", self.number + 1)] if self.end < self.total else []
        shown = words(
            "page", first=f"{self.start + 1:,}", last=f"{self.end:,}", total=f"{self.total:,}"
        )
        buttons = (button(words, label, f"{command} page:{number}") for label, number in turns)
        return [Aside(shown), Buttons(tuple(buttons))]


def button(words: Words, label: str, command: str) -> Button:
    return Button(words.plain(f"button_{label}"), COMMAND, command)


def titled(title: str, lines: Iterable[Text]) -> Line:
    return Line(joined("\n", [Strong(title), *lines]))


def facts(words: Words, **rows: Text) -> Facts:
    return Facts(tuple((words.plain(f"fact_{name}"), value) for name, value in rows.items()))


def name_of(desk: Desk, agent_id: str) -> str:
    """A specialist whose folder has been removed goes by its id."""
    agent = desk.registry.agents.get(agent_id)
    return agent.config.name if agent else agent_id


def owner(desk: Desk, words: Words, session: Session) -> Text:
    if session.with_staff:
        return words("team_staff", team=desk.holder(session).team)
    return (name_of(desk, session.agent),)


def status(words: Words, session: Session) -> Text:
    return words(f"status_{session.status}")


def age(session: Session) -> Moment:
    return Moment(session.opened_at, relative=True)


def where(words: Words, session: Session) -> Text:
    if session.direct:
        return words("in_direct")
    return (ThreadLink(place_of(session), words.plain("card_thread")),)


def private_request(words: Words, session: Session) -> Line:
    """All that anyone outside its team learns of a session that is private, or may yet be."""
    id, key = Strong(str(session.id)), "private_row" if session.private_to else "unrouted_row"
    return Line(words(key, id=id, status=status(words, session), age=age(session)))
