import pytest
from slack_sdk.errors import SlackApiError

from bot.sandbox import NotAcknowledged, NotPossible

pytestmark = pytest.mark.usefixtures("connection", "heard")


def plain(text):
    return {"type": "plain_text", "text": text}


BUTTONS = [
    {
        "type": "actions",
        "elements": [
            {"type": "button", "action_id": "claim", "text": plain("Claim"), "value": "7"}
        ],
    }
]
FORM = {
    "type": "modal",
    "callback_id": "note",
    "title": plain("Hand back"),
    "submit": plain("Send"),
    "blocks": [
        {
            "type": "input",
            "block_id": "note",
            "label": plain("Note"),
            "element": {"type": "plain_text_input", "action_id": "it"},
        },
        {
            "type": "input",
            "block_id": "team",
            "optional": True,
            "label": plain("Team"),
            "element": {
                "type": "static_select",
                "action_id": "it",
                "options": [{"text": plain("Finance"), "value": "fin"}],
            },
        },
    ],
}


@pytest.fixture
def clicks(bolt):
    bodies = []

    @bolt.action("claim")
    async def record(ack, body, respond):
        bodies.append(body | {"respond": respond})
        await ack()

    return bodies


@pytest.fixture
async def card(slack, api):
    await api.chat_postMessage(channel="CSTAFF", text="Request", blocks=BUTTONS)
    return slack.messages("CSTAFF")[0]


async def test_a_button_is_pressed_by_label_or_action_id(slack, card, clicks):
    await slack.click("U2", card, "Claim")
    await slack.click("U2", card, "claim")
    assert [body["actions"][0]["value"] for body in clicks] == ["7", "7"]
    assert clicks[0]["message"]["ts"] == card.ts


async def test_nobody_presses_a_button_that_they_cannot_see(slack, card):
    with pytest.raises(NotPossible, match="cannot see"):
        await slack.click("U1", card, "Claim")
    with pytest.raises(NotPossible, match=r"only \['Claim'\]"):
        await slack.click("U2", card, "Resolve")


async def test_a_click_that_no_listener_takes_fails(slack, card):
    slack.delivery.ack_timeout = 0.05
    with pytest.raises(NotAcknowledged):
        await slack.click("U2", card, "Claim")


async def test_a_trigger_works_once_and_for_three_seconds(slack, api, card, clicks, clock):
    await slack.click("U2", card, "Claim")
    await slack.click("U2", card, "Claim")
    await api.views_open(trigger_id=clicks[0]["trigger_id"], view=FORM)
    with pytest.raises(SlackApiError, match="exchanged_trigger_id"):
        await api.views_open(trigger_id=clicks[0]["trigger_id"], view=FORM)
    clock.now += 3.1
    with pytest.raises(SlackApiError, match="expired_trigger_id"):
        await api.views_open(trigger_id=clicks[1]["trigger_id"], view=FORM)


async def test_a_modal_stays_open_until_client_and_app_accept_it(slack, api, bolt, card, clicks):
    submitted = []

    @bolt.view("note")
    async def check(ack, view):
        submitted.append(view["state"]["values"])
        if submitted[-1]["note"]["it"]["value"] == "no":
            await ack(response_action="errors", errors={"note": "Say more."})
        else:
            await ack()

    await slack.click("U2", card, "Claim")
    await api.views_open(trigger_id=clicks[0]["trigger_id"], view=FORM)
    assert await slack.submit("U2", {}) == {"note": "Please complete this required field."}
    assert await slack.submit("U2", {"note": "no"}) == {"note": "Say more."}
    assert slack.modal("U2").title == "Hand back"
    assert await slack.submit("U2", {"note": "Rebooted", "team": "Finance"}) == {}
    assert slack.modal("U2") is None
    assert [v["team"]["it"]["selected_option"] for v in submitted] == [
        None,
        {"text": plain("Finance"), "value": "fin"},
    ]


async def test_a_response_url_works_five_times(slack, card, clicks):
    await slack.click("U2", card, "Claim")
    respond = clicks[0]["respond"]
    replies = [await respond(f"note {n}", replace_original=False) for n in range(6)]
    assert [reply.status_code for reply in replies] == [200] * 5 + [404]
    assert len(slack.ephemerals("U2")) == 5


async def test_a_response_replaces_or_deletes_an_ephemeral_message(slack, api, clicks):
    await api.chat_postEphemeral(channel="CHELP", user="U1", text="Help?", blocks=BUTTONS)
    [offer] = slack.ephemerals("U1")
    await slack.click("U1", offer, "Claim")
    assert "message" not in clicks[0]
    await clicks[0]["respond"]("On it", replace_original=True)
    assert (offer.shown, offer.buttons) == ("On it", [])
    await clicks[0]["respond"](delete_original=True)
    assert slack.ephemerals("U1") == []


async def test_a_command_returns_its_private_answer_but_not_in_a_thread(slack, bolt):
    @bolt.command("/desk")
    async def answer(ack, command):
        await ack(f"You said {command['text']}")

    reply = await slack.command("U1", "/desk show a<b")
    assert reply.text == "You said show a&lt;b"
    assert slack.ephemerals("U1") == [reply]
    root = await slack.say("U1", "CHELP", "Hello")
    with pytest.raises(NotPossible, match="not supported in threads"):
        await slack.command("U1", "/desk", "CHELP", thread=root)
    with pytest.raises(NotPossible, match="not a valid command"):
        await slack.command("U1", "/dsek")


async def test_each_person_has_their_own_home(slack, bolt, clicks):
    @bolt.event("app_home_opened")
    async def publish(event, client):
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": BUTTONS})

    await slack.open_home("U1")
    await slack.click("U1", slack.home("U1"), "Claim")
    assert clicks[0]["container"]["type"] == "view"
    assert slack.home("U2") is None
