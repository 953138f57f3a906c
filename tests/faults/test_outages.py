"""One fault at a time, at the moment when it does most harm."""

import asyncio
import contextlib
import json
import logging

import aiohttp
import psycopg
import pytest

from bot import app
from bot.cli.process import logs
from bot.cli.running import STARTER
from bot.desk.conversation import turns
from bot.desk.outbox import delivery
from bot.domain.session import Status
from bot.platforms.slack import gaps
from bot.store import queue
from bot.store.tables import Post
from tests.faults.processes import deaf, desk, replica
from tests.harness import ADMIN, CHRIS, EMMA, HELP, SAM, says

VPN = "Why does my VPN keep dropping?"


@contextlib.asynccontextmanager
async def database_down(postgres, url):
    name = psycopg.conninfo.conninfo_to_dict(url)["dbname"]
    async with await psycopg.AsyncConnection.connect(postgres[0], autocommit=True) as admin:
        await admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        await admin.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        yield
        await admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


async def status(url):
    async with aiohttp.request("GET", url) as response:
        return response.status


def calls(office, method):
    return sum(call.method == method for call in office.slack.calls)


async def test_nothing_is_acknowledged_while_postgres_is_down_and_nothing_is_lost(
    open_office, postgres, database_url, monkeypatch
):
    monkeypatch.setattr(gaps, "TICK_SECONDS", 0.1)
    office = await open_office(model=False, http=True)
    slack, slack.delivery.retry_delays = office.slack, ()
    async with replica(office) as url:
        slack.deliver_to(f"{url}/slack/events")
        await slack.until(lambda: calls(office, "conversations.history") >= 4, 30)
        async with database_down(postgres, database_url):
            thread = await slack.say(EMMA, HELP, VPN, wait=False)
            await slack.settled()
            assert [await status(f"{url}/{path}") for path in ("healthz", "livez")] == [503, 200]
        await slack.until(lambda: office.answers(thread), 60)
        assert (thread.acknowledged, await status(f"{url}/readyz")) == (False, 200)


async def test_a_turn_that_outlasts_a_shutdown_is_handed_over(office, monkeypatch):
    monkeypatch.setattr(queue, "GRACE_SECONDS", 0.01)
    asked = asyncio.Event()
    office.claude.respond = lambda request: asked.set() or asyncio.Event().wait()
    thread = await office.slack.say(EMMA, HELP, VPN)
    async with app.running(office.desk.queue.work()):
        await asked.wait()
    monkeypatch.undo()
    assert await office.sql("SELECT status, args->'crashes' FROM procrastinate_jobs") == [
        ("todo", None)
    ]
    office.claude.script(says("Switch to TCP."))
    await office.settle()
    assert len(office.answers(thread)) == 1


async def test_a_worker_that_froze_while_drafting_commits_nothing(office):
    thread = await office.slack.say(EMMA, HELP, VPN)
    async with office.drafting(says("From the frozen worker.")):
        office.claude.script(says("From its successor."))
        await turns.run(office.desk, str((await office.session()).id), 0)
    await office.settle()
    (answer,) = office.answers(thread)
    assert "successor" in answer.shown


@pytest.mark.parametrize("reply_is_lost", [False, True])
async def test_the_copy_from_a_worker_that_froze_while_posting_is_deleted(
    quoting, monkeypatch, reply_is_lost
):
    slack = quoting.desk.platforms["slack"]

    async def frozen(*arguments):
        monkeypatch.undo()
        await delivery.run(quoting.desk, (await quoting.rows(Post))[0].lane, 0)
        await delivery.tidy(quoting.desk, arguments[0], 0)
        await quoting.sql("DELETE FROM procrastinate_jobs WHERE task_name = 'tidy'")
        quoting.slack.faults.fail("chat.postMessage", "drop", times=reply_is_lost)
        return await slack.send(*arguments)

    monkeypatch.setattr(slack, "send", frozen)
    thread = await quoting.ask(VPN)
    await quoting.hurry()
    assert [post.deleted for post in quoting.slack.everything() if post.from_app] == [False, True]
    assert len(quoting.answers(thread)) == 1


async def test_a_claim_that_overtakes_its_thread_is_still_a_claim(office):
    with deaf(office) as slack:
        thread = await slack.say(EMMA, HELP, VPN)
    await office.reply(thread, "On it", SAM)
    await slack.redeliver(thread)
    await office.settle()
    assert ((await office.session()).status, office.claude.requests) == (Status.CLAIMED, [])
    assert "VPN" in office.cards()[0].shown


async def test_a_post_that_always_crashes_reaches_the_admins(quoting, monkeypatch):
    slack = quoting.desk.platforms["slack"]
    send = slack.send

    async def fragile(post, place, *rest):
        assert place.conversation != HELP
        return await send(post, place, *rest)

    monkeypatch.setattr(slack, "send", fragile)
    await quoting.ask(VPN)
    for _ in range(delivery.CRASHES_BEFORE_GIVING_UP):
        await quoting.hurry()
    assert "could not be delivered" in quoting.direct(ADMIN)[-1].shown


@pytest.mark.parametrize("method", ["reactions.add", "chat.postMessage"])
async def test_a_rate_limit_stops_reactions_on_every_replica(quoting, method):
    quoting.slack.faults.retry_after = 600
    quoting.slack.faults.fail(method, 429)
    await quoting.ask(VPN)
    await quoting.restart()
    await quoting.ask(VPN, CHRIS)
    assert calls(quoting, "reactions.add") == 1


async def test_a_failure_is_logged_with_its_place_and_cause_but_no_text(quoting, caplog):
    await quoting.sql("ALTER TABLE posts ADD CONSTRAINT broken CHECK (false)")
    with caplog.at_level(logging.WARNING):
        await quoting.ask(VPN)
    lines = [logs.JsonLines().format(record) for record in caplog.records]
    entry = next(entry for entry in map(json.loads, lines) if entry["event"] == "job_failed")
    assert (entry["job"], entry["cause"]) == ("turn:1", "CheckViolation broken")
    assert any("jobs.py" in frame for frame in entry["stack"])
    assert "VPN" not in "".join(lines)


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({}, "SLACK_BOT_TOKEN is not set"),
        ({"SLACK_BOT_TOKEN": "xoxb-1"}, "Set SLACK_APP_TOKEN"),
        ({"SLACK_BOT_TOKEN": "xapp-1", "SLACK_APP_TOKEN": "xoxb-1"}, "SLACK_BOT_TOKEN holds"),
    ],
)
async def test_serve_names_a_wrong_setting(env, expected):
    code, output = await desk("serve", "--desk", STARTER, **env)
    assert (code, output[: len(expected)], output.count("\n")) == (1, expected, 1)
