import io
import json
import os
import subprocess
import sys

from rich.console import Console
from typer.testing import CliRunner

from bot.cli import app
from bot.cli.trials.chat import Chat
from tests import harness
from tests.faults import processes
from tests.harness import EMMA

desk = CliRunner().invoke


def test_init_copies_a_desk_that_checks_and_never_overwrites(tmp_path):
    folder = tmp_path / "my desk"
    assert desk(app, ["init", str(folder)]).exit_code == 0
    assert "ready to serve" in desk(app, ["check", "--desk", str(folder)]).output
    again = desk(app, ["init", str(folder)])
    assert (again.exit_code, "not empty" in again.output) == (1, True)


def test_check_names_the_file_the_key_and_the_fix(tmp_path):
    desk(app, ["init", str(tmp_path)])
    harness.write(tmp_path, {"it/agent.yml": {"privat": True}})
    result = desk(app, ["check", "--desk", str(tmp_path)])
    assert result.exit_code == 1
    assert "agent.yml: privat: there is no such key. Did you mean `private`?" in result.output


def test_help_imports_nothing_slow():
    listing = [sys.executable, "-c", "import sys, bot.cli; print(*sys.modules)"]
    loaded = subprocess.run(listing, capture_output=True, check=True, text=True).stdout.split()
    assert not {"pydantic", "sqlalchemy", "numpy", "agents"} & set(loaded)


async def test_export_prints_a_persons_rows(quoting):
    await quoting.ask("My VPN keeps dropping")
    code, output = await processes.desk("export", EMMA, **processes.environment(quoting.settings))
    assert (code, json.loads(output)["messages"][0]["text"]) == (0, "My VPN keeps dropping")


async def test_export_leaves_out_what_a_colleague_said_privately_in_the_persons_thread(quoting):
    thread = await quoting.ask("My VPN keeps dropping. I need to talk to a person")
    mention = f"<@{quoting.slack.bot_user_id}>"
    await quoting.reply(thread, f"{mention} my manager is harassing me", harness.CHRIS)
    environment = processes.environment(quoting.settings)
    exports = [await processes.desk("export", who, **environment) for who in (EMMA, harness.CHRIS)]
    assert ["harassing" in output for _, output in exports] == [False, True]


async def test_chat_shows_delegations_and_presses_buttons(quoting, monkeypatch):
    reading, writing = os.pipe()
    os.write(writing, b"My VPN keeps dropping\nHow do I claim mileage?\n/2\n")
    os.close(writing)
    screen = io.StringIO()
    with os.fdopen(reading) as keys:
        monkeypatch.setattr("sys.stdin", keys)
        await Chat(quoting.desk, Console(file=screen, width=100)).run()
    shown = screen.getvalue()
    order = ["orchestrator → it", "Ivy from IT", "it → finance", "Finn from", "What staff see"]
    assert [shown.index(text) for text in order] == sorted(shown.index(text) for text in order)
