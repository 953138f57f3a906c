"""What is particular to Teams. The scenarios beside this file run there too."""

import io
import json
import math
import subprocess
import sys

import pytest
from PIL import Image
from pydantic import SecretStr

from agents.llm.claude import MAX_ATTACHMENT_BYTES
from bot.desk.conversation import intake
from bot.domain.session import Status
from bot.platforms.teams import checkup
from bot.sandbox import File, NotAcknowledged
from bot.settings import Misconfigured
from bot.store.tables import Escalation, Incident, Message
from tests import harness
from tests.harness import ADMIN, CHRIS, EMMA, HELP, HR_SUPPORT, SAM, SUPPORT, says
from tests.loopback.teams import LoopbackTeams
from tests.loopback.teams_services import ELSEWHERE

pytestmark = pytest.mark.teams

VPN = "My VPN keeps dropping"


async def escalated(office):
    thread = await office.ask(VPN)
    await office.reply(thread, "talk to a human")
    return thread, office.cards()[-1]


async def test_only_a_validly_signed_activity_from_the_tenant_is_taken(quoting):
    teams = quoting.teams
    asked = teams.activity("message", EMMA, HELP, text=VPN)
    for token in (
        "",
        "not.a.token",
        teams.token(signer="a forger"),
        teams.token(aud=ELSEWHERE),
        teams.token(iss=f"{teams.url}/login/{ELSEWHERE}/v2.0"),
        teams.token(exp=1),
        teams.token(serviceurl=f"{teams.url}/another/"),
        teams.token(serviceurl=""),
    ):
        assert (await teams.deliver(asked, token))[0] == 401
    foreign = {"tenant": {"id": ELSEWHERE}}
    for change, status in (
        ({"conversation": asked["conversation"] | {"tenantId": ELSEWHERE}}, 403),
        ({"channelData": foreign}, 403),
        ({"conversation": {"id": "a:1", "conversationType": "personal"}, "channelData": {}}, 403),
        ({"channelId": "webchat"}, 403),
        ({"conversation": None}, 400),
        ({"text": "x" * 2**20}, 413),
    ):
        assert (await teams.deliver(asked | change))[0] == status
    assert await quoting.rows(Message) == []

    assert (await teams.deliver(asked))[0] == 200
    assert [message.text for message in await quoting.rows(Message)] == [VPN]


async def test_an_activity_that_could_not_be_checked_or_stored_is_not_acknowledged(
    quoting, monkeypatch
):
    asked = quoting.teams.activity("message", EMMA, HELP, text=VPN)

    async def fail(*arguments):
        raise OSError

    with monkeypatch.context() as patched:
        patched.setattr(intake, "_store", fail)
        assert (await quoting.teams.deliver(asked))[0] == 500
    assert await quoting.rows() == []
    await quoting.stop()
    quoting.teams.faults.fail("keys", 500)
    with pytest.raises(NotAcknowledged, match="answered 503"):
        await quoting.start()


async def test_a_repeated_message_command_or_submission_counts_once(quoting):
    thread, card = await escalated(quoting)
    await quoting.teams.redeliver(thread)
    await quoting.teams.redeliver(await quoting.dm("/desk incident The wiki is down", SAM))
    (escalation,) = await quoting.rows(Escalation)
    data = {
        "action": "reply",
        "value": str(escalation.target),
        "filled": True,
        "answer:text": "Once.",
    }
    sent = quoting.teams.activity("invoke", SAM, SUPPORT, name="task/submit", value={"data": data})
    for _ in range(2):
        await quoting.teams.deliver(sent)
    await quoting.settle()
    shown = [answer.shown for answer in quoting.answers(thread)]
    assert (shown.count("Once."), sum("Quoted from" in text for text in shown)) == (1, 1)
    assert len(await quoting.rows(Incident)) == 1
    assert "Resolve" in card.buttons


async def test_a_throttled_post_waits_and_one_whose_answer_was_lost_is_found(quoting):
    for fault in (429, 502, "drop"):
        quoting.teams.faults.fail("post", fault)
        thread = await quoting.ask(VPN)
        assert len(quoting.answers(thread)) == (fault == "drop")
        await quoting.hurry()
        assert len(quoting.answers(thread)) == 1
    assert not any(message.deleted for message in quoting.teams.everything())


