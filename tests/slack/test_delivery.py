import asyncio

import aiohttp
import pytest

from bot.desk.conversation import deciding
from bot.store.tables import Escalation, Message
from tests.harness import ADMIN, EMMA, HELP, SAM, SUPPORT, says

VPN = "My VPN keeps dropping"


@pytest.mark.parametrize("http", [False, True])
async def test_a_repeated_event_gets_one_answer(open_office, http):
    office = await open_office(model=False, http=http)
    thread = await office.slack.say(EMMA, HELP, VPN)
    await asyncio.gather(*(office.slack.redeliver(thread) for _ in range(3)))
    await office.settle()
    office.clock.advance(days=1)
    await office.slack.redeliver(thread)
    await office.settle()
    assert len(office.answers(thread)) == 1


async def test_an_unsigned_request_is_refused(open_office):
    office = await open_office(http=True)
    async with aiohttp.ClientSession() as web:
        response = await web.post(f"{office.url}/slack/events", json={"type": "event_callback"})
        assert response.status == 401
        assert (await web.get(f"{office.url}/healthz")).status == 200


async def test_a_reply_that_overtakes_its_thread_is_not_lost(office):
    office.slack.faults.hold_events()
    first = asyncio.create_task(office.slack.say(EMMA, HELP, VPN))
    (thread,) = await office.slack.until(lambda: office.slack.messages(HELP))
    second = asyncio.create_task(office.slack.say(EMMA, HELP, "on a Mac", thread=thread))
    await office.slack.until(lambda: office.slack.thread(thread))
    office.slack.faults.release_events(reverse=True)
    await asyncio.gather(first, second)
    office.claude.script(says("One answer."))
    await office.settle()
    assert f"{VPN}\non a Mac" in office.claude.requests[0].latest


async def test_a_post_whose_fate_is_unknown_is_found_and_not_repeated(quoting):
    quoting.slack.faults.fail("chat.postMessage", "drop")
    thread = await quoting.ask(VPN)
    await quoting.hurry()
    await quoting.hurry()
    assert len(quoting.answers(thread)) == 1
    assert await quoting.sql("SELECT id FROM procrastinate_jobs") == []


async def test_a_post_that_failed_is_sent_again(quoting):
    quoting.slack.faults.fail("chat.postMessage", 503)
    thread = await quoting.ask(VPN)
    await quoting.hurry()
    assert len(quoting.answers(thread)) == 1


async def test_a_long_answer_arrives_in_order_through_a_rate_limit_with_fences_whole(office):
    lines = [f"echo step {number:05}" for number in range(1900)]
    office.claude.script(says("```sh\n" + "\n".join(lines) + "\n```"))
    office.slack.faults.fail("chat.postMessage", 429, when=lambda call: "00600" in str(call))
    thread = await office.ask(VPN)
    assert len(office.answers(thread)) == 1
    await office.hurry()
    pieces = [answer.blocks[0]["text"] for answer in office.answers(thread)]
    assert all(piece.startswith("```sh\n") and piece.endswith("\n```") for piece in pieces)
    assert [line for piece in pieces for line in piece.splitlines()[1:-1]] == lines


async def test_a_rate_limit_holds_other_threads_in_the_channel(quoting):
    quoting.slack.faults.retry_after = 600
    quoting.slack.faults.fail("chat.postMessage", 429)
    threads = [await quoting.ask(VPN), await quoting.ask(VPN)]
    assert sum(call.method == "chat.postMessage" for call in quoting.slack.calls) == 1
    await quoting.hurry()
    assert all(len(quoting.answers(thread)) == 1 for thread in threads)


async def test_without_the_persona_scope_the_name_is_in_the_text(quoting):
    quoting.slack.remove_scope("chat:write.customize")
    answer = quoting.last(await quoting.ask(VPN))
    assert (answer.username, answer.shown.splitlines()[0]) == (None, "*Ivy from IT*")


async def test_rejected_blocks_arrive_as_plain_text(office):
    office.slack.faults.fail("chat.postMessage", "invalid_blocks")
    office.claude.script(says("Switch to TCP."))
    answer = office.last(await office.ask(VPN))
    assert (answer.blocks, "Switch to TCP." in answer.text) == ([], True)


async def test_nobodys_text_notifies_anyone_or_unfurls(office):
    loud = f"<!channel> @here <@{ADMIN}> <!subteam^S01MANAGERS>"
    office.claude.script(says(f"Hello {loud}", facts=[f"{loud}: {loud}"]))
    await office.dm(f"{VPN} {loud}")
    await office.dm("talk to a human")
    posts = [message for message in office.slack.everything() if message.from_app]
    assert {who for post in posts for who in post.notified} <= {EMMA}
    assert {(post.unfurl_links, post.unfurl_media) for post in posts} == {(False, False)}
    assert "Hello" in office.direct()[0].shown


async def test_a_card_that_cannot_be_delivered_reaches_the_admins(quoting):
    quoting.slack.archive(SUPPORT)
    await quoting.ask("I need to talk to a person")
    assert "is_archived" in quoting.direct(ADMIN)[-1].shown


async def test_a_message_that_always_crashes_goes_to_a_person_and_blocks_nothing(
    quoting, monkeypatch
):
    decide = deciding.decide

    async def fragile(desk, draft, trail):
        assert "poison" not in draft.text
        return await decide(desk, draft, trail)

    monkeypatch.setattr(deciding, "decide", fragile)
    thread = await quoting.ask("Is this poison?")
    assert quoting.answers(await quoting.ask(VPN))
    await quoting.hurry()
    await quoting.hurry()
    assert [escalation.reason for escalation in await quoting.rows(Escalation)] == ["crashed"]
    assert "A person will reply" in quoting.last(thread).shown
    assert all(message.stage != "pending" for message in await quoting.rows(Message))


async def test_a_new_request_leaves_one_that_staff_have_in_its_own_thread(quoting):
    first = await quoting.dm(VPN)
    await quoting.dm("talk to a human")
    await quoting.click(EMMA, quoting.direct()[-1], "New request")
    await quoting.click(SAM, quoting.cards()[0], "claim")
    assert f"<@{SAM}>" in quoting.last(first).shown
