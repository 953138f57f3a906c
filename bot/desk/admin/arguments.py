"""Reading what people type after a command's name. A mistake is refused with its cure."""

import datetime
import difflib
import re
from collections.abc import Collection

from agents.config.registry import ORCHESTRATOR, Agent
from bot.desk.admin.viewers import Asked
from bot.desk.core.desk import Desk, Refused
from bot.domain.commands import Target
from bot.domain.session import Status
from bot.store import queries
from bot.store.tables import Session
from bot.views.content import clipped

SPAN = re.compile(r"(\d{1,4}) ?(m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_PAGE = re.compile(r"(?:^|\s)page[\s:=]*(\d{1,6})(?!\S)", re.I)


def bare(typed: str) -> str:
    """A word without its case, or the marks that come along when it is copied."""
    return typed.strip(" `*\"'“”‘’#.,").casefold()


def unknown(desk: Desk, key: str, typed: str, known: Collection[str]) -> Refused:
    typed = clipped(typed, 40)
    told = desk.words(key, typed=typed, known=", ".join(known))
    if close := difflib.get_close_matches(bare(typed), known, n=1):
        told += (" ", *desk.words("did_you_mean", name=close[0]))
    return Refused(told)


def usage(desk: Desk, name: str) -> Refused:
    return Refused(desk.words("usage", usage=desk.words(f"help_{name}")))


def page(text: str) -> tuple[str, int]:
    """The text without its `page:N`, and that number."""
    found = _PAGE.search(text)
    return _PAGE.sub("", text).strip(), max(int(found[1]), 1) if found else 1


def span(desk: Desk, typed: str) -> datetime.timedelta:
    if found := SPAN.fullmatch(bare(typed)):
        return datetime.timedelta(**{_UNITS[found[2][0]]: int(found[1])})
    raise Refused(desk.words("unknown_span", typed=clipped(typed, 40)))


def agents_called(desk: Desk, typed: str) -> list[Agent]:
    """An id names one agent. So may its name or its team's."""
    name, agents = bare(typed), desk.registry.agents.values()
    name = ORCHESTRATOR if name == "general" else name
    by_id = [agent for agent in agents if agent.id.casefold() == name]
    return by_id or [a for a in agents if name in (a.config.name.casefold(), a.team.casefold())]


def agent(desk: Desk, typed: str) -> Agent:
    match agents_called(desk, typed):
        case [only]:
            return only
        case _:
            raise unknown(desk, "unknown_agent", typed, desk.registry.agents)


async def session(desk: Desk, asked: Asked, typed: str) -> Session:
    """The session with this id, or in this thread. The caller checks who may read it."""
    target = Target.parse(bare(typed))
    async with desk.reading() as db:
        if target.id or bare(typed) == "0":
            found = await db.get(Session, target.id)
            missing = desk.words("unknown_session", id=target.id)
            if found and target.token and found.target != target:  # a button's, and not typed
                raise Refused(desk.words("stale_button"))
        elif place := desk.platforms[asked.platform].locate(typed):
            # A thread has an author, so even "that one is private" would say whose it is.
            bound = queries.session_at(place.platform, place.conversation, place.thread)
            found = await db.scalar(bound.where(asked.viewer.readable))
            missing = desk.words("unknown_thread")
        else:
            raise Refused(desk.words("name_a_session", typed=clipped(typed, 40)))
    if found is None or found.status is Status.OFFERED:
        raise Refused(missing)
    return found
