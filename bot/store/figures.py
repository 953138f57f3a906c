"""Counts, times and costs. No query here returns a person, a session or anyone's words."""

import datetime
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    DateTime,
    Float,
    Label,
    Select,
    SQLColumnExpression,
    case,
    cast,
    func,
    select,
)
from sqlalchemy.dialects.postgresql import array
from sqlalchemy.ext.asyncio import AsyncSession

from bot.domain.session import Ending, Status
from bot.store.learning import Gap, Lack
from bot.store.tables import Escalation, Event, ModelCall, Session

# Stands for any agent, or tool, in a private session. No folder can have this name.
PRIVATE = "/"


class Period(NamedTuple):
    days: Sequence[datetime.datetime]  # the start of each
    end: datetime.datetime

    def holds(self, moment: SQLColumnExpression[datetime.datetime]) -> ColumnElement[bool]:
        return moment.between(self.days[0], self.end)


class Times(NamedTuple):
    """In seconds."""

    measured: int
    median: float | None
    slow: float | None  # the 90th percentile


class Requests(NamedTuple):
    first_answer: Times
    total: int
    private: int
    unfinished: int
    solved: int
    solved_unaided: int
    silent: int
    resolved: int
    closed: int
    escalated: int
    reopened: int
    good: int
    bad: int


class Escalations(NamedTuple):
    claim: Times
    resolution: Times
    total: int
    missed_claim: int
    missed_resolution: int


class Backlog(NamedTuple):
    waiting: int
    claimed: int
    late: int


class Usage(NamedTuple):
    name: str
    requests: int
    calls: int
    tokens_read: int
    tokens_written: int
    cost: float


class Tally(NamedTuple):
    name: str
    code: str
    times: int


async def requests(db: AsyncSession, period: Period) -> Requests:
    """What has become of the requests that were opened in the period."""
    solved = Session.ending == Ending.SOLVED
    counts = _counts(
        Session.private_to.is_not(None),
        Session.ending.is_(None),
        solved,
        solved & ~Session.escalated,
        Session.ending == Ending.SILENT,
        Session.ending == Ending.RESOLVED,
        Session.ending == Ending.CLOSED,
        Session.escalated,
        Session.reopened > 0,
        Session.rating > 0,
        Session.rating < 0,
    )
    query = select(*_spread(Session.answered_at - Session.opened_at), func.count(), *counts)
    measured, spread, *rest = (await db.execute(query.where(_opened_in(period)))).one()
    return Requests(_times(measured, spread), *rest)


async def escalations(db: AsyncSession, period: Period) -> Escalations:
    """A target is missed once it has passed, whether or not anyone has acted since."""
    waited = Escalation.claimed_at - Escalation.opened_at
    lasted = Escalation.closed_at - Escalation.opened_at
    ended = func.coalesce(Escalation.closed_at, period.end)
    query = select(
        # Staff who step into a thread claim it as it is escalated, so nobody waited.
        *_spread(case((Escalation.reason != "stepped_in", waited))),
        *_spread(case((Escalation.ending == Ending.RESOLVED, lasted))),
        func.count(),
        *_counts(
            func.coalesce(Escalation.claimed_at, ended) > Escalation.claim_by,
            ended > Escalation.resolve_by,
        ),
    )
    counted = period.holds(Escalation.opened_at) & (Escalation.reason != "review")
    row = (await db.execute(query.where(counted))).one()
    return Escalations(_times(*row[:2]), _times(*row[2:4]), *row[4:])


async def backlog(
    db: AsyncSession, now: datetime.datetime, teams: Collection[str] | None = None
) -> Backlog:
    waiting = Escalation.claimer.is_(None)
    late = case((waiting, Escalation.claim_by), else_=Escalation.resolve_by) < now
    live = select(*_counts(waiting, ~waiting, late)).where(Escalation.ending.is_(None))
    ours = live if teams is None else live.where(Escalation.team.in_(teams))
    return Backlog._make((await db.execute(ours)).one())


async def cost(db: AsyncSession, period: Period) -> float:
    return (
        await db.scalar(select(func.sum(ModelCall.cost_usd)).where(period.holds(ModelCall.at))) or 0
    )


