import asyncio

import aiohttp
import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.sandbox.faults import Faults


async def refusal(call):
    with pytest.raises(SlackApiError) as caught:
        await call
    return caught.value.response


def mrkdwn(text, **options):
    return [{"type": "section", "text": {"type": "mrkdwn", "text": text, **options}}]


@pytest.mark.parametrize(
    ("method", "arguments", "error"),
    [
        ("chat.postMessage", {"channel": "CNONE", "text": "x"}, "channel_not_found"),
        ("chat.postMessage", {"channel": "CRANDOM", "text": "x"}, "not_in_channel"),
        ("chat.postMessage", {"channel": "CHELP"}, "no_text"),
        ("chat.postMessage", {"text": "x"}, "invalid_arguments"),
        ("chat.postMessage", {"channel": "CHELP", "txet": "x"}, "invalid_arguments"),
        ("chat.postMessage", {"channel": "CHELP", "blocks": mrkdwn("")}, "invalid_blocks"),
        (
            "chat.postMessage",
            {"channel": "CHELP", "text": "x", "metadata": {"id": 1}},
            "invalid_metadata_format",
        ),
        (
            "chat.postEphemeral",
            {"channel": "CSTAFF", "user": "U1", "text": "x"},
            "user_not_in_channel",
        ),
        ("chat.delete", {"channel": "CHELP", "ts": "1.0"}, "message_not_found"),
        ("conversations.history", {"channel": "CHELP", "cursor": "x"}, "invalid_cursor"),
        ("conversations.history", {"channel": "CHELP", "oldest": "today"}, "invalid_ts_oldest"),
        ("conversations.replies", {"channel": "CHELP", "ts": "1.0"}, "thread_not_found"),
        ("users.conversations", {"types": "mpim"}, "missing_scope"),
        ("users.info", {"user": "U9"}, "user_not_found"),
        ("usergroups.users.list", {"usergroup": "S9"}, "no_such_subteam"),
        ("apps.connections.open", {}, "not_allowed_token_type"),
        ("chat.nonsense", {}, "unknown_method"),
    ],
)
async def test_a_bad_call_gets_slacks_error(api, method, arguments, error):
    assert (await refusal(api.api_call(method, json=arguments)))["error"] == error


async def test_tokens_and_scopes_are_checked(slack, api):
    for token, error in (None, "not_authed"), ("xoxb-other", "invalid_auth"):
        stranger = AsyncWebClient(token, base_url=slack.api_url)
        assert (await refusal(stranger.auth_test()))["error"] == error
    assert "chat:write.customize" in (await api.auth_test()).headers["x-oauth-scopes"]
    slack.remove_scope("chat:write.customize")
    response = await refusal(api.chat_postMessage(channel="CHELP", text="x", username="Ivy"))
    assert (response["error"], response["needed"]) == ("missing_scope", "chat:write.customize")


async def test_an_archived_or_left_channel_takes_no_posts(slack, api):
    slack.archive("CHELP")
    slack.remove_bot("CSTAFF")
    for channel, error in ("CHELP", "is_archived"), ("CSTAFF", "channel_not_found"):
        assert (await refusal(api.chat_postMessage(channel=channel, text="x")))["error"] == error


async def test_an_update_resets_the_persona_and_only_own_posts_change(slack, api):
    await api.chat_postMessage(channel="CHELP", text="a", username="Ivy", icon_emoji=":computer:")
    [post] = slack.messages("CHELP")
    assert (post.username, post.icon) == ("Ivy", ":computer:")
    await api.chat_update(channel="CHELP", ts=post.ts, text="b")
    assert (post.username, post.icon, post.shown) == (None, None, "b")
    theirs = await slack.say("U1", "CHELP", "Mine", wait=False)
    response = await refusal(api.chat_update(channel="CHELP", ts=theirs.ts, text="c"))
    assert response["error"] == "cant_update_message"


async def test_a_reaction_is_added_and_removed_once(slack, api):
    message = await slack.say("U1", "CHELP", "Hello", wait=False)
    target = {"channel": "CHELP", "timestamp": message.ts}
    await api.reactions_add(name="eyes", **target)
    assert "eyes" in message.reactions
    assert (await refusal(api.reactions_add(name="eyes", **target)))["error"] == "already_reacted"
    assert (await refusal(api.reactions_add(name=":eyes:", **target)))["error"] == "invalid_name"
    await api.reactions_remove(name="eyes", **target)
    assert (await refusal(api.reactions_remove(name="eyes", **target)))["error"] == "no_reaction"


async def test_history_pages_newest_first_within_its_window(slack, api):
    posts = [await slack.say("U1", "CHELP", str(n), wait=False) for n in range(6)]
    reply = await slack.say("U2", "CHELP", "In a thread", thread=posts[5], wait=False)
    pages = await api.conversations_history(channel="CHELP", oldest=posts[0].ts, limit=2)
    assert (pages["messages"][0]["reply_count"], pages["messages"][0]["latest_reply"]) == (
        1,
        reply.ts,
    )
    texts = [[message["text"] for message in page["messages"]] async for page in pages]
    assert texts == [["5", "4"], ["3", "2"], ["1"]]
    one = await api.conversations_history(
        channel="CHELP", oldest=posts[2].ts, latest=posts[2].ts, inclusive=True
    )
    assert [message["text"] for message in one["messages"]] == ["2"]


async def test_metadata_comes_back_whole_only_on_request(slack, api):
    root = await slack.say("U1", "CHELP", "Hello", wait=False)
    metadata = {"event_type": "post", "event_payload": {"id": 7}}
    await api.chat_postMessage(channel="CHELP", thread_ts=root.ts, text="Hi", metadata=metadata)
    for everything, expected in (True, metadata), (False, {"event_type": "post"}):
        found = await api.conversations_replies(
            channel="CHELP", ts=root.ts, include_all_metadata=everything
        )
        assert [message.get("metadata") for message in found["messages"]] == [None, expected]


