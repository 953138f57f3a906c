"""What people press: a verb, who means it, and the very thing that it is aimed at."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto

from bot.domain.inputs import Input


class Verb(StrEnum):
    """Posted buttons carry these values, so one can be added but never renamed."""

    # Requesters
    SOLVED = auto()
    PERSON = auto()
    WITHDRAW = auto()
    ACCEPT = auto()
    NEW_REQUEST = auto()
    RATE_GOOD = auto()
    RATE_BAD = auto()
    WRONG_TEAM = auto()
    PASS_ON = auto()
    PICK_TEAM = auto()
    REACH_TEAM = auto()
    CHOOSE_TEAM = auto()
    SHARE_ALL = auto()
    SHARE_LATEST = auto()
    SHARE = auto()
    ASK_PRIVATELY = auto()
    SPLIT = auto()
    # Staff, on a card
    CLAIM = auto()
    CLAIM_FROM_QUEUE = auto()
    RELEASE = auto()
    RESOLVE = auto()
    REASSIGN = auto()
    MOVE = auto()
    HAND_BACK = auto()
    PRIORITY = auto()
    REPLY = auto()
    SUGGEST = auto()
    SEND_HELD = auto()
    EDIT_HELD = auto()
    DISCARD_HELD = auto()
    # Runs
    ACT = auto()
    ANSWER = auto()
    APPROVE = auto()
    DECLINE = auto()
    CANCEL_RUN = auto()
    # Articles
    SAVE_ARTICLE = auto()
    EDIT_ARTICLE = auto()
    REMOVE_ARTICLE = auto()
    RECALL = auto()
    LET_STAND = auto()
    # Incidents and admins
    DECLARE = auto()
    INCIDENT_UPDATE = auto()
    ALL_CLEAR = auto()
    ERASE = auto()
    COMMAND = auto()


# Their buttons hold a person's id, a typed command or nothing.
_UNAIMED = (Verb.ERASE, Verb.COMMAND, Verb.DECLARE)


@dataclass(frozen=True, slots=True)
class Actor:
    platform: str  # where they acted
    person: str


@dataclass(frozen=True, slots=True)
class Target:
    """A row. Ids are given out again after a restore, so each row also has a random token."""

    id: int
    token: str  # empty for a row from 0.1.0, whose buttons hold the id alone

    def __str__(self) -> str:
        return f"{self.id}.{self.token}" if self.token else str(self.id)

    @classmethod
    def parse(cls, text: str) -> "Target":
        """What cannot be read aims at an id that no row has."""
        found = re.fullmatch(r"([0-9]{1,18})(?:\.(\w+))?", text)
        return cls(int(found[1]), found[2] or "") if found else cls(0, "")


@dataclass(frozen=True, slots=True)
class Command(Input):
    """A click or, with `answers`, the form that the click opened."""

    verb: Verb
    actor: Actor
    target: Target
    details: tuple[str, ...] = ()  # which part or state of the target it was shown for
    text: str = ""  # such as a draft
    answers: Mapping[str, str] | None = None

    @classmethod
    def pressed(
        cls, name: str, value: str, actor: Actor, answers: Mapping[str, str] | None = None
    ) -> "Command | None":
        """The inverse of `value_of`. None if the desk has no such button."""
        if name not in tuple(Verb):
            return None
        if name in _UNAIMED:
            return cls(Verb(name), actor, Target(0, ""), text=value, answers=answers)
        aim, _, text = value.partition(":")
        target, *details = aim.split("/")
        return cls(Verb(name), actor, Target.parse(target), tuple(details), text, answers)

    def shown_for(self, *now: object) -> bool:
        """Whether things still stand as its details say. Some of 0.1.0's buttons have none."""
        return all(then == str(state) for then, state in zip(self.details, now, strict=False))


def value_of(target: Target, *details: object, text: str = "") -> str:
    """What a button or a form carries."""
    aim = "/".join(map(str, (target, *details)))
    return f"{aim}:{text}" if text else aim
