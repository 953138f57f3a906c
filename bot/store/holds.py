"""Rate limits that one replica has hit, so that all of them wait."""

import datetime

from sqlalchemy import Exists, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncSession

from bot.store.tables import Hold


def on(*buckets: str) -> Exists:
    return select(Hold).where(Hold.bucket.in_(buckets), Hold.until > func.now()).exists()


async def join(
    db: AsyncSession, bucket: str, seconds: float, spacing: float = 0
) -> tuple[datetime.datetime, float]:
    """Hold for at least `seconds`, and take the next `spacing` that is free after that.

    Returns when the caller may go, and how long that is from now.
    """
    step = datetime.timedelta(seconds=spacing)
    earliest = func.now() + datetime.timedelta(seconds=seconds)
    hold = insert(Hold).values(bucket=bucket, until=earliest + step)
    hold = hold.on_conflict_do_update(
        "pk_holds", set_={"until": func.greatest(Hold.until, earliest) + step}
    )
    until, now = (await db.execute(hold.returning(Hold.until, func.now()))).one()
    return until - step, (until - step - now).total_seconds()
