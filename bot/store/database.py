"""Connecting to Postgres, and bringing its schema up to date."""

import contextlib
import uuid
from collections.abc import AsyncIterator
from importlib import resources

import psycopg
from alembic import command
from alembic.config import Config
from psycopg import sql
from sqlalchemy import Connection, func, select
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from bot.settings import Settings
from bot.store import private

# A frozen process must not keep a session's row locked for longer than a killed one would.
_OPTIONS = "-c idle_in_transaction_session_timeout=10s"


@contextlib.asynccontextmanager
async def located(settings: Settings) -> AsyncIterator[str]:
    """The address of the configured database, or else of the private Postgres."""
    if settings.database_url:
        yield settings.database_url.get_secret_value().replace("postgresql+psycopg:", "postgresql:")
    else:
        async with private.running(settings.desk_data_dir) as url:
            yield url


def parameters(url: str, options: str) -> dict[str, str]:
    """What libpq connects with: the URL's own parameters, over ours."""
    given = {key: str(value) for key, value in psycopg.conninfo.conninfo_to_dict(url).items()}
    return {"connect_timeout": "5", **given, "options": f"{options} {given.get('options', '')}"}


@contextlib.asynccontextmanager
async def connected(url: str) -> AsyncIterator[AsyncEngine]:
    engine = create_async_engine(
        "postgresql+psycopg://",
        connect_args=parameters(url, _OPTIONS),
        pool_size=10,
        max_overflow=0,
        hide_parameters=True,
    )
    try:
        yield engine
    finally:
        await engine.dispose()


@contextlib.asynccontextmanager
async def opened(settings: Settings) -> AsyncIterator[AsyncEngine]:
    async with located(settings) as url, connected(url) as engine:
        await migrate(engine)
        yield engine


@contextlib.asynccontextmanager
async def scratch(url: str, template: str = "template1") -> AsyncIterator[str]:
    """The address of a new database on the same server, which is dropped afterwards."""
    name = f"scratch_{uuid.uuid4().hex}"
    async with await psycopg.AsyncConnection.connect(url, autocommit=True) as server:
        names = sql.Identifier(name), sql.Identifier(template)
        await server.execute(sql.SQL("CREATE DATABASE {} TEMPLATE {}").format(*names))
        try:
            yield psycopg.conninfo.make_conninfo(url, dbname=name)
        finally:
            await server.execute(sql.SQL("DROP DATABASE {} WITH (FORCE)").format(names[0]))


async def migrate(engine: AsyncEngine) -> None:
    """Safe when replicas start together: one migrates while the others wait."""
    async with engine.connect() as connection:
        try:
            await connection.execute(select(func.pg_advisory_lock(func.hashtext("migrate"))))
            await connection.commit()
            await connection.run_sync(lambda sync: command.upgrade(alembic_config(sync), "head"))
        finally:
            await connection.invalidate()  # which releases the lock


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(resources.files("migrations")).replace("%", "%%"))
    return config
