import asyncio
import os
import shutil
import signal
import stat
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import psycopg
import pytest
import rattler

from bot.store import private

# Uses the database until its input closes. It survives Ctrl-C, as an app that is winding down does.
USER = """
import asyncio, pathlib, signal, sys
from bot.store import private

async def main():
    signal.signal(signal.SIGINT, lambda *_: None)
    async with private.running(pathlib.Path(sys.argv[1])) as url:
        print(url, flush=True)
        sys.stdin.read()

asyncio.run(main())
"""
STARTED = "select pg_postmaster_start_time()"


async def query(url, sql):
    async with await psycopg.AsyncConnection.connect(url, autocommit=True) as connection:
        cursor = await connection.execute(sql)
        return (await cursor.fetchone())[0] if cursor.description else None


def answers(url):
    return psycopg.pq.PGconn.ping(url.encode()) != psycopg.pq.Ping.NO_RESPONSE


def socket_folder(url):
    return Path(psycopg.conninfo.conninfo_to_dict(url)["host"])


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@asynccontextmanager
async def another_process(data_dir):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", USER, data_dir),
        cwd=Path(__file__).parents[2],
        stdin=pipe,
        stdout=pipe,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        await process.communicate(b"")


async def url_of(process):
    return (await process.stdout.readline()).decode().strip()


@pytest.fixture(scope="module")
async def data_dir(tmp_path_factory):
    """An awkward folder: deep, oddly named, and below one that only its owner may enter."""
    folder = tmp_path_factory.mktemp("private") / ("deep" * 30) / 'Zoë\'s "desk", $HOME'
    async with private.running(folder) as url:
        await query(url, "create table notes as select 'Größe 日本語' as text")
    return folder


async def test_data_outlives_the_server(data_dir):
    async with private.running(data_dir) as url:
        assert await query(url, "select upper(text) from notes") == "GRÖßE 日本語"
        assert await query(url, "show server_encoding") == "UTF8"
    assert not answers(url)
    assert not socket_folder(url).exists()


async def test_it_listens_in_a_private_folder_only(data_dir, monkeypatch):
    monkeypatch.setenv("PGPORT", "6000")
    async with private.running(data_dir) as url:
        assert await query(url, "show listen_addresses") == ""
        assert mode(socket_folder(url)) == 0o700
    assert mode(data_dir / "postgres") == mode(data_dir.parents[1]) == 0o700
    assert (data_dir / "postgres/cluster").stat().st_uid != 0


async def test_processes_that_start_together_share_one_server_until_the_last_leaves(tmp_path):
    async with AsyncExitStack() as stack:
        users = [await stack.enter_async_context(another_process(tmp_path)) for _ in range(3)]
        (url,) = {await url_of(user) for user in users}
        await users[0].communicate(b"")
        assert answers(url)
        await asyncio.gather(*(user.communicate(b"") for user in users[1:]))
    assert [user.returncode for user in users] == [0, 0, 0]
    assert not answers(url)


async def test_a_server_survives_ctrl_c_and_is_adopted_when_its_starter_is_killed(data_dir):
    async with another_process(data_dir) as starter:
        started = await query(await url_of(starter), STARTED)
        os.killpg(starter.pid, signal.SIGINT)
        os.killpg(starter.pid, signal.SIGKILL)
    async with private.running(data_dir) as url:
        assert await query(url, STARTED) == started
    assert not answers(url)


async def test_a_killed_server_comes_back_at_the_same_url(data_dir):
    async with private.running(data_dir) as url:
        pid = int((data_dir / "postgres/cluster/postmaster.pid").read_text().split()[0])
        os.kill(pid, signal.SIGKILL)
        async with private.running(data_dir):
            assert await query(url, "select count(*) from notes") == 1


async def test_a_cancelled_start_leaves_no_server(data_dir):
    async def use():
        async with private.running(data_dir):
            await asyncio.Event().wait()

    pid_file = data_dir / "postgres/cluster/postmaster.pid"
    task = asyncio.create_task(use())
    while not (pid_file.exists() or task.done()):
        await asyncio.wait([task], timeout=0.001)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not pid_file.exists()


async def test_a_copy_of_the_folder_starts(data_dir, tmp_path):
    shutil.copytree(data_dir, tmp_path / "copy")
    (tmp_path / "copy/postgres/cluster").chmod(0o755)
    async with private.running(tmp_path / "copy") as url:
        assert await query(url, "select count(*) from notes") == 1


async def test_the_log_quotes_no_failed_statement(data_dir):
    async with private.running(data_dir) as url:
        with pytest.raises(psycopg.DataError):
            await query(url, "select 'my salary'::int")
    log = (data_dir / "postgres/server.log").read_text()
    assert "ready to accept connections" in log
    assert "salary" not in log


async def test_a_socket_folder_that_others_can_enter_is_refused(data_dir):
    async with private.running(data_dir) as url:
        socket_folder(url).chmod(0o755)
        with pytest.raises(private.PostgresUnavailable, match="not a private folder"):
            await private.running(data_dir).__aenter__()


async def test_data_of_another_major_version_is_refused_in_postgres_s_words(tmp_path):
    (tmp_path / "postgres/cluster").mkdir(parents=True)
    (tmp_path / "postgres/cluster/PG_VERSION").write_text("12\n")
    (tmp_path / "postgres/cluster/postgresql.conf").touch()
    with pytest.raises(private.PostgresUnavailable, match="initialized by PostgreSQL version 12"):
        await private.running(tmp_path).__aenter__()


async def test_a_file_in_place_of_the_data_folder_is_named(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(private.PostgresUnavailable, match=r"Not a directory.*notes\.txt"):
        await private.running(tmp_path / "notes.txt").__aenter__()


async def test_a_failed_download_names_the_way_round(tmp_path, monkeypatch):
    async def offline(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(rattler, "solve", offline)
    for cache in ("site_cache_path", "user_cache_path"):
        monkeypatch.setattr(private.platformdirs, cache, lambda name: tmp_path / name)
    with pytest.raises(private.PostgresUnavailable, match=r"no route\n.*DATABASE_URL"):
        await private.programs()


async def test_the_backup_programs_come_with_it():
    assert {"pg_ctl", "pg_dump", "pg_restore"} <= {
        p.name for p in (await private.programs()).iterdir()
    }
