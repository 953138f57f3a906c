"""The states of a session, and every way from one to another. docs/code.md has the diagram."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    OFFERED = "offered"  # the desk could not tell whether it was asked, and offered help
    OPEN = "open"  # with an agent
    WAITING = "waiting"  # escalated, and not yet claimed
    CLAIMED = "claimed"
    CLOSED = "closed"


class Ending(StrEnum):
    """How a session or an escalation ended."""

    SOLVED = "solved"  # the requester said so
    SILENT = "silent"
    RESOLVED = "resolved"  # by staff
    HANDED_BACK = "handed_back"
    WITHDRAWN = "withdrawn"
    MOVED = "moved"
    CLOSED = "closed"  # by an admin, or by a new request


@dataclass(frozen=True, slots=True)
class Offered:
    quiet: bool = False  # a colleague has replied, so the desk speaks only when spoken to


@dataclass(frozen=True, slots=True)
class Open:
    quiet: bool = False
    chosen: bool = False  # a person picked the agent for the next turn
    solved: bool = False  # the requester said so, but may yet add something
    checked_in: bool = False


@dataclass(frozen=True, slots=True)
class Waiting:
    quiet: bool = False


@dataclass(frozen=True, slots=True)
class Claimed:
    quiet: bool = False


@dataclass(frozen=True, slots=True)
class Closed:
    ending: Ending


SessionState = Offered | Open | Waiting | Claimed | Closed


@dataclass(frozen=True, slots=True)
class Hushed:
    """The desk has gone quiet."""


@dataclass(frozen=True, slots=True)
class CheckedIn:
    """The requester is to be asked whether it is solved."""


@dataclass(frozen=True, slots=True)
class Ended:
    ending: Ending


@dataclass(frozen=True, slots=True)
class Reopened:
    """A closed session goes on."""


Change = Hushed | CheckedIn | Ended | Reopened


class Step(NamedTuple):
    state: SessionState
    change: Change | None = None


class Illegal(Exception):
    """No such transition. The use case should have checked, so this is a bug."""


def accept(state: SessionState) -> Step:
    """What was only offered turns out to be a request."""
    return Step(Open(state.quiet) if isinstance(state, Offered) else state)


def hush(state: SessionState) -> Step:
    """A colleague has replied."""
    if isinstance(state, Closed) or state.quiet:
        return Step(state)
    return Step(replace(state, quiet=True), Hushed())


def address(state: SessionState) -> Step:
    """The requester has turned to the desk."""
    return Step(state if isinstance(state, Closed) else replace(state, quiet=False))


def hear(state: SessionState) -> Step:
    """More has been said. A choice of agent was for earlier words."""
    return Step(replace(state, chosen=False) if isinstance(state, Open) else state)


def stir(state: SessionState) -> Step:
    """Something has happened, so the session is not idle."""
    return Step(replace(state, checked_in=False) if isinstance(state, Open) else state)


def answer(state: SessionState, *, solved: bool) -> Step:
    """A turn has dealt with what was said. With staff, that was to pass it on."""
    match state:
        case Offered() | Open():
            return Step(Open(state.quiet, solved=solved))
        case Waiting() | Claimed() if not solved:
            return Step(state)
    raise Illegal(state)


def redirect(state: SessionState, *, chosen: bool) -> Step:
    """A person has given it to another agent, which has a question to answer if `chosen`."""
    if not isinstance(state, Offered | Open):
        raise Illegal(state)
    return Step(Open(chosen=chosen))


def escalate(state: SessionState) -> Step:
    """It joins a team's queue, perhaps from another's."""
    if isinstance(state, Closed):
        raise Illegal(state)
    return Step(Waiting(state.quiet))


def claim(state: SessionState) -> Step:
    if not isinstance(state, Waiting | Claimed):
        raise Illegal(state)
    return Step(Claimed(state.quiet))


def release(state: SessionState) -> Step:
    if not isinstance(state, Claimed):
        raise Illegal(state)
    return Step(Waiting(state.quiet))


def hand_back(state: SessionState) -> Step:
    """Staff, or the requester, have returned it to its agent."""
    if not isinstance(state, Waiting | Claimed):
        raise Illegal(state)
    return Step(Open())


def close(state: SessionState, ending: Ending) -> Step:
    """A request that its requester has confirmed stays solved, whoever closes it."""
    if isinstance(state, Closed):
        raise Illegal(state)
    if isinstance(state, Open) and state.solved:
        ending = Ending.SOLVED
    return Step(Closed(ending), Ended(ending))


def idle(state: SessionState, *, answered: bool) -> Step:
    """Nothing has happened for a while. Only an answer that may have failed earns a check-in."""
    if not isinstance(state, Open):
        raise Illegal(state)
    if state.checked_in or state.solved or state.quiet or not answered:
        return close(state, Ending.SILENT)
    return Step(replace(state, checked_in=True), CheckedIn())


def reopen(state: SessionState) -> Step:
    if not isinstance(state, Closed):
        raise Illegal(state)
    return Step(Open(), Reopened())
