"""Everything that is stored about one person: reading it all, and removing it all."""

import datetime
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Text, cast, delete, func, or_, select, text, update
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from bot.domain.session import Status
from bot.domain.visibility import OPEN, Anyone, Visibility, may_see
from bot.store import learning  # noqa: F401  (its tables join the metadata)
from bot.store.tables import (
    Event,
    Mark,
    Message,
    Post,
    Role,
    Sending,
    Session,
    Stage,
    Table,
    columns_of,
)

NOBODY = "(erased)"
PURGE_BATCH = 500
# Longer than a platform goes on repeating an event, or the desk looks back after an outage.
REMEMBER_ERASURE = datetime.timedelta(days=35)


async def export(db: AsyncSession, person: str) -> dict[str, list[dict[str, Any]]]:
    """The rows of every table that belong to the person's sessions, or that name the person.

    Other people's words are left out, unless the person was shown them.
    """
    own = select(Session.id).where(Session.requester == person)
    found = {}
    for table in Table.metadata.sorted_tables:
        conditions = [column == person for column in table.c if column.info.get("person")]
        if "session_id" in table.c:
            conditions.append(table.c.session_id.in_(own))
        if conditions:
            rows = await db.execute(
                select(table).where(or_(*conditions)).order_by(*table.primary_key)
            )
            found[table.name] = [dict(row) for row in rows.mappings()]
    own_ids = {row["id"] for row in found["sessions"]}
    for row in found["messages"]:
        label = Visibility(*(row[name] for name in columns_of(OPEN)))
        by_a_colleague = row["role"] is Role.REQUESTER and row["author"] != person
        if by_a_colleague and not may_see(Anyone(), label):
            row |= {"text": "", "files": None}
    for row in found["tasks"]:
        if row["session_id"] not in own_ids:  # they approved it, and were shown only the call
            row |= {"step": None, "result": None}
    return found


async def erase(db: AsyncSession, person: str, now: datetime.datetime) -> None:
    """Delete the person's sessions and words, and unname them in everyone else's.

    The bare refs of recent messages stay, so that a repeated event cannot bring one back.
    """
    blank = dict.fromkeys(("session_id", "files", "agent", "turn", "given"))
    await db.execute(
        update(Message)
        .where(Message.author == person, text("role <> 'agent'"), Message.ref.is_not(None))
        .where(Message.at > now - REMEMBER_ERASURE)
        .values(**blank, author=NOBODY, text="", thread="", private_to=None, stage=Stage.PAST)
    )
    await remove(
        db, (await db.scalars(select(Session.id).where(Session.requester == person))).all()
    )
    await db.execute(delete(Message).where(Message.author == person, text("role <> 'agent'")))
    await db.execute(delete(Post).where((Post.conversation == person) | (Post.only_for == person)))
    for table in Table.metadata.sorted_tables:
        for column in table.c:
            if column.info.get("person") == "unname":
                await db.execute(update(table).where(column == person).values({column: NOBODY}))
    named = text("(codes ? 'claimer' OR codes ? 'contact')")
    await _unname(db, Event.codes, person, named)
    await _unname(db, Post.content, person, Post.state == Sending.PENDING)
    await db.execute(delete(Mark).where(Mark.key.contains(person, autoescape=True)))
    await db.execute(
        text("DELETE FROM procrastinate_jobs WHERE status = 'todo' AND args->>'key' LIKE :key"),
        {"key": f"%:{person}"},
    )


async def remove(db: AsyncSession, session_ids: Sequence[int]) -> None:
    """Every other table's rows follow by cascade."""
    await db.execute(delete(Session).where(Session.id.in_(session_ids)))


async def purge(db: AsyncSession, now: datetime.datetime, days: int) -> int:
    """Delete a batch of what is past retention. A request that waits on staff is never purged."""
    cutoff = now - datetime.timedelta(days=days)
    old = select(Session.id).where(Session.active_at < cutoff)
    child, with_staff = aliased(Session), [Status.WAITING, Status.CLAIMED]
    awaited = select(child.id).where(child.parent_id == Session.id, child.status.in_(with_staff))
    old = old.where(Session.status.not_in(with_staff), ~awaited.exists()).limit(PURGE_BATCH)
    ids = (await db.scalars(old.with_for_update(skip_locked=True))).all()
    await remove(db, ids)
    early = text("messages.session_id IS NULL")
    unclaimed = (Message.stage == Stage.PENDING) & (Message.at < now - datetime.timedelta(hours=1))
    await db.execute(
        delete(Message).where(early, unclaimed | (Message.at < now - REMEMBER_ERASURE))
    )
    await db.execute(delete(Event).where(Event.session_id.is_(None), Event.at < cutoff))
    sent = Post.state != Sending.PENDING
    await db.execute(delete(Post).where(Post.session_id.is_(None), sent, Post.at < cutoff))
    await db.execute(delete(Mark).where(Mark.at < now - REMEMBER_ERASURE))
    return len(ids)


async def _unname(db: AsyncSession, column: Any, person: str, *only: Any) -> None:
    as_text: ColumnElement[str] = cast(column, Text)
    renamed = cast(func.replace(as_text, f'"{person}"', f'"{NOBODY}"'), JSONB)
    mentions = as_text.contains(f'"{person}"', autoescape=True)
    await db.execute(update(column.class_).where(*only, mentions).values({column: renamed}))
