"""The `sql` tool's query, on a database that is not the desk's own."""

import math

import psycopg

from agents.tools.builtin import Table
from agents.tools.calls import ToolFailed
from bot.store import database

MAX_CHARACTERS = 2_000_000

# Over every role that this one can become, since a query may call set_config('role', ...).
_CAN_WRITE = """
SELECT EXISTS (
    SELECT FROM pg_roles r
    WHERE pg_has_role(session_user, r.oid, 'MEMBER') AND (
        r.rolsuper OR r.rolcreaterole OR r.rolcreatedb OR r.rolreplication
        OR r.rolname IN (
            'pg_write_server_files', 'pg_read_server_files', 'pg_execute_server_program',
            'pg_signal_backend'
        )
        OR has_database_privilege(r.oid, current_database(), 'CREATE')
        OR EXISTS (
            SELECT FROM pg_namespace n
            WHERE n.nspname !~ '^pg_' AND has_schema_privilege(r.oid, n.oid, 'CREATE')
        )
        OR EXISTS (
            SELECT FROM pg_class c
            WHERE c.relkind IN ('r', 'p', 'v', 'f') AND c.relpersistence <> 't'
            AND c.oid <> 'pg_settings'::regclass AND (
                c.relowner = r.oid
                OR has_table_privilege(r.oid, c.oid, 'DELETE, TRUNCATE')
                OR has_any_column_privilege(r.oid, c.oid, 'INSERT, UPDATE')
            )
        )
    )
)
"""


async def query(url: str, statement: str, *, rows: int, seconds: float) -> Table:
    """Run one query, as a role that cannot write, in a transaction that is never committed."""
    options = f"-c statement_timeout={math.ceil(seconds * 1000)}"
    try:
        address = psycopg.conninfo.make_conninfo("", **database.parameters(url, options))
        connection = await psycopg.AsyncConnection.connect(address)
    except psycopg.Error:  # its message may quote the address
        raise ToolFailed("The database cannot be reached.") from None
    try:
        await connection.set_read_only(True)
        if await (await connection.execute(_CAN_WRITE)).fetchone() != (False,):
            raise ToolFailed("The database role can write. An admin must name one that only reads.")
        return await _read(connection, statement, rows)
    except psycopg.Error as error:
        raise ToolFailed(error.diag.message_primary or "The query failed.") from None
    finally:
        await connection.close()


async def _read(connection: psycopg.AsyncConnection, statement: str, most: int) -> Table:
    # A server-side cursor takes exactly one query, and leaves the rows past the cap unsent.
    async with connection.cursor("tool") as cursor:
        await cursor.execute(statement.encode())
        rows: list[tuple[object, ...]] = []
        size = 0
        while len(rows) < most and (batch := await cursor.fetchmany(min(100, most - len(rows)))):
            rows += batch
            size += sum(len(str(value)) for row in batch for value in row)
            if size > MAX_CHARACTERS:
                raise ToolFailed(f"The result exceeds {MAX_CHARACTERS} characters. Ask for less.")
        return Table([column.name for column in cursor.description or ()], rows)