async def test_the_directory_describes_people_and_channels(slack, api):
    ana = (await api.users_info(user="U1", include_locale=True))["user"]
    assert (ana["tz"], ana["locale"]) == ("Europe/Madrid", "es-ES")
    assert "locale" not in (await api.users_info(user="U1"))["user"]
    people = [user async for page in await api.users_list(limit=2) for user in page["members"]]
    assert [user["id"] for user in people if user["is_restricted"]] == ["U3"]
    members = await api.conversations_members(channel="CSTAFF")
    assert members["members"] == [slack.bot_user_id, "U2"]
    assert (await api.conversations_info(channel="CSHARED"))["channel"]["is_ext_shared"]
    assert (await api.conversations_open(users="U1"))["channel"]["id"] == slack.dm("U1")
    joined = await api.users_conversations(types="public_channel,private_channel")
    assert [channel["id"] for channel in joined["channels"]] == ["CHELP", "CSHARED", "CSTAFF"]


async def test_an_ephemeral_reply_shows_only_in_a_thread_with_replies(slack, api):
    root = await slack.say("U1", "CHELP", "Hello", wait=False)
    await api.chat_postEphemeral(channel="CHELP", user="U1", thread_ts=root.ts, text="Unseen")
    await slack.say("U2", "CHELP", "Hi", thread=root, wait=False)
    await api.chat_postEphemeral(channel="CHELP", user="U1", thread_ts=root.ts, text="Seen")
    assert [message.text for message in slack.ephemerals("U1")] == ["Seen"]


@pytest.mark.parametrize(
    ("post", "notified"),
    [
        ({"text": "<!channel>"}, {"U1", "U2"}),
        ({"text": "<@U1> <!subteam^S1|@it>"}, {"U1", "U2"}),
        ({"text": "&lt;!channel&gt; @here <!date^1^{ago}|then>"}, set()),
        ({"text": "@here", "link_names": True}, {"U1", "U2"}),
        ({"blocks": mrkdwn("@here")}, {"U1", "U2"}),
        ({"blocks": mrkdwn("@here <@U2>", verbatim=True)}, {"U2"}),
        ({"blocks": mrkdwn("ana@here.test")}, set()),
        ({"blocks": [{"type": "markdown", "text": "**@channel**"}]}, {"U1", "U2"}),
        ({"blocks": [{"type": "header", "text": {"type": "plain_text", "text": "<@U1>"}}]}, set()),
    ],
)
async def test_a_post_records_whom_it_notifies(slack, api, post, notified):
    await api.chat_postMessage(channel="CHELP", **{"text": "Fallback"} | post)
    assert slack.messages("CHELP")[0].notified == notified


async def test_a_channel_takes_a_burst_and_then_one_post_a_second(slack, api, clock):
    slack.limiter.enabled = True
    for _ in range(10):
        await api.chat_postMessage(channel="CHELP", text="x")
    response = await refusal(api.chat_postMessage(channel="CHELP", text="x"))
    assert (response.status_code, response.headers["Retry-After"]) == (429, "1")
    await api.chat_postMessage(channel="CSTAFF", text="x")
    clock.now += 1
    await api.chat_postMessage(channel="CHELP", text="x")
    assert len(slack.messages("CHELP")) == 11


async def test_a_method_is_limited_by_its_tier(slack, api):
    slack.limiter.enabled = True
    for _ in range(20):
        await api.usergroups_users_list(usergroup="S1")
    assert (await refusal(api.usergroups_users_list(usergroup="S1"))).headers["Retry-After"] == "3"


async def test_a_fault_spoils_only_the_calls_it_names(slack, api):
    slack.faults.fail("chat.postMessage", 503, times=2, when=lambda args: args["text"] == "b")
    await api.chat_postMessage(channel="CHELP", text="a")
    for _ in range(2):
        assert (await refusal(api.chat_postMessage(channel="CHELP", text="b"))).status_code == 503
    await api.chat_postMessage(channel="CHELP", text="b")
    assert [message.text for message in slack.messages("CHELP")] == ["a", "b"]


async def test_a_dropped_call_takes_effect_and_a_hung_one_does_not(slack, api):
    slack.faults.fail("chat.postMessage", "drop")
    slack.faults.fail("chat.postMessage", "hang")
    with pytest.raises(aiohttp.ClientError):
        await api.chat_postMessage(channel="CHELP", text="Dropped")
    hung = asyncio.create_task(api.chat_postMessage(channel="CHELP", text="Hung"))
    await slack.until(lambda: slack.calls[-1].fault == "hang")
    slack.faults.clear()
    with pytest.raises(aiohttp.ClientError):
        await hung
    assert [message.text for message in slack.messages("CHELP")] == ["Dropped"]


def test_random_faults_repeat_with_their_seed():
    def draw(seed):
        faults = Faults(seed)
        faults.fail_randomly(0.2, [429, "drop"])
        return [faults.for_call("auth.test", {}) for _ in range(200)]

    assert draw(1) == draw(1) != draw(2)
    assert set(draw(1)) == {None, 429, "drop"}


@pytest.mark.parametrize("header", [{"Host": "evil.test"}, {"Origin": "http://evil.test"}])
async def test_a_page_elsewhere_cannot_drive_the_sandbox(slack, header):
    async with aiohttp.ClientSession() as http:
        assert (await http.post(f"{slack.api_url}auth.test")).status == 200
        assert (await http.post(f"{slack.api_url}auth.test", headers=header)).status == 403
