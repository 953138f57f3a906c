"""A backup is a zip of every table's rows, and of the migration that they belong to.

pg_dump's output does not load into an older server, which the private Postgres is often moved to.
Every function here blocks, and is for the command line.
"""

import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy
from alembic import command
from psycopg import sql

from bot.settings import Misconfigured
from bot.store import database

_INDEX = "deskhand.json"
# Migrating writes the first, and the queue's triggers write the second.
_DERIVED = ("alembic_version", "procrastinate_events")
_SEQUENCES = (
    "SELECT sequencename, last_value FROM pg_sequences"
    " WHERE schemaname = current_schema AND last_value IS NOT NULL"
)
# The formats that COPY's text depends on, whatever either server's defaults are.
_OPTIONS = "-c DateStyle=ISO -c IntervalStyle=postgres -c client_encoding=UTF8"


def write(url: str, file: Path) -> None:
    """One consistent snapshot, even while the desk runs. Only a whole one replaces `file`."""
    with _connected(url, "REPEATABLE READ") as connection:
        if (revision := database.revision(connection)) is None:
            raise Misconfigured("The database holds no desk. Check DATABASE_URL and DESK_DATA_DIR.")
        cursor, tables = _cursor(connection), _tables(connection)
        descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")  # mode 600
        try:
            with os.fdopen(descriptor, "wb") as output:
                with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
                    for name, columns in tables.items():
                        with (
                            archive.open(name, "w", force_zip64=True) as member,
                            cursor.copy(_copy(name, columns, "TO STDOUT")) as rows,
                        ):
                            member.writelines(rows)
                    sequences = cursor.execute(_SEQUENCES).fetchall()
                    index = {"revision": revision, "tables": tables, "sequences": sequences}
                    archive.writestr(_INDEX, json.dumps(index))
                output.flush()
                os.fsync(descriptor)
            Path(draft).replace(file)
        finally:
            Path(draft).unlink(missing_ok=True)


def restore(url: str, file: Path) -> None:
    """Load a backup into an empty database: all of its rows, or none."""
    index = _index(file)
    with _connected(url, "READ COMMITTED") as connection, zipfile.ZipFile(file) as archive:
        _require_empty(connection, index["revision"])
        connection.commit()
        command.upgrade(database.alembic_config(connection), index["revision"])
        connection.commit()
        with connection.begin():
            cursor = _cursor(connection)
            for name, columns in index["tables"].items():
                with (
                    archive.open(name) as member,
                    cursor.copy(_copy(name, columns, "FROM STDIN")) as rows,
                ):
                    shutil.copyfileobj(member, rows)
            cursor.executemany("SELECT setval(quote_ident(%s), %s)", index["sequences"])
            # What was waiting may have been posted since, so it is looked for before it is sent.
            cursor.execute("UPDATE posts SET uncertain = true WHERE state = 'pending'")
            cursor.execute("ANALYZE")


def _index(file: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(file) as archive:
            index = dict(json.loads(archive.read(_INDEX)))
            if archive.testzip():
                raise zipfile.BadZipFile
    except (zipfile.BadZipFile, zlib.error, KeyError):
        raise Misconfigured(f"{file} is damaged, or was not made by `desk backup`.") from None
    if index["revision"] not in database.revisions():
        raise Misconfigured(f"{file} is from a newer Deskhand. Upgrade, then restore it.")
    return index


def _require_empty(connection: sqlalchemy.Connection, revision: str) -> None:
    tables = (sqlalchemy.table(name) for name in _tables(connection))
    has_rows = any(connection.scalar(sqlalchemy.exists().select_from(t).select()) for t in tables)
    if has_rows or database.revision(connection) not in (None, revision):
        raise Misconfigured(
            "The database is not empty, so nothing was restored. Point DATABASE_URL at a new "
            "database, or DESK_DATA_DIR at a new folder."
        )


def _tables(connection: sqlalchemy.Connection) -> dict[str, list[str]]:
    """Each table's columns, after those of the tables that it refers to."""
    found = sqlalchemy.MetaData()
    found.reflect(connection)
    return {t.name: t.c.keys() for t in found.sorted_tables if t.name not in _DERIVED}


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) {}").format(sql.Identifier(table), names, sql.SQL(direction))


def _cursor(connection: sqlalchemy.Connection) -> psycopg.Cursor[Any]:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver.cursor()


@contextmanager
def _connected(url: str, isolation: str) -> Iterator[sqlalchemy.Connection]:
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://",
        connect_args=database.parameters(url, _OPTIONS),
        isolation_level=isolation,
        poolclass=sqlalchemy.NullPool,
    )
    with engine.connect() as connection:
        yield connection