async def test_in_a_chat_a_post_whose_answer_was_lost_is_sent_again(quoting):
    quoting.teams.faults.fail("post", "drop")
    await quoting.dm(VPN)
    await quoting.hurry()
    assert ["Quoted from" in answer.shown for answer in quoting.direct()] == [True, True]


async def test_the_admins_are_told_of_a_channel_without_the_app(quoting):
    quoting.teams.team.channels[SUPPORT].has_app = False
    await quoting.ask("I need to talk to a person")
    assert "BotNotInConversationRoster" in quoting.direct(ADMIN)[-1].shown


async def test_without_the_teams_consent_only_mentions_are_heard(quoting):
    quoting.teams.consented = False
    thread = await quoting.ask(f"<@{quoting.teams.bot_user_id}> {VPN}")
    await quoting.reply(thread, "and on a Mac?")
    assert len(quoting.answers(thread)) == 1
    await quoting.reply(thread, f"<@{quoting.teams.bot_user_id}> and on a Mac?")
    assert [m.text for m in await quoting.rows(Message) if m.ref] == [VPN, "and on a Mac?"]


async def test_in_a_chat_quoting_a_message_continues_its_request(quoting):
    await quoting.dm(VPN)
    await quoting.dm("talk to a human")
    await quoting.click(EMMA, quoting.direct()[-1], "New request")
    await quoting.dm("How do I claim mileage?")
    await quoting.click(SAM, quoting.cards()[0], "claim")
    claimed = quoting.direct()[-1]
    assert "picked this up" in claimed.shown
    assert "choose Reply on it" in claimed.shown
    await quoting.dm("It shows error 809", thread=claimed)
    assert "error 809" in quoting.teams.thread(quoting.cards()[0])[-1].shown
    assert [session.agent for session in await quoting.rows()] == ["it", "finance"]


async def test_notes_and_replies_to_commands_reach_one_chat_and_no_channel(quoting):
    quoting.teams.team.without_app.add(EMMA)
    thread = await quoting.ask("the thing from yesterday is back")
    offer = quoting.whispered(EMMA)
    assert (offer.channel, f"<#{HELP}>" in offer.shown) == (quoting.teams.dm(EMMA), True)
    asked = await quoting.ask(f"<@{quoting.teams.bot_user_id}> /desk erase <@{CHRIS}>", ADMIN)
    assert f"holds about <@{CHRIS}>" in quoting.whispered(ADMIN).shown
    assert quoting.answers(thread) == quoting.answers(asked) == quoting.cards(HELP) == []


async def test_only_slash_desk_makes_a_command(quoting):
    for text in ("home", "receipt", "desk booking: how?", "/desktop is full", "Is /desk mine ok?"):
        await quoting.dm(text)
    assert len([message for message in await quoting.rows(Message) if message.ref]) == 5
    assert quoting.teams.ephemerals(EMMA) == []
    assert "no command “mien”" in (await quoting.command(EMMA, "/Desk\xa0mien")).shown
    thread = await quoting.ask(VPN, CHRIS)
    link = quoting.teams.permalink(quoting.last(thread))
    assert VPN in (await quoting.command(ADMIN, f"/desk show {link}")).shown
    listed = await quoting.command(ADMIN, f"/desk sessions requester:<@{CHRIS}>")
    assert (f"<@{CHRIS}>" in listed.shown, f"<@{EMMA}>" in listed.shown) == (True, False)


