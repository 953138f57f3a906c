"""Queries that several use cases share."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Select, bindparam, exists, func, select, text
from sqlalchemy.ext.asyncio import AsyncSession

from bot.store.learning import Edition
from bot.store.tables import Health, Incident, Message, Pause, Session, Spending, Thread

# After this many faults in a row an agent is out of service, until it has rested and does well.
FAULTS_ALLOWED = 5
REST = datetime.timedelta(minutes=5)

# Conditions of partial indexes are literals, because a prepared statement's plan cannot use one
# for a parameter.
_CURRENT = (
    select(Message)
    .where(Message.session_id == bindparam("session"), text("messages.stage <> 'past'"))
    .order_by(Message.id)
)
_GAUGES = select(
    select(func.array_agg(Pause.agent)).scalar_subquery(),
    select(Spending.usd).where(Spending.day == bindparam("day")).scalar_subquery(),
    select(func.count())
    .where(Message.author == bindparam("author"), text("messages.role <> 'agent'"))
    .where(Message.at > bindparam("since"))
    .scalar_subquery(),
    exists().where(Incident.closed_at.is_(None)),
    select(func.array_agg(Health.agent)).scalar_subquery(),
    select(func.array_agg(Health.agent))
    .where(Health.faults >= bindparam("allowed"), Health.at > bindparam("rested"))
    .scalar_subquery(),
    select(Edition.number).scalar_subquery(),
)
_SPEND = text(
    "INSERT INTO spending VALUES (:day, :usd)"
    " ON CONFLICT (day) DO UPDATE SET usd = spending.usd + :usd RETURNING usd"
)


class Gauges(NamedTuple):
    paused: frozenset[str]
    spent_today: float
    messages_this_minute: int
    incident: bool
    ailing: frozenset[str]  # their last attempt was a fault
    unhealthy: frozenset[str]
    edition: int  # of the saved articles


def session_at(platform: str, conversation: str, thread: str) -> Select[Session]:
    return (
        select(Session)
        .join(Thread)
        .where(Thread.platform == platform)
        .where(Thread.conversation == conversation, Thread.thread == thread)
    )


async def current_messages(db: AsyncSession, session_id: int) -> Sequence[Message]:
    """The messages that await an answer or are in an agent's history, oldest first."""
    return (await db.scalars(_CURRENT, {"session": session_id})).all()


async def gauges(db: AsyncSession, author: str, now: datetime.datetime) -> Gauges:
    times = {"day": now.date(), "since": now - datetime.timedelta(minutes=1), "rested": now - REST}
    result = await db.execute(_GAUGES, {"author": author, "allowed": FAULTS_ALLOWED, **times})
    paused, spent, messages, incident, ailing, unhealthy, edition = result.one()
    return Gauges(
        frozenset(paused or ()),
        spent or 0,
        messages,
        incident,
        frozenset(ailing or ()),
        frozenset(unhealthy or ()),
        edition or 0,
    )


async def open_incidents(db: AsyncSession) -> Sequence[Incident]:
    unresolved = select(Incident).where(Incident.closed_at.is_(None)).order_by(Incident.id)
    return (await db.scalars(unresolved)).all()


async def spend(db: AsyncSession, day: datetime.date, usd: float) -> float:
    """Add to the day's spending, and return its new total."""
    connection = await db.connection()
    return float((await connection.execute(_SPEND, {"day": day, "usd": usd})).scalar_one())