async def volume(db: AsyncSession, period: Period) -> list[tuple[int, int]]:
    """For each day, the requests opened and how many of them have been escalated."""
    day = func.width_bucket(Session.opened_at, cast(period.days, ARRAY(DateTime(timezone=True))))
    query = select(day.label("day"), func.count(), *_counts(Session.escalated))
    rows = await db.execute(query.where(_opened_in(period)).group_by("day"))
    found = {number: (opened, escalated) for number, opened, escalated in rows}
    return [found.get(number, (0, 0)) for number in range(1, len(period.days) + 1)]


async def usage_by_agent(db: AsyncSession, period: Period) -> list[Usage]:
    return await _usage(db, period, _unless_private(ModelCall.agent))


async def usage_by_model(db: AsyncSession, period: Period) -> list[Usage]:
    return await _usage(db, period, ModelCall.model)


async def failed_checks(db: AsyncSession, period: Period) -> list[Tally]:
    """By agent and check."""
    return await _tally(db, period, "check_failed", Event.agent, "check")


async def tool_calls(db: AsyncSession, period: Period) -> list[Tally]:
    """By tool and outcome."""
    return await _tally(db, period, "tool_called", Event.codes["tool"].astext, "outcome")


async def reviews(db: AsyncSession, since: datetime.datetime) -> list[Tally]:
    """What staff did with held replies, by agent and verdict."""
    verdict: Label[str] = Event.codes["verdict"].astext.label("verdict")
    query = select(Event.agent, verdict, func.count()).group_by(Event.agent, "verdict")
    rows = await db.execute(query.where(Event.kind == "reviewed", Event.at > since))
    return [Tally._make(row) for row in rows]


async def gaps(db: AsyncSession, period: Period) -> Sequence[Any]:
    """By agent: how many people the articles failed, in all and in each way."""
    people = func.count(Session.requester.distinct())
    counts = (people.filter(Gap.lack == lack) for lack in Lack)
    query = select(_unless_private(Gap.agent).label("name"), people, *counts).join_from(
        Gap, Session
    )
    rows = query.where(period.holds(Gap.at)).group_by("name").order_by(people.desc(), "name")
    return (await db.execute(rows)).all()


async def _tally(
    db: AsyncSession, period: Period, kind: str, name: SQLColumnExpression[Any], code: str
) -> list[Tally]:
    owner = _unless_private(name).label("name")
    detail: Label[str] = Event.codes[code].astext.label("code")
    query = select(owner, detail, func.count()).join_from(Event, Session).group_by("name", "code")
    rows = await db.execute(query.where(Event.kind == kind, period.holds(Event.at)))
    return sorted(Tally(*row) for row in rows)


def _unless_private(name: SQLColumnExpression[Any]) -> ColumnElement[str]:
    return case((Session.private_to.is_(None), name), else_=PRIVATE)


async def _usage(db: AsyncSession, period: Period, name: SQLColumnExpression[str]) -> list[Usage]:
    read = ModelCall.input_tokens + ModelCall.cache_read_tokens + ModelCall.cache_write_tokens
    spent = func.sum(ModelCall.cost_usd)
    query: Select[str, int, int, int, int, float] = select(
        name.label("name"),
        func.count(ModelCall.session_id.distinct()),
        func.count(),
        cast(func.sum(read), BigInteger),
        cast(func.sum(ModelCall.output_tokens), BigInteger),
        spent,
    )
    query = query.select_from(ModelCall).join(Session).where(period.holds(ModelCall.at))
    return [Usage(*row) for row in await db.execute(query.group_by("name").order_by(spent.desc()))]


def _opened_in(period: Period) -> ColumnElement[bool]:
    return period.holds(Session.opened_at) & (Session.status != Status.OFFERED)


def _counts(*conditions: Any) -> list[ColumnElement[int]]:
    return [func.count().filter(condition) for condition in conditions]


def _spread(interval: ColumnElement[Any]) -> tuple[ColumnElement[int], ColumnElement[Any]]:
    seconds = func.date_part("epoch", interval)
    percentiles = func.percentile_cont(array([0.5, 0.9])).within_group(seconds)
    return func.count(interval), cast(percentiles, ARRAY(Float))


def _times(measured: int, percentiles: Sequence[float] | None) -> Times:
    median, slow = percentiles or (None, None)
    return Times(measured, median, slow)