async def test_card_data_that_the_client_changed_is_refused_cleanly(quoting):
    _, card = await escalated(quoting)
    teams, id = quoting.teams, str((await quoting.rows(Escalation))[0].target)
    before = await quoting.rows(Escalation)
    for data, told in (
        ({}, "no longer applies"),
        ("claim", "no longer applies"),
        ({"action": ["claim"], "value": id}, "no longer applies"),
        ({"action": "unheard_of", "value": id}, "no longer applies"),
        ({"action": "claim", "value": 1}, "no longer applies"),
        ({"action": "claim", "value": f"{id}:{'x' * 2000}"}, "no longer applies"),
        ({"action": "claim", "value": "one"}, "no longer exists"),
        ({"action": "claim", "value": "9" * 30}, "no longer exists"),
        (
            {"action": "solved", "value": str((await quoting.session()).target)},
            "Only the person who asked",
        ),
        ({"action": "erase", "value": quoting.id(EMMA)}, "Only the desk's admins"),
    ):
        await teams.execute(SAM, card, data)
        assert told in quoting.whispered(SAM).shown, data
    await teams.execute(ADMIN, card, {"action": "erase", "value": ""})
    assert "Name the person" in quoting.whispered(ADMIN).shown
    for action, answers in (
        ("priority", {"answer:priority": "highest"}),
        ("priority", {}),
        ("reassign", {"answer:who": "../groups"}),
        ("reply", {"answer:text": " "}),
        ("reply", {"answer:text": {"a": 1}}),
        ("reply", {"answer:text": "x" * 3001}),
    ):
        data = {"action": action, "value": id, "filled": True} | answers
        await teams.dialog(SAM, "task/submit", data)
        assert "needs a valid answer" in teams.modal(SAM).shown, data
    (after,) = await quoting.rows(Escalation)
    assert (after.claimer, after.priority) == (None, before[0].priority)


async def test_a_runbooks_form_approval_and_checklist_need_nothing_of_their_own(open_office):
    questions = {f"q{number}": f"Question {number}" for number in range(19)}
    steps = {
        "details": {"ask": questions | {"size": {"label": "Size", "choices": ["S", "M"]}}},
        "agree": {"approval": "Order {details.size}?", "approvers": [CHRIS], "after": ["details"]},
    }
    runbook = {"runbooks/shirt.yml": {"name": "Shirt", "steps": steps}}
    office = await open_office(model=False, files=runbook)
    await office.command(EMMA, "/desk run shirt")
    checklist, form = office.direct()[-2:]
    before = checklist.shown
    await office.click(EMMA, form, "answer", dict.fromkeys(questions, "a") | {"size": "M"})
    (approval,) = office.direct(CHRIS)
    assert "Order M?" in approval.shown
    await office.click(CHRIS, approval, "Approve")
    assert (f"Approved by <@{CHRIS}>" in approval.shown, approval.buttons) == (True, [])
    assert checklist.shown != before


async def test_look_ups_that_graph_refuses_deny(quoting):
    _, card = await escalated(quoting)
    for method in ("user", "members"):
        quoting.teams.faults.fail(method, 403, times=math.inf)
    quoting.desk.platforms["teams"].directory.forget()
    await quoting.click(SAM, card, "claim")
    assert (await quoting.session()).status is Status.WAITING
    assert "Only the desk's admins" in (await quoting.command(ADMIN, "/desk stats")).shown
    await quoting.dm(VPN, CHRIS)
    assert "Quoted from" not in quoting.direct(CHRIS)[-1].shown
    await quoting.dm("talk to a human", CHRIS)
    assert len(quoting.cards()) == 2


async def test_an_alert_does_not_name_a_private_channel(quoting):
    await quoting.ask("My manager is harassing me")
    alert = quoting.direct(harness.HANA)[-1]
    assert f"<#{HR_SUPPORT}>" in alert.shown
    assert "hr-support" not in json.dumps(alert.card)


async def test_pictures_and_shared_files_are_read_but_not_large_or_foreign_ones(office):
    office.claude.respond = lambda request: says("Seen.")
    photo, scan = io.BytesIO(), io.BytesIO()
    Image.new("RGB", (8, 8)).save(photo, "JPEG")
    Image.new("RGB", (8, 8)).save(scan, "PDF")
    large = File("large.pdf", b"%PDF" + bytes(MAX_ATTACHMENT_BYTES))
    await office.dm(
        VPN, files=[File("a.jpg", photo.getvalue()), File("b.pdf", scan.getvalue()), large]
    )
    blocks = office.claude.requests[-1].messages[-1]["content"]
    read = [block["source"]["media_type"] for block in blocks if "source" in block]
    assert read == ["image/png", "application/pdf"]
    assert "I did not read large.pdf." in office.direct()[-1].shown

    async with LoopbackTeams(harness.workspace()) as other:
        url = f"{other.service_url}v3/attachments/1/views/original"
        picture = {"contentType": "image/*", "contentUrl": url}
        chat = office.teams.dm(CHRIS)
        sent = office.teams.activity("message", CHRIS, chat, text=VPN, attachments=[picture])
        await office.teams.deliver(sent)
        await office.settle()
    assert (other.calls, "I did not read" in office.direct(CHRIS)[-1].shown) == ([], True)


