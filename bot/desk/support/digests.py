"""Each team's daily digest, posted when its working day begins."""

import datetime
from collections.abc import Iterator, Sequence

from sqlalchemy import func, select

from agents.config.keys import Hours
from agents.config.registry import Agent
from bot.desk.core import work as works
from bot.desk.core.desk import Desk
from bot.desk.core.work import Work
from bot.domain import hours
from bot.domain.places import Place
from bot.domain.session import Ending
from bot.store.tables import Escalation, Kind, Mark, Session
from bot.views import cards
from bot.views.content import Aside, Content, Heading, Line, Moment, Part, joined

MOST_ROWS = 15
_EVERY_DAY = Hours(days=("mon", "tue", "wed", "thu", "fri", "sat", "sun"), end=datetime.time(9))


async def sweep(desk: Desk) -> None:
    now = desk.clock()
    for team in desk.registry.agents.values():
        start, _ = next(hours.shifts(team.config.hours or _EVERY_DAY, now))
        if start <= now:
            async with works.begin(desk) as work:
                await _digest(work, team, start)


async def _digest(work: Work, team: Agent, start: datetime.datetime) -> None:
    """It holds no requester's name or words. A team with nothing to report gets none."""
    prefix = f"digest:{team.id}:"
    if not await work.first_time(f"{prefix}{start.isoformat()}"):
        return
    earlier = select(func.max(Mark.at)).where(Mark.key.startswith(prefix, autoescape=True))
    since = await work.db.scalar(earlier.where(Mark.at < work.now))
    since = since or work.now - datetime.timedelta(days=1)
    for platform in work.desk.platforms:
        recent = Escalation.ending.is_(None) | (Escalation.closed_at >= since)
        ours = select(Escalation).join(Session).where(Session.platform == platform)
        ours = ours.where(Escalation.team == team.id, recent).order_by(Escalation.resolve_by)
        if escalations := (await work.db.scalars(ours)).all():
            place = Place(platform, work.desk.channel_of(team, platform))
            shown = Content(tuple(_parts(work, team, escalations, since)))
            work.post(place, shown, kind=Kind.COSMETIC)


def _parts(
    work: Work, team: Agent, escalations: Sequence[Escalation], since: datetime.datetime
) -> Iterator[Part]:
    words = work.desk.words
    live = [escalation for escalation in escalations if not escalation.ending]
    claimed = sum(bool(escalation.claimer) for escalation in live)
    late = sum((e.resolve_by if e.claimer else e.claim_by) < work.now for e in live)
    yield Heading(words.plain("digest_title", team=team.team))
    yield Line(words("digest_counts", waiting=len(live) - claimed, claimed=claimed, late=late))
    rows = [
        words(
            "digest_row",
            id=escalation.session_id,
            priority=words(f"priority_{escalation.priority}"),
            status=cards.status(words, escalation),
            age=Moment(escalation.opened_at, relative=True),
        )
        for escalation in live[:MOST_ROWS]
    ]
    if len(live) > MOST_ROWS:
        rows.append(words("digest_more", count=len(live) - MOST_ROWS))
    if rows:
        yield Line(joined("\n", rows))
    opened = sum(e.opened_at >= since and not e.is_review for e in escalations)
    resolved = sum(escalation.ending is Ending.RESOLVED for escalation in escalations)
    yield Aside(words("digest_since", opened=opened, resolved=resolved))
