"""Connecting to Postgres, and bringing its schema up to date."""

import asyncio
import contextlib
import logging
import uuid
from collections.abc import AsyncIterator
from importlib import resources
from pathlib import Path

import psycopg
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from psycopg import sql
from sqlalchemy import Connection, exc, func, select
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from bot.settings import Misconfigured, Settings
from bot.store import private

log = logging.getLogger(__name__)

REVIVE_SECONDS = 5

# A frozen process must not keep a session's row locked for longer than a killed one would.
_OPTIONS = "-c idle_in_transaction_session_timeout=10s"
# Without these, a server that vanishes and closes nothing would hold its callers for hours.
_PATIENCE = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
# SQLSTATEs: connections, deadlocks, resources, shutdowns, a standby, and the timeout above.
_OUTAGES = ("08", "40", "53", "57P", "58", "25006", "25P03")


@contextlib.asynccontextmanager
async def located(settings: Settings) -> AsyncIterator[str]:
    """The address of the configured database, or else of the private Postgres."""
    if settings.database_url:
        yield _checked(settings.database_url.get_secret_value())
        return
    async with private.running(settings.desk_data_dir) as url:
        reviving = asyncio.create_task(_revive(settings.desk_data_dir))
        try:
            yield url
        finally:
            reviving.cancel()
            await asyncio.wait([reviving])


def _checked(url: str) -> str:
    url = url.strip().replace("postgresql+psycopg:", "postgresql:")
    try:
        psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # whose message would quote the password
        raise Misconfigured(
            "DATABASE_URL is not a Postgres address. Write postgresql://USER:PASSWORD@HOST/NAME, "
            "with any special characters in the password percent-encoded."
        ) from None
    return url


async def _revive(data_dir: Path) -> None:
    """Nothing else would restart a private Postgres that died. Joining it does."""
    while True:
        await asyncio.sleep(REVIVE_SECONDS)
        try:
            async with private.running(data_dir):
                pass
        except private.PostgresUnavailable as error:
            log.error("postgres_down", extra={"cause": str(error)})


def is_outage(error: BaseException | None) -> bool:
    """Whether the database is at fault, so that the same work will succeed once it is back."""
    if isinstance(error, psycopg.Error) and error.sqlstate:
        return error.sqlstate.startswith(_OUTAGES)
    if isinstance(error, psycopg.OperationalError | exc.TimeoutError):
        return True
    return error is not None and is_outage(error.__cause__)


def parameters(url: str, options: str) -> dict[str, str]:
    """What libpq connects with: the URL's own parameters, over ours."""
    given = {key: str(value) for key, value in psycopg.conninfo.conninfo_to_dict(url).items()}
    return {**_PATIENCE, **given, "options": f"{options} {given.get('options', '')}"}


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


async def migrate(engine: AsyncEngine, to: str = "head") -> None:
    """Safe when replicas start together: one migrates while the others wait."""
    async with engine.connect() as connection:
        try:
            await connection.execute(select(func.pg_advisory_lock(func.hashtext("migrate"))))
            await connection.run_sync(revision)
            await connection.commit()
            await connection.run_sync(lambda sync: command.upgrade(alembic_config(sync), to))
        except exc.ProgrammingError as error:
            raise Misconfigured(
                f"The schema could not be created: {str(error.orig).splitlines()[0]}. DATABASE_URL "
                "must name a database that only the desk uses, and a user who owns it."
            ) from None
        finally:
            await connection.invalidate()  # which releases the lock


def revision(connection: Connection) -> str | None:
    """The migration that the database has reached, which this version must know."""
    reached = MigrationContext.configure(connection).get_current_revision()
    if reached and reached not in revisions():
        raise Misconfigured(
            f"The database's schema ({reached}) is from a newer Deskhand or another program. "
            "Upgrade Deskhand, or correct DATABASE_URL."
        )
    return reached


def revisions() -> list[str]:
    """Every migration, newest first."""
    return [s.revision for s in ScriptDirectory.from_config(alembic_config(None)).walk_revisions()]


def alembic_config(connection: Connection | None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(resources.files("migrations")).replace("%", "%%"))
    return config
