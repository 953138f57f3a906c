import asyncio

import aiohttp
import pytest
from slack_bolt import BoltResponse

from bot.sandbox import File, NotPossible


def events(heard):
    return [request.body["event"] for request in heard]


async def test_typed_text_arrives_escaped_and_linked(slack, heard, connection):
    await slack.say("U1", "CHELP", "<@U2> is 1<2 & https://a.test/?x=1&y=2, or ana@a.test?")
    assert events(heard)[0]["text"] == (
        "<@U2> is 1&lt;2 &amp; <https://a.test/?x=1&amp;y=2>, or <mailto:ana@a.test|ana@a.test>?"
    )


async def test_an_unacknowledged_event_is_retried_three_times(slack, bolt, connection):
    attempts = asyncio.Queue()

    @bolt.middleware
    async def refuse(request):
        attempts.put_nowait(request.headers.get("x-slack-retry-num", ["0"])[0])
        return BoltResponse(status=500)

    slack.delivery.ack_timeout = 0.1
    message = await slack.say("U1", "CHELP", "Hello", wait=False)
    await slack.settled()
    async with asyncio.timeout(10):
        assert {await attempts.get() for _ in range(4)} == {"0", "1", "2", "3"}
    assert attempts.empty()
    assert not message.acknowledged


async def test_the_app_hears_its_own_posts(slack, api, heard, connection):
    await api.chat_postMessage(channel="CHELP", text="Plain")
    await slack.settled()
    await api.chat_postMessage(channel="CHELP", text="Persona", username="Ivy")
    await slack.settled()
    plain, persona = events(heard)
    assert (plain["user"], plain["bot_id"]) == (slack.bot_user_id, slack.bot_id)
    assert (persona["subtype"], persona.get("user")) == ("bot_message", None)


async def test_edits_and_deletions_nest_the_message(slack, heard, connection):
    message = await slack.say("U1", "CHELP", "Helo")
    await slack.edit(message, "Hello")
    await slack.delete(message)
    _, changed, deleted = events(heard)
    assert (changed["previous_message"]["text"], changed["message"]["text"]) == ("Helo", "Hello")
    assert (deleted["subtype"], deleted["deleted_ts"]) == ("message_deleted", message.ts)
    assert "user" not in changed | deleted
    assert slack.messages("CHELP") == []


async def test_a_deleted_root_with_replies_becomes_a_tombstone(slack, heard, connection):
    root = await slack.say("U1", "CHELP", "My secret")
    reply = await slack.say("U2", "CHELP", "Careful", thread=root)
    await slack.delete(root)
    last = events(heard)[-1]
    assert (last["subtype"], last["message"]["subtype"]) == ("message_changed", "tombstone")
    assert slack.thread(root) == [reply]
    await slack.delete(reply)
    assert slack.messages("CHELP") == []


async def test_a_shared_file_downloads_with_the_bot_token_only(slack, heard, connection):
    await slack.say("U1", slack.dm("U1"), "", files=[File("log.txt", b"error 809")])
    [event] = events(heard)
    assert (event["subtype"], event["channel_type"]) == ("file_share", "im")
    url, token = event["files"][0]["url_private"], {"Authorization": f"Bearer {slack.bot_token}"}
    async with aiohttp.ClientSession() as http:
        assert await (await http.get(url, headers=token)).read() == b"error 809"
        assert (await http.get(url, allow_redirects=False)).status == 302


async def test_the_app_hears_only_where_it_is_a_member_with_the_scope(slack, heard, connection):
    slack.remove_scope("groups:history")
    await slack.say("U2", "CSTAFF", "No scope")
    await slack.say("U1", "CRANDOM", "Not a member")
    await slack.say("U3", "CSHARED", "Heard")
    await slack.settled()
    assert [event["text"] for event in events(heard)] == ["Heard"]
    assert heard[0].body["is_ext_shared_channel"]


async def test_people_write_only_where_they_may(slack):
    for user, channel in ("U1", "CSTAFF"), ("U3", "CHELP"), ("U1", slack.dm("U2")):
        with pytest.raises(NotPossible, match="cannot see"):
            await slack.say(user, channel, "Hello")


async def test_events_can_be_repeated_and_reordered(slack, heard, connect):
    async with connect():
        slack.faults.hold_events()
        first = await slack.say("U1", "CHELP", "1", wait=False)
        await slack.say("U1", "CHELP", "2", wait=False)
        await asyncio.sleep(0)  # lets both deliveries reach the hold
        slack.faults.release_events(reverse=True)
        await slack.settled()
        await slack.redeliver(first)
        slack.faults.disturb_events(duplicate=1)
        await slack.say("U1", "CHELP", "3")
        await slack.settled()
    assert [event["text"] for event in events(heard)] == ["2", "1", "1", "3", "3"]
    assert heard[1].body["event_id"] == heard[2].body["event_id"]


async def test_an_offline_app_gets_events_later_unless_they_are_lost(slack, heard, connect):
    slack.faults.disturb_events(lose_offline=True)
    await slack.say("U1", "CHELP", "Lost", wait=False)
    await slack.settled()
    slack.faults.clear()
    await slack.say("U1", "CHELP", "Kept", wait=False)
    async with connect():
        await slack.settled()
    assert [event["text"] for event in events(heard)] == ["Kept"]


async def test_one_of_several_sockets_gets_each_event_and_all_reconnect(slack, heard, connect):
    async with connect(), connect():
        await slack.connected(2)
        await slack.drop_sockets()
        await slack.connected(2)
        for number in range(10):
            await slack.say("U1", "CHELP", str(number))
    assert len(heard) == 10
    assert sum(call.method == "apps.connections.open" for call in slack.calls) == 4
