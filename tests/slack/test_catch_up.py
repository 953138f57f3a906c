"""Events that never arrive are read back from history."""

import contextlib
import datetime
import math

import pytest

from bot.desk.conversation import intake
from bot.desk.privacy import erasure
from bot.domain.session import Status
from bot.platforms.slack import gaps
from bot.store.tables import Event, Message
from tests.faults.processes import deaf, replica
from tests.harness import CHRIS, EMMA, GENERAL, HELP, SAM

VPN = "Why does my VPN keep dropping?"


@contextlib.contextmanager
def earlier(slack, **span):
    """Only for a workspace's first messages, because timestamps never go back."""
    clock = slack.team.clock
    slack.team.clock = lambda: clock() - datetime.timedelta(**span).total_seconds()
    yield
    slack.team.clock = clock


async def catch_up(office, replicas=1):
    for _ in range(replicas):
        watch = gaps.Watch(office.desk)
        await watch.begin()
        await watch.tick()
    await office.settle()


async def started_long_ago(office):
    await office.sql("UPDATE marks SET at = now() - interval '30 days' WHERE key LIKE 'slack:%'")


def reads(office):
    history = ("conversations.history", "conversations.replies")
    return [call for call in office.slack.calls if call.method in history]


async def test_every_kind_of_missed_message_is_answered_once(quoting):
    known = await quoting.ask(VPN)
    with deaf(quoting) as slack:
        asked = await slack.say(CHRIS, HELP, VPN)
        await slack.say(EMMA, HELP, "How do I add a printer?", thread=known)
        mentioned = await slack.say(CHRIS, GENERAL, f"<@{slack.bot_user_id}> {VPN}")
        chat = await slack.say(SAM, GENERAL, "Lunch?")
        await slack.say(CHRIS, GENERAL, f"<@{slack.bot_user_id}> {VPN}", thread=chat)
        ignored = await slack.say(EMMA, GENERAL, VPN)
        await slack.say(SAM, slack.dm(SAM), VPN)
    for _ in range(2):
        await catch_up(quoting)
        answered = [len(quoting.answers(t)) for t in (known, asked, mentioned, chat, ignored)]
        assert (answered, len(quoting.direct(SAM))) == ([2, 1, 1, 1, 0], 1)


async def test_missed_edits_and_deletions_are_applied_once(quoting):
    edited, deleted = await quoting.ask(VPN), await quoting.ask(VPN, CHRIS)
    with deaf(quoting) as slack:
        await slack.edit(edited, "Never mind")
        await slack.delete(deleted)
    await catch_up(quoting)
    await catch_up(quoting)
    assert [row.text for row in await quoting.rows(Message) if row.ref] == ["Never mind", ""]
    kinds = [event.kind for event in await quoting.rows(Event)]
    assert (kinds.count("edited"), kinds.count("deleted")) == (1, 1)


async def test_a_question_that_staff_took_meanwhile_gets_no_answer(quoting):
    with deaf(quoting) as slack:
        thread = await slack.say(EMMA, HELP, VPN)
        await slack.say(SAM, HELP, "I'm on it", thread=thread)
    await catch_up(quoting)
    assert (await quoting.session()).status is Status.CLAIMED
    assert not any(post.username for post in quoting.answers(thread))


async def test_a_colleagues_old_remark_does_not_hush_the_thread_again(quoting):
    thread = await quoting.ask(VPN)
    await quoting.reply(thread, "Mine too", CHRIS)
    await quoting.reply(thread, f"<@{quoting.slack.bot_user_id}> and the printer?")
    await catch_up(quoting)
    assert not (await quoting.session()).quiet


async def test_nothing_from_before_the_first_start_is_answered(quoting):
    with deaf(quoting) as slack, earlier(slack, seconds=40):
        await slack.say(EMMA, HELP, VPN)
    await catch_up(quoting)
    assert reads(quoting)
    assert await quoting.rows() == []


@pytest.mark.parametrize(("retention", "too_old", "recent"), [(90, 73, 71), (1, 13, 11)])
async def test_a_long_outage_is_read_only_so_far_back(open_office, retention, too_old, recent):
    office = await open_office(model=False, files={"desk.yml": {"retention_days": retention}})
    await started_long_ago(office)
    with deaf(office) as slack:
        for user, hours in (EMMA, too_old), (CHRIS, recent):
            with earlier(slack, hours=hours):
                await slack.say(user, HELP, VPN)
    await catch_up(office)
    assert [session.requester for session in await office.rows()] == [CHRIS]


async def test_a_reply_in_an_old_open_thread_is_found(quoting):
    await started_long_ago(quoting)
    with earlier(quoting.slack, days=20):
        thread = await quoting.ask(VPN)
    with deaf(quoting) as slack:
        await slack.say(EMMA, HELP, "How do I add a printer?", thread=thread)
    await catch_up(quoting)
    assert len(quoting.answers(thread)) == 2


async def test_an_erased_message_does_not_come_back(quoting):
    thread = await quoting.ask(VPN)
    await erasure.erase(quoting.desk, EMMA, None)
    with deaf(quoting) as slack:
        await slack.edit(thread, f"{VPN} Still.")
    await catch_up(quoting)
    await slack.edit(thread, f"{VPN} And now?")
    assert "VPN" not in await quoting.stored()


async def test_a_shared_channel_is_still_known_as_one(quoting):
    quoting.slack.team.channels[HELP].external = True
    with deaf(quoting) as slack:
        await slack.say(EMMA, HELP, VPN)
    await catch_up(quoting)
    assert (await quoting.session()).external


async def test_replicas_share_one_reading_which_waits_out_a_rate_limit(quoting):
    with deaf(quoting) as slack:
        thread = await slack.say(EMMA, HELP, VPN)
    slack.faults.retry_after = 600
    slack.faults.fail("conversations.history", 429)
    await catch_up(quoting, replicas=3)
    assert len(reads(quoting)) == 1
    await quoting.hurry()
    assert len(quoting.answers(thread)) == 1
    read = [call.args["channel"] for call in reads(quoting)[1:]]
    assert (read[0], len(read)) == (HELP, len(set(read)))


async def test_one_unreadable_channel_or_message_stops_nothing(quoting, monkeypatch):
    receive = intake.receive

    async def fragile(desk, message):
        assert "poison" not in message.text
        await receive(desk, message)

    monkeypatch.setattr(intake, "receive", fragile)
    with deaf(quoting) as slack:
        for text in "poison", VPN:
            await slack.say(EMMA, slack.dm(EMMA), text)
    slack.faults.fail("conversations.history", "not_in_channel", math.inf, lambda a: HELP in str(a))
    await catch_up(quoting)
    assert len(quoting.direct()) == 1


@pytest.mark.parametrize("http", [False, True])
async def test_a_process_catches_up_as_it_starts(open_office, http):
    office = await open_office(model=False, http=http)
    with deaf(office) as slack:
        thread = await slack.say(EMMA, HELP, VPN)
    async with replica(office):
        await slack.until(lambda: office.answers(thread), 30)


async def test_a_message_posted_while_the_socket_is_down_is_picked_up(quoting, monkeypatch):
    monkeypatch.setattr(gaps, "TICK_SECONDS", 0.05)
    async with replica(quoting):
        await quoting.slack.until(lambda: len(reads(quoting)) >= 4, 30)
        with deaf(quoting) as slack:
            thread = await slack.say(EMMA, HELP, VPN)
        await slack.drop_sockets()
        await slack.until(lambda: quoting.answers(thread), 30)
