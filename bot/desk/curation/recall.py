"""Answer recall: who was answered from an article's old version, and one correction for them."""

import dataclasses
import datetime
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, select, text, update
from sqlalchemy.ext.asyncio import AsyncSession

from agents.routing.expertise import Expertise
from bot.desk.core import people, targets
from bot.desk.core import work as works
from bot.desk.core.case import Case, place_of
from bot.desk.core.desk import Desk, Refused
from bot.desk.core.work import Work
from bot.desk.curation import lessons, permissions
from bot.domain import secrets, visibility
from bot.domain.commands import Command, Target
from bot.domain.places import Place
from bot.domain.session import Status
from bot.store.learning import Citation
from bot.store.tables import Role, Session
from bot.views import forms
from bot.views.content import (
    Buttons,
    Content,
    Form,
    Line,
    Mention,
    Moment,
    Part,
    Prose,
    Span,
    Strong,
    Text,
    ThreadLink,
    joined,
    line,
)

MOST_NAMED = 20
MOST_SENT = 500  # for one press, which must be answered within three seconds

_UNTOLD = text("NOT citations.told")


class Outdated(NamedTuple):
    """An article that has changed or gone, and the answers that came from it before."""

    target: Target  # one of their citations
    agent: str
    path: str
    title: str
    restricted: bool
    threads: int
    latest: datetime.datetime


async def outdated(desk: Desk, db: AsyncSession, agents: Collection[str]) -> list[Outdated]:
    cited = select(Citation.agent, Citation.path, Citation.version).distinct()
    rows = await db.execute(cited.where(Citation.agent.in_(agents)))
    found = [await _summary(desk, db, *article) for article in _changed(desk.expertise, list(rows))]
    return sorted(filter(None, found), key=lambda article: article.latest, reverse=True)


async def tell_teams(desk: Desk, before: Expertise | None) -> None:
    """Tell each team of its changed articles once, however many replicas see the change.

    With `before`, only what this replica saw change counts: its folder may lag behind another's.
    """
    cited = select(Citation.agent, Citation.path, Citation.version).where(_UNTOLD).distinct()
    async with desk.reading() as db:
        changed = _changed(desk.expertise, list(await db.execute(cited)))
    for agent, path in changed:
        if before and _versions(before, agent, path) == _versions(desk.expertise, agent, path):
            continue
        async with works.begin(desk) as work:
            await work.take_turns(f"recall:{agent}:{path}")
            news = update(Citation).where(_old(desk, agent, path), _UNTOLD).values(told=True)
            if await work.db.scalar(news.returning(Citation.id)) and (
                article := await _summary(desk, work.db, agent, path)
            ):
                for platform in desk.platforms:
                    channel = Place(platform, desk.channel_of(desk.agent(agent), platform))
                    work.post(channel, Content(described(desk, article, frozenset())))


def described(desk: Desk, article: Outdated, readers: frozenset[str]) -> tuple[Line, Buttons]:
    words = desk.words
    current = desk.expertise.filed.get((article.agent, article.path))
    legible = current[0].is_open_to(readers) if current else not article.restricted
    told = words(
        "recall_changed" if current else "recall_removed",
        title=Strong(article.title) if legible else words("recall_restricted"),
        team=desk.agent(article.agent).team,
        count=f"{article.threads:,}",
        when=Moment(article.latest, relative=True),
    )
    buttons = (
        words.button("recall", article.target, "primary"),
        words.button("let_stand", article.target),
    )
    return Line(told), Buttons(buttons)


async def send(desk: Desk, command: Command) -> Form | Content:
    """The form shows who would get the correction."""
    seen, words = await _permitted(desk, command), desk.words
    if command.answers is None:
        return await _form(desk, command, seen)
    correction = command.answers["text"].strip()
    if not correction or secrets.mask(correction) != correction:
        raise Refused(words("secret_in_reply" if correction else "recall_empty"))
    old = _old(desk, seen.agent, seen.path)
    async with works.begin(desk) as work:
        await _be_first(work, seen)
        due = select(Session).where(Session.id.in_(select(Citation.session_id).where(old)))
        due = due.order_by(Session.id).limit(MOST_SENT).with_for_update(key_share=True)
        sessions = (await work.db.scalars(due)).all()
        reached = Citation.session_id.in_([session.id for session in sessions])
        await work.db.execute(delete(Citation).where(old, reached))
        for session in sessions:
            _correct(Case(work, session), seen, correction, command.actor.person)
        left = await _summary(desk, work.db, seen.agent, seen.path)
    sent = words("recall_sent", count=f"{len(sessions):,}")
    return line(sent + words("recall_left", count=f"{left.threads:,}") if left else sent)


