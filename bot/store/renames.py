"""Rows that name an agent which the desk folder no longer has."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Text, cast, delete, exists, func, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from bot.domain.session import Status
from bot.store.learning import Citation, Correction, Gap, SavedArticle
from bot.store.tables import (
    Escalation,
    Event,
    Handoff,
    Health,
    Message,
    ModelCall,
    Pause,
    Role,
    Session,
    Task,
)

_NAMING: tuple[Any, ...] = (
    *(table.agent for table in (Session, Message, Task, Event, ModelCall, Pause)),
    *(table.agent for table in (Citation, Correction, Gap, SavedArticle)),
    *(Session.private_to, Message.private_to, Escalation.team, Handoff.source, Handoff.target),
)


class Orphans(NamedTuple):
    agent: str
    requests: int  # that are not closed


async def orphans(db: AsyncSession, known: Collection[str]) -> list[Orphans]:
    """It reads only columns that every release has, so `desk check` need not migrate."""
    left = select(Session.agent, func.count()).group_by(Session.agent).order_by(Session.agent)
    left = left.where(Session.status != Status.CLOSED, Session.agent.not_in(known))
    return [Orphans(*row) for row in await db.execute(left)]


async def is_named(db: AsyncSession, agent: str) -> bool:
    columns = Session.agent, Session.private_to, Escalation.team, SavedArticle.agent, Pause.agent
    return any([await db.scalar(select(exists().where(column == agent))) for column in columns])


async def had_private_requests(db: AsyncSession, agent: str) -> bool:
    return bool(await db.scalar(select(exists().where(Session.private_to == agent))))


async def rename(db: AsyncSession, old: str, new: str) -> None:
    noted = cast(Session.blackboard, Text).contains(f'"{old}.', autoescape=True)
    theirs = select(Session).where(noted | (Session.agent == old)).order_by(Session.id)
    for session in await db.scalars(theirs.with_for_update(key_share=True)):
        session.version += 1
        session.blackboard = {
            new + key.removeprefix(old) if key.startswith(f"{old}.") else key: entry
            | {name: new for name in ("owner", "private_to") if entry.get(name) == old}
            for key, entry in session.blackboard.items()
        }
    await db.flush()
    await db.execute(delete(Health).where(Health.agent == old))
    if await db.get(Pause, new):
        await db.execute(delete(Pause).where(Pause.agent == old))
    step = Task.step.concat(func.jsonb_build_object("agent", cast(new, Text)))
    await db.execute(update(Task).where(Task.agent == old).values(step=step))
    written = update(Message).where(Message.author == old, Message.role == Role.AGENT)
    await db.execute(written.values(author=new))
    for column in _NAMING:
        await db.execute(update(column.class_).where(column == old).values({column: new}))
    for table in Session, Message:
        shared = update(table).where(table.shared_with.contains([old]))
        await db.execute(shared.values(shared_with=func.array_replace(table.shared_with, old, new)))
