import asyncio
import re

import pytest
from procrastinate.schema import SchemaManager
from sqlalchemy import text

from bot.settings import Misconfigured
from bot.store import database
from bot.store.tables import Table
from tests.faults.processes import desk

# Postgres's own account of a schema, as pairs of what a thing belongs to and its definition.
CATALOGUE = """
SELECT table_name::text, concat_ws(' ', column_name, udt_name, character_maximum_length,
    is_nullable, column_default, identity_generation)
    FROM information_schema.columns WHERE table_schema = 'public'
UNION ALL SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = 'public'
UNION ALL SELECT conrelid::regclass::text, conname || ' ' || pg_get_constraintdef(oid)
    FROM pg_constraint WHERE connamespace = 'public'::regnamespace AND contype <> 'n'
UNION ALL SELECT tgrelid::regclass::text, pg_get_triggerdef(oid)
    FROM pg_trigger WHERE NOT tgisinternal
UNION ALL SELECT proname, pg_get_functiondef(oid)
    FROM pg_proc WHERE pronamespace = 'public'::regnamespace
UNION ALL SELECT enumtypid::regtype::text, enumlabel FROM pg_enum
"""


async def schema(url):
    async with database.connected(url) as engine, engine.connect() as connection:
        rows = await connection.execute(text(CATALOGUE))
    return {(owner, re.sub(r"\s+", " ", definition)) for owner, definition in rows}


@pytest.fixture
async def empty(postgres):
    async with database.scratch(postgres[0]) as url:
        yield url


async def test_the_migrations_build_the_declared_schema_and_the_queues_own(database_url, empty):
    async with database.connected(empty) as engine, engine.begin() as connection:
        await connection.run_sync(Table.metadata.create_all)
        raw = await connection.get_raw_connection()
        await raw.driver_connection.execute(SchemaManager.get_schema())
    migrated, declared = await schema(database_url), await schema(empty)
    ours = {row for row in migrated if row[0] == "alembic_version" or "ix_jobs_by_lock" in row[1]}
    assert migrated - ours == declared
    assert any("ix_posts_pending" in text and "WHERE" in text for _, text in declared)


async def test_replicas_that_start_together_migrate_once(database_url, empty):
    results = await asyncio.gather(*(desk("migrate", DATABASE_URL=empty) for _ in range(3)))
    assert results == [(0, "The schema is up to date.\n")] * 3
    assert await schema(empty) == await schema(database_url)


async def test_a_schema_from_a_newer_version_is_refused(database_url):
    async with database.connected(database_url) as engine:
        async with engine.begin() as connection:
            await connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        with pytest.raises(Misconfigured, match="newer Deskhand"):
            await database.migrate(engine)
