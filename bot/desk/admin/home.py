"""Each person's home page: their requests, a member of staff's queue and the desk's health."""

import asyncio
import datetime

from sqlalchemy import exists, func, select, text

from bot.desk.admin import layout, queue, sessions, viewers
from bot.desk.core.desk import Desk
from bot.domain.session import Status
from bot.store import figures, queries
from bot.store.tables import Event, Message, Session, Stage
from bot.views.content import (
    Aside,
    Buttons,
    Channel,
    Content,
    Divider,
    Heading,
    Line,
    Moment,
    Part,
    Text,
    clipped,
    joined,
)
from bot.views.units import Unit
from bot.views.wording import Words

STUCK_MINUTES = 5
_TROUBLES = ("model_failed", "undeliverable")


async def page(desk: Desk, platform: str, person: str) -> Content:
    viewer, words = await asyncio.gather(
        viewers.look_up(desk, platform, person), sessions.words_for(desk, platform, person)
    )
    parts: list[Part] = []
    if viewer.admin:
        parts += *await _health(desk, person), Divider()
    if viewer.teams:
        parts += *await queue.listing(desk, viewer, claim="claim"), Divider()
    parts += await sessions.own_requests(desk, words, person)
    footer = words("home_footer", when=Moment(desk.clock()))
    return Content((*parts, Line(_invitation(desk, words, platform)), Aside(footer)))


def _invitation(desk: Desk, words: Words, platform: str) -> Text:
    channels = desk.ids_on(platform, desk.config.help_channels)
    if not channels:
        return words("how_to_ask")
    return words("home_ask", channels=joined(", ", map(Channel, channels)))


async def _health(desk: Desk, person: str) -> list[Part]:
    words, now = desk.words, desk.clock()
    recent = Event.kind.in_(_TROUBLES), Event.at > now - datetime.timedelta(days=1)
    # The literal lets a prepared statement use the partial index.
    unfinished = text("sessions.status <> 'closed'")
    answering = select(func.count()).where(unfinished, Session.status == Status.OPEN)
    unanswered = (
        Message.session_id == Session.id,
        Message.stage == Stage.PENDING,
        Message.at < now - datetime.timedelta(minutes=STUCK_MINUTES),
    )
    async with desk.reading() as db:
        with_agents = await db.scalar(answering)
        stuck = await db.scalar(answering.where(exists().where(*unanswered)))
        backlog = await figures.backlog(db, now)
        gauges = await queries.gauges(db, person, now)
        incidents = await queries.open_incidents(db)
        troubles = await db.execute(
            select(Event.kind, func.count()).where(*recent).group_by(Event.kind)
        )
    cap = desk.config.limits.daily_spend_usd
    mode = "no_model" if not desk.claude else "model" if gauges.spent_today < cap else "capped"
    spent = {"spent": Unit.DOLLARS.show(gauges.spent_today), "cap": Unit.DOLLARS.show(cap)}
    state = layout.facts(
        words,
        with_agents=(f"{with_agents:,}",),
        with_staff=words("digest_counts", **backlog._asdict()),
        answers=words(f"health_{mode}"),
        spent=words("health_spent", **spent),
    )
    warnings = [words(f"health_{kind}", count=count) for kind, count in troubles]
    warnings += (words("health_incident", title=clipped(i.title, 100)) for i in incidents)
    if resting := [desk.agent(id).config.name for id in sorted(gauges.unhealthy)]:
        warnings.append(words("health_resting", agents=", ".join(resting)))
    if paused := [a.config.name for a in desk.registry.agents.values() if a.id in gauges.paused]:
        warnings.append(words("health_paused", agents=", ".join(paused)))
    if desk.expertise.skipped:
        warnings.append(words("health_skipped", count=len(desk.expertise.skipped)))
    if backlog.late:
        warnings.insert(0, words("health_late", count=backlog.late))
    if stuck:
        warnings.insert(0, words("health_stuck", count=stuck, minutes=STUCK_MINUTES))
    names = "sessions", "queue", "agents", "stats"
    return [
        Heading(words.plain("health_title")),
        Line(joined("\n", warnings or [words("health_well")])),
        state,
        Aside((str(desk.expertise.progress),)),
        Buttons(tuple(layout.button(words, name, name) for name in names)),
    ]
