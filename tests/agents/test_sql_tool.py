import uuid

import psycopg
import pytest

from agents.tools.gateway import Gateway
from bot.store import external
from tests.agents.toolshed import caller, desk


@pytest.fixture
async def admin(database_url):
    async with await psycopg.AsyncConnection.connect(database_url, autocommit=True) as connection:
        await connection.execute("CREATE TABLE sales AS SELECT generate_series(1, 10) AS n")
        yield connection


@pytest.fixture
async def role(admin):
    name = f"reader_{uuid.uuid4().hex}"
    await admin.execute(f"CREATE ROLE {name} LOGIN PASSWORD 'x'; GRANT SELECT ON sales TO {name}")
    return name


@pytest.fixture
def query(database_url, role, tmp_path):
    url = psycopg.conninfo.make_conninfo(database_url, user=role, password="x")

    async def run(statement, url=url, **keys):
        tools = {"sql": {"database": "REPORTS", **keys}}
        registry = desk(tmp_path, tools=tools, credentials="REPORTS")
        async with Gateway({"REPORTS": url}, sql=external.query) as gateway:
            call = await gateway.prepare(registry, caller(registry), "sql", {"query": statement})
            return await gateway.run(registry, caller(registry), call)

    return run


async def test_a_query_gives_csv_and_says_when_rows_were_left_out(query):
    result = await query("SELECT sum(n) AS total, 'a,%' AS note FROM sales;")
    assert result.text == 'total,note\n55,"a,%"\n'
    capped = await query("SELECT n FROM sales ORDER BY n", rows=2)
    assert capped.text.startswith("(Only the first 2 rows.")
    assert capped.text.endswith("\nn\n1\n2\n")
    assert "Only" not in (await query("SELECT n FROM sales", rows=10)).text


async def test_only_one_reading_statement_runs(query):
    for statement in [
        "DELETE FROM sales",
        "SELECT 1; SELECT 2",
        "SELECT 1; COMMIT; CREATE TEMP TABLE t (n int)",
        "WITH gone AS (DELETE FROM sales RETURNING n) SELECT * FROM gone",
        "SELECT * FROM sessions",
    ]:
        assert (await query(statement)).code == "error", statement


async def test_a_slow_or_huge_query_is_stopped(query):
    assert not (await query("SELECT pg_sleep(60)", seconds=0.2)).ok
    assert "Ask for less" in (await query("SELECT repeat('x', 300000) FROM sales")).text


@pytest.mark.parametrize(
    "grant",
    [
        "GRANT UPDATE (n) ON sales TO {}",
        "GRANT CREATE ON SCHEMA public TO {}",
        "ALTER ROLE {} SUPERUSER",
        "GRANT pg_write_all_data TO {} WITH INHERIT FALSE",
    ],
)
async def test_a_role_that_can_write_is_refused(query, admin, role, grant):
    await admin.execute(grant.format(role))
    assert "can write" in (await query("SELECT 1")).text


async def test_a_bad_address_is_not_repeated(query):
    assert (await query("SELECT 1", url="hunter2")).text == "The database cannot be reached."
