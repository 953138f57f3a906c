"""What admins can change, and `/desk agents`, which shows the result."""

import collections
import datetime
import re
from collections.abc import Sequence

from sqlalchemy import Delete, Insert, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from agents.config import staffing
from agents.config.registry import Agent
from bot.desk.admin import arguments, layout
from bot.desk.admin.layout import Page
from bot.desk.admin.viewers import Asked, Viewer
from bot.desk.core import case as cases
from bot.desk.core import people, placement
from bot.desk.core import work as works
from bot.desk.core.desk import Desk, Refused
from bot.desk.support import escalations, transfers
from bot.domain.session import Ending, Status
from bot.store import figures, queries
from bot.store.figures import Tally
from bot.store.tables import Event, Pause, Session
from bot.views.content import (
    Aside,
    Content,
    Heading,
    Line,
    Mention,
    Moment,
    Part,
    Strong,
    Text,
    joined,
    line,
)
from bot.views.units import Unit, share

MOST_SKIPPED = 10
REVIEW_DAYS = 30


async def agents(desk: Desk, asked: Asked) -> Content:
    words, everyone = desk.words, list(desk.registry.agents.values())
    rest, number = arguments.page(asked.text)
    if rest:
        raise arguments.usage(desk, "agents")
    page = Page.nearest(number, len(everyone))
    load = (
        select(Session.agent, func.count(), func.count().filter(Session.status != Status.CLOSED))
        .where(Session.active_at > desk.clock() - datetime.timedelta(days=1))
        .where(Session.status != Status.OFFERED, asked.viewer.readable)
        .group_by(Session.agent)
    )
    async with desk.reading() as db:
        loads = {agent: (recent, still) for agent, recent, still in await db.execute(load)}
        pausings = await db.scalars(select(Event).where(Event.kind == "paused").order_by(Event.at))
        latest = {event.agent: event for event in pausings}
        paused = {
            agent: _paused(desk, latest.get(agent))
            for agent in await db.scalars(select(Pause.agent))
        }
        resting = (await queries.gauges(db, asked.person, desk.clock())).unhealthy
        reviews = await figures.reviews(db, desk.clock() - datetime.timedelta(days=REVIEW_DAYS))
    paused = dict.fromkeys(resting, desk.words("agents_resting")) | paused
    rows = [
        Line(
            _row(desk, asked.viewer, agent, paused.get(agent.id), loads.get(agent.id, (0, 0)))
            + _reviews(desk, asked.viewer, agent, reviews)
        )
        for agent in everyone[page.start : page.end]
    ]
    search = Aside((str(desk.expertise.progress),))
    title = Heading(words.plain("agents_title"))
    return Content((title, *rows, search, *_skipped(desk), *page.footer(words, "agents")))


async def pause(desk: Desk, asked: Asked) -> Content:
    chosen = _chosen(desk, asked, "pause")
    adding = insert(Pause).values([{"agent": id} for id in chosen]).on_conflict_do_nothing()
    return await _switch(desk, asked, adding, "paused", chosen)


async def resume(desk: Desk, asked: Asked) -> Content:
    chosen = _chosen(desk, asked, "resume")
    return await _switch(
        desk, asked, delete(Pause).where(Pause.agent.in_(chosen)), "resumed", chosen
    )


async def reroute(desk: Desk, asked: Asked) -> Content:
    words = desk.words
    given = re.fullmatch(r"(\S+)\s+(?:to\s+)?(.+)", asked.text, re.I | re.S)
    if given is None:
        raise arguments.usage(desk, "reroute")
    seen, to = await arguments.session(desk, asked, given[1]), arguments.agent(desk, given[2])
    if not asked.viewer.may_read(seen):
        raise Refused(words("private_note"))
    if not to.config.takes_requests:
        raise Refused(words("reroute_tasks_only", agent=to.config.name))
    if to not in await people.teams_for(desk, seen):
        raise Refused(words("reroute_not_open", agent=to.config.name))
    direct = await placement.direct_place(desk, seen, to)
    async with cases.opened(desk, seen.id) as case:
        if not asked.viewer.may_read(case.session):
            raise Refused(words("private_note"))
        if case.session.status is Status.CLOSED:
            raise Refused(words("already_closed"))
        if case.session.agent == to.id:
            raise Refused(words("reroute_already", id=seen.id, agent=to.config.name))
        await transfers.reroute(case, to, asked.person, direct)
    return line(words("reroute_done", id=seen.id, owner=layout.owner(desk, words, case.session)))