async def let_stand(desk: Desk, command: Command) -> Content:
    """The change, a mended typo perhaps, makes no earlier answer wrong."""
    seen = await _permitted(desk, command)
    async with works.begin(desk) as work:
        await _be_first(work, seen)
        await work.db.execute(delete(Citation).where(_old(desk, seen.agent, seen.path)))
        work.record("let_stand", actor=command.actor.person, agent=seen.agent)
    return line(desk.words("recall_stands"))


def _correct(case: Case, cited: Citation, correction: str, person: str) -> None:
    agent = case.desk.agent(cited.agent)
    intro = case.words("recalled", who=Mention(person), team=agent.team, title=Strong(cited.title))
    case.say(Line(intro), Prose(correction))
    if case.session.status is not Status.CLOSED:  # so that the agent does not repeat itself
        label = visibility.said(direct=case.session.direct, to_team=agent.id)
        case.remember(
            Role.STAFF, person, correction, agent if agent.config.private else case.agent, label
        )
    case.record("recalled", actor=person, agent=agent.id)


async def _form(desk: Desk, command: Command, cited: Citation) -> Form:
    words = desk.words
    answered = select(Citation.session_id).where(_old(desk, cited.agent, cited.path))
    ours = Session.private_to.is_(None) | (Session.private_to == cited.agent)
    named = select(Session).where(Session.id.in_(answered), ours).order_by(Session.id.desc())
    async with desk.reading() as db:
        article = await _summary(desk, db, cited.agent, cited.path)
        sessions = (await db.scalars(named.limit(MOST_NAMED))).all()
    if article is None:
        raise Refused(words("recall_done"))
    rows = [_row(desk, session, command.actor.platform) for session in sessions]
    if others := article.threads - len(sessions):
        rows.append(words("recall_others", count=f"{others:,}"))
    readers = await people.identities(desk, command.actor.platform, command.actor.person)
    intro: tuple[Part, ...] = described(desk, article, readers)[0], Line(joined("\n", rows))
    return dataclasses.replace(forms.ask(words, "recall", "text"), intro=intro)


def _row(desk: Desk, session: Session, platform: str) -> Text:
    words = desk.words
    if session.platform != platform:
        return words("recall_elsewhere", id=session.id)
    link: Span = ThreadLink(place_of(session), words.plain("card_thread"))
    where = words("in_direct") if session.direct else link
    when = Moment(session.opened_at, relative=True)
    return words("recall_row", who=Mention(session.requester), when=when, where=where)


async def _permitted(desk: Desk, command: Command) -> Citation:
    cited = await targets.row(desk, Citation, command, "recall_done")
    await permissions.require(desk, command, cited.agent)
    await lessons.be_current(desk)
    if cited.version in _versions(desk.expertise, cited.agent, cited.path):
        raise Refused(desk.words("recall_current"))
    return cited


async def _be_first(work: Work, seen: Citation) -> None:
    """A button names the first thread to be corrected, so of two presses the second finds none."""
    await work.take_turns(f"recall:{seen.agent}:{seen.path}")
    if await work.db.get(Citation, seen.id) is None:
        raise Refused(work.desk.words("recall_done"))


async def _summary(desk: Desk, db: AsyncSession, agent: str, path: str) -> Outdated | None:
    old = _old(desk, agent, path)
    first = await db.scalar(select(Citation).where(old).order_by(Citation.session_id).limit(1))
    if first is None:
        return None
    totals = select(func.count(Citation.session_id.distinct()), func.max(Citation.at)).where(old)
    threads, latest = (await db.execute(totals)).one()
    return Outdated(first.target, agent, path, first.title, first.restricted, threads, latest)


def _changed(expertise: Expertise, cited: Sequence[Sequence[str]]) -> set[tuple[str, str]]:
    return {
        (agent, path)
        for agent, path, version in cited
        if agent in expertise.registry.agents and version not in _versions(expertise, agent, path)
    }


def _old(desk: Desk, agent: str, path: str) -> ColumnElement[bool]:
    same = (Citation.agent == agent) & (Citation.path == path)
    return same & Citation.version.not_in(_versions(desk.expertise, agent, path))


def _versions(expertise: Expertise, agent: str, path: str) -> set[str]:
    """Two of an agent's folders may each have a file with this path."""
    return {article.version for article in expertise.filed.get((agent, path), ())}