async def test_a_message_too_large_for_teams_is_relayed_shortened(quoting):
    await quoting.dm(VPN)
    await quoting.dm("talk to a human")
    await quoting.dm("error 809\n" * 4900)
    relayed = quoting.teams.thread(quoting.cards()[0])[-1].shown
    assert ("has been shortened" in relayed, relayed.count("error 809") > 2000) == (True, True)


async def test_one_desk_works_each_request_on_the_platform_where_it_was_made(open_office):
    office = await open_office(model=False, platforms=["slack", "teams"])
    cards = {}
    for chat in (office.slack, office.teams):
        office.chat = chat
        _, cards[chat] = await escalated(office)
    in_slack, _ = await office.rows(Escalation)
    await office.teams.execute(
        SAM, cards[office.teams], {"action": "claim", "value": str(in_slack.target)}
    )
    assert "Only the staff" in office.whispered(SAM).shown
    for chat, card in cards.items():
        office.chat = chat
        await office.click(SAM, card, "claim")
        assert (office.cards(), f"Claimed by <@{SAM}>" in card.shown) == ([card], True)
    assert [session.platform for session in await office.rows()] == ["slack", "teams"]


async def test_the_doctor_checks_permissions_channels_and_the_secret(quoting):
    async def findings(**changes):
        settings = quoting.settings.model_copy(update=changes)
        found = [f async for f in checkup.check(settings, quoting.desk.registry)]
        return "\n".join(f"{f.level}: {f.text}" for f in found if f.level != "ok")

    tenant = quoting.teams.team
    tenant.channels[SUPPORT].members.add(ADMIN)
    assert await findings() == ""
    assert "TEAMS_CLIENT_SECRET" in await findings(teams_client_secret=SecretStr("wrong"))
    tenant.permissions.remove("User.Read.All")
    tenant.channels[HR_SUPPORT].members.add(harness.GUEST)
    tenant.channels[HELP].has_app = False
    harness.write(quoting.folder, {"finance/agent.yml": {"escalation_channel": ["C02A", "C02B"]}})
    await quoting.app.reloader.reload()
    found = await findings()
    for expected in (
        "permissions are missing: User.Read.All",
        "Guests can read #hr-support (escalation channel of hr): Gus Guest",
        "(help channel) cannot be seen",
        "Finn from Finance has no escalation channel here",
    ):
        assert expected in found
    await quoting.sql("DELETE FROM teams_channels")
    assert "No team has reached this desk" in await findings()


async def test_a_wrong_secret_stops_the_start_and_names_the_setting(quoting):
    await quoting.stop()
    quoting.settings.teams_client_secret = SecretStr("wrong")
    with pytest.raises(Misconfigured, match=r"invalid_client.*TEAMS_CLIENT_SECRET"):
        await quoting.start()


def test_the_sdk_is_imported_only_for_teams_and_then_reads_no_env_file(tmp_path):
    (tmp_path / ".env").write_text("PLANTED=1\n")
    script = (
        f"import os, sys; sys.path.insert(0, {str(harness.BROKERAGE.parents[1])!r})\n"
        "os.environ.pop('PYTHON_DOTENV_DISABLED', None)\n"
        "import bot.cli, bot.server\n"
        "print('microsoft_teams' in sys.modules)\n"
        "import bot.platforms.teams.connection\n"
        "print('microsoft_teams' in sys.modules, 'PLANTED' in os.environ)"
    )
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (ran.stdout.split(), ran.stderr) == ([b"False", b"True", b"False"], b"")