async def close(desk: Desk, asked: Asked) -> Content:
    """The reply is the same for a private session, so it tells the admin nothing."""
    if not asked.text:
        raise arguments.usage(desk, "close")
    seen = await arguments.session(desk, asked, asked.text)
    async with cases.opened(desk, seen.id) as case:
        if case.session.status is Status.CLOSED:
            raise Refused(desk.words("already_closed"))
        await case.cancel_replies()
        await escalations.finish(case, Ending.CLOSED, asked.person)
        case.say(Line(case.words("closed_by_admin", who=Mention(asked.person))))
    return line(desk.words("close_done", id=seen.id))


def _chosen(desk: Desk, asked: Asked, name: str) -> list[str]:
    if not asked.text:
        raise arguments.usage(desk, name)
    if arguments.bare(asked.text) == "all":
        return list(desk.registry.agents)
    return [arguments.agent(desk, asked.text).id]


async def _switch(
    desk: Desk, asked: Asked, change: Insert | Delete, kind: str, chosen: Sequence[str]
) -> Content:
    async with works.begin(desk) as work:
        changed = (await work.db.scalars(change.returning(Pause.agent))).all()
        for agent in changed:
            work.record(kind, actor=asked.person, agent=agent)
    names = ", ".join(layout.name_of(desk, id) for id in changed or chosen)
    return line(desk.words(f"{kind}_now" if changed else f"{kind}_already", agents=names))


def _paused(desk: Desk, event: Event | None) -> Text:
    """Retention and erasure can outlast the record of who paused an agent."""
    if event is None or event.actor is None:
        return desk.words("agents_paused")
    when = Moment(event.at, relative=True)
    return desk.words("agents_paused_by", who=Mention(event.actor), when=when)


def _row(
    desk: Desk, viewer: Viewer, agent: Agent, paused: Text | None, load: tuple[int, int]
) -> Text:
    words = desk.words
    if agent.config.private and agent.id not in viewer.teams:
        busy = words("agents_private")
    else:
        busy = words("agents_load", recent=f"{load[0]:,}", unfinished=f"{load[1]:,}")
    return words(
        "agents_row",
        name=Strong(agent.config.name),
        id=agent.id,
        state=paused or words("agents_answering"),
        articles=f"{desk.expertise.articles(agent.id):,}",
        tier=agent.config.tier,
        load=busy,
    ) + words(
        "agents_entry",
        skills=", ".join(sorted(staffing.skills_of(agent))),
        tools=", ".join(agent.config.tools) or words("receipt_nobody"),
        limit=f"{agent.config.input_limit:,}",
        cost=f"{staffing.estimate(desk.registry, agent):.3f}",
    )


def _reviews(desk: Desk, viewer: Viewer, agent: Agent, tallies: Sequence[Tally]) -> Text:
    """How an agent in draft mode is doing. Counts would give away a private team's load."""
    if not agent.config.draft:
        return ()
    counts = collections.Counter({t.code: t.times for t in tallies if t.name == agent.id})
    unedited = Unit.SHARE.show(share(counts["sent"], counts.total()))
    if agent.config.private and agent.id not in viewer.teams:
        return desk.words("agents_draft_private", share=unedited)
    return desk.words(
        "agents_draft" if counts else "agents_draft_unused",
        share=unedited,
        total=counts.total(),
        days=REVIEW_DAYS,
        edited=counts["edited"],
        discarded=counts["discarded"],
    )


def _skipped(desk: Desk) -> list[Part]:
    skipped, root = desk.expertise.skipped, desk.registry.path
    lines: list[Text] = []
    for file in skipped[:MOST_SKIPPED]:
        path = file.path.relative_to(root) if file.path.is_relative_to(root) else file.path
        lines.append((f"• {path}: {file.cause}",))
    if len(skipped) > MOST_SKIPPED:
        lines.append(desk.words("more_problems", count=len(skipped) - MOST_SKIPPED))
    return [Line(joined("\n", [desk.words("files_skipped"), *lines]))] if lines else []
