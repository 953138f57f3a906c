import asyncio
import stat

import pytest
from pydantic import SecretStr

from bot.settings import Misconfigured
from bot.store import backups, database, private
from tests import harness
from tests.faults.processes import desk
from tests.harness import CHRIS, EMMA, HELP, SAM

ODD = "Why does my VPN keep dropping?\tÉtat \\N \\. 🙂\nsecond line"


async def test_a_desk_moves_from_the_private_postgres_to_a_server(postgres, tmp_path):
    file, data = tmp_path / "desk.backup", tmp_path / "data"
    async with (
        private.running(data) as own,
        database.scratch(postgres[0]) as server,
        harness.opened(own, tmp_path / "desk", model=False) as office,
    ):
        await office.ask(ODD)
        await office.ask("I need to talk to a person")
        unanswered = await office.slack.say(EMMA, HELP, "How do I add a printer?")
        before = await office.stored()
        assert (await desk("backup", file, DESK_DATA_DIR=str(data)))[0] == 0
        assert stat.filemode(file.stat().st_mode) == "-rw-------"
        assert (await desk("restore", file, DATABASE_URL=server))[0] == 0

        office.settings.database_url = SecretStr(server)
        await office.restart()
        assert await office.stored() == before
        await office.click(SAM, office.cards()[0], "claim")
        assert f"Claimed by <@{SAM}>" in office.cards()[0].shown
        assert len(office.answers(unanswered)) == 1
        assert office.answers(await office.ask(ODD, CHRIS))


@pytest.fixture
async def backup(quoting, database_url, tmp_path):
    await quoting.ask(ODD)
    await asyncio.to_thread(backups.write, database_url, tmp_path / "desk.backup")
    return tmp_path / "desk.backup"


async def test_a_database_in_use_is_never_overwritten(backup, quoting, database_url):
    before = await quoting.stored()
    with pytest.raises(Misconfigured, match="not empty"):
        backups.restore(database_url, backup)
    assert await quoting.stored() == before


async def test_a_damaged_backup_is_refused_and_leaves_the_database_usable(backup, postgres):
    whole = backup.read_bytes()
    rows = whole.index(b"messages") + 60
    async with database.scratch(*postgres) as url:
        for damaged in b"", whole[:-100], whole[:rows] + b"\0" * 9 + whole[rows + 9 :]:
            backup.write_bytes(damaged)
            with pytest.raises(Misconfigured, match="damaged"):
                backups.restore(url, backup)
        backup.write_bytes(whole)
        backups.restore(url, backup)


async def test_a_backup_of_the_wrong_database_does_not_replace_a_good_one(backup, postgres):
    whole = backup.read_bytes()
    with pytest.raises(Misconfigured, match="holds no desk"):
        backups.write(postgres[0], backup)
    assert backup.read_bytes() == whole
