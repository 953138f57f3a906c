"""Vectors by content hash, so that no replica or restart computes one twice."""

import contextlib
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Text, any_, literal, select
from sqlalchemy.dialects.postgresql import ARRAY, insert
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.settings import Settings
from bot.store import database
from bot.store.tables import Vector


@dataclass(frozen=True)
class Vectors:
    engine: AsyncEngine

    async def load(self, keys: Sequence[str]) -> dict[str, bytes]:
        wanted = Vector.key == any_(literal(list(keys), ARRAY(Text)))
        async with self.engine.connect() as connection:
            rows = await connection.execute(select(Vector.key, Vector.value).where(wanted))
            return {row.key: row.value for row in rows}

    async def save(self, vectors: Mapping[str, bytes]) -> None:
        if rows := [{"key": key, "value": vectors[key]} for key in sorted(vectors)]:
            async with self.engine.begin() as connection:
                await connection.execute(insert(Vector).on_conflict_do_nothing(), rows)


@contextlib.asynccontextmanager
async def opened(settings: Settings) -> AsyncIterator[Vectors]:
    async with database.opened(settings) as engine:
        yield Vectors(engine)
