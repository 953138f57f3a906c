"""Where the app has been heard from in Microsoft Teams. It names no person."""

import datetime

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import Mapped, mapped_column

from bot.store.tables import Table


class TeamsChannel(Table):
    """One row, whose id and team are '', stands for all one-to-one chats."""

    __tablename__ = "teams_channels"

    id: Mapped[str] = mapped_column(primary_key=True)
    team: Mapped[str]
    service_url: Mapped[str]
    seen_at: Mapped[datetime.datetime]


async def remember(db: AsyncSession, channel: str, team: str, service_url: str) -> None:
    seen = {"team": team, "service_url": service_url, "seen_at": func.now()}
    row = insert(TeamsChannel).values(id=channel, **seen)
    await db.execute(row.on_conflict_do_update("pk_teams_channels", set_=seen))


async def service_url(db: AsyncSession) -> str | None:
    latest = select(TeamsChannel.service_url).order_by(TeamsChannel.seen_at.desc())
    return await db.scalar(latest.limit(1))


async def teams(db: AsyncSession, channel: str | None = None) -> list[str]:
    """A channel's team or, if that is not known, every team that has the app."""
    if channel and (known := await db.get(TeamsChannel, channel)):
        return [known.team]
    return list(
        await db.scalars(select(TeamsChannel.team).where(TeamsChannel.team != "").distinct())
    )
