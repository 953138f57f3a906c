"""`/desk sessions` and `/desk mine`: lists of requests, newest first."""

import re
from collections.abc import Iterator

from sqlalchemy import ColumnElement, func, select

from bot.desk.admin import arguments, layout
from bot.desk.admin.layout import Page
from bot.desk.admin.viewers import Asked, Viewer
from bot.desk.core import people
from bot.desk.core.desk import Desk, Refused
from bot.domain.session import Status
from bot.store.tables import Message, Session
from bot.views.content import Content, Heading, Line, Mention, Part, Strong, clipped
from bot.views.wording import Words

LONGEST_FILTERS = 500
SHORTEST_ID = 9
FILTERS = ("status", "agent", "requester", "older", "newer")
_STATUSES = ("open", "waiting", "claimed", "closed", "unfinished")
_TOKEN = re.compile(rf"{arguments.SPAN.pattern}\b|[^\s:=,]+", re.I)


async def command(desk: Desk, asked: Asked) -> Content:
    words, viewer = desk.words, asked.viewer
    filters, number = arguments.page(asked.text)
    if len(filters) > LONGEST_FILTERS:
        raise arguments.usage(desk, "sessions")
    given = list(_filters(desk, asked.platform, filters))
    wanted = [Session.status != Status.OFFERED]
    wanted += (_condition(desk, asked.platform, key, value) for key, value in given)
    # Whether a private session matches a person or an agent is itself private.
    if not viewer.admin or any(key in ("agent", "requester") for key, _ in given):
        wanted.append(viewer.readable)
    async with desk.reading() as db:
        page = Page.nearest(number, await db.scalar(select(func.count()).where(*wanted)) or 0)
        newest = select(Session).where(*wanted).order_by(Session.id.desc())
        found = await db.scalars(newest.offset(page.start).limit(page.size))
    rows = [_row(desk, viewer, session) for session in found] or [Line(words("sessions_none"))]
    footer = page.footer(words, f"sessions {filters}")
    return Content((Heading(words.plain("sessions_title")), *rows, *footer))


async def mine(desk: Desk, asked: Asked) -> Content:
    rest, number = arguments.page(asked.text)
    if rest:
        raise arguments.usage(desk, "mine")
    words = await words_for(desk, asked.platform, asked.person)
    return Content(tuple(await own_requests(desk, words, asked.person, number)))


async def words_for(desk: Desk, platform: str, who: str) -> Words:
    person = await people.person(desk, platform, who)
    return desk.wording.words(person.locale if person else None)


async def own_requests(desk: Desk, words: Words, person: str, number: int = 1) -> list[Part]:
    own = Session.requester == person, Session.status != Status.OFFERED, Session.ending.is_(None)
    said = select(Message.text).where(Message.session_id == Session.id, Message.author == person)
    first = said.order_by(Message.at, Message.id).limit(1).scalar_subquery()
    async with desk.reading() as db:
        page = Page.nearest(number, await db.scalar(select(func.count()).where(*own)) or 0)
        newest = select(Session, first).where(*own).order_by(Session.id.desc())
        found = await db.execute(newest.offset(page.start).limit(page.size))
    rows = [_own_row(desk, words, session, question) for session, question in found]
    return [
        Heading(words.plain("mine_title")),
        *(rows or [Line(words("mine_none"))]),
        *page.footer(words, "mine"),
    ]


def _filters(desk: Desk, platform: str, typed: str) -> Iterator[tuple[str, str]]:
    """Each is `key:value`, `key value` or, where the value shows its kind, the value alone."""
    typed = re.sub(r"\bage[\s:=]*>", " older ", typed, flags=re.I)
    typed = re.sub(r"\bage[\s:=]*<", " newer ", typed, flags=re.I)
    tokens = (found[0] for found in _TOKEN.finditer(typed))
    for token in tokens:
        word = arguments.bare(token)
        if word in FILTERS:
            value = next(tokens, None)
            if value is None:
                raise arguments.usage(desk, "sessions")
            yield word, value
        elif word in _STATUSES:
            yield "status", word
        elif arguments.agents_called(desk, word):
            yield "agent", word
        elif word == "age" or arguments.SPAN.fullmatch(word):
            raise Refused(desk.words("older_or_newer"))
        elif word.startswith("@") or _is_id(desk, platform, token):
            yield "requester", token
        else:
            known = (*FILTERS, *_STATUSES, *desk.registry.agents)
            raise arguments.unknown(desk, "unknown_filter", token, known)


def _is_id(desk: Desk, platform: str, typed: str) -> bool:
    """A short word in capitals may have the form of an id too."""
    unlike_a_word = len(typed) >= SHORTEST_ID or any(map(str.isdigit, typed))
    return desk.platforms[platform].owns(typed) and unlike_a_word and not typed.isdigit()


def _condition(desk: Desk, platform: str, key: str, typed: str) -> ColumnElement[bool]:
    value = arguments.bare(typed)
    match key:
        case "status" if value not in _STATUSES:
            raise arguments.unknown(desk, "unknown_status", typed, _STATUSES)
        case "status" if value == "unfinished":
            return Session.status != Status.CLOSED
        case "status":
            return Session.status == Status(value)
        case "agent":
            return Session.agent == arguments.agent(desk, typed).id
        case "older":
            return Session.opened_at <= desk.clock() - arguments.span(desk, typed)
        case "newer":
            return Session.opened_at > desk.clock() - arguments.span(desk, typed)
    if _is_id(desk, platform, typed):
        return Session.requester == typed
    if not typed.isalpha() and _is_id(desk, platform, typed.upper()):
        return Session.requester == typed.upper()
    raise Refused(desk.words("name_a_requester"))


def _row(desk: Desk, viewer: Viewer, session: Session) -> Line:
    words = desk.words
    if not viewer.may_read(session):
        return layout.private_request(words, session)
    row = words(
        "sessions_row",
        id=Strong(str(session.id)),
        requester=Mention(session.requester),
        status=layout.status(words, session),
        owner=layout.owner(desk, words, session),
        age=layout.age(session),
    )
    return Line(row, layout.button(words, "show", f"show {session.target}"))


def _own_row(desk: Desk, words: Words, session: Session, question: str | None) -> Line:
    """A private request's words and team stay off a page that may be open on a shared screen."""
    if session.private_to:
        title, holder = words.plain("mine_private"), layout.status(words, session)
    else:
        title = clipped(question or "", 100) or words.plain("mine_untitled")
        holder = words(f"mine_{session.status}", owner=layout.owner(desk, words, session))
    where, age = layout.where(words, session), layout.age(session)
    return Line(
        words(
            "mine_row", id=Strong(str(session.id)), title=title, holder=holder, age=age, where=where
        )
    )
