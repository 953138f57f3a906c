"""Marker strings are planted, and must turn up nowhere that they do not belong."""

import json
import logging
import math

import pytest

from bot.cli.process import logs
from bot.sandbox import Channel
from bot.store import personal
from bot.store.tables import Escalation, Message
from tests import harness
from tests.harness import (
    ADMIN,
    CHRIS,
    EMMA,
    GUEST,
    HANA,
    HELP,
    HR_SUPPORT,
    SAM,
    SUPPORT,
    says,
    signals,
)

pytestmark = pytest.mark.both_platforms

PRIVATE, RESTRICTED = "zebrafinch", "quokkabudget"
SECRET = "ghp" + "_" + "R7k2" * 9
VPN = "My VPN keeps dropping"
LEAVE = f"I need medical leave for my {PRIVATE} treatment"
BUDGETS = {
    "finance/reserve.md": "---\ntitle: Discretionary reserve\naudience: [S01MANAGERS]\n---\n"
    f"Managers spend the discretionary reserve budget under the code {RESTRICTED}."
}
RESERVE = "How do managers spend the discretionary reserve budget?"


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.DEBUG)
    return lambda: "\n".join(map(logs.JsonLines().format, caplog.records))


def posted(office, *, outside=()):
    """Everything that the desk ever sent to the platform, except to some conversations."""
    calls = [call for call in office.chat.calls if call.args.get("channel") not in outside]
    return json.dumps([call.args for call in calls])


def given(office, *, except_to="nobody"):
    requests = office.claude.requests
    return "\n".join(r.text for r in requests if not r.system.startswith(f"You are {except_to}"))


async def seen_by(office, person):
    """What someone can get out of `/desk` and App Home."""
    ids = [session.id for session in await office.rows()]
    commands = ["sessions", "queue", "stats", "agents", "mine", *(f"show {id}" for id in ids)]
    replies = [(await office.command(person, f"/desk {text}")).shown for text in commands]
    await office.chat.open_home(person)
    return "\n".join([*replies, office.chat.home(person).shown])


async def test_a_private_conversation_reaches_only_its_specialist_and_staff(office, log):
    dm = office.chat.dm(EMMA)
    office.claude.script(says(f"For {PRIVATE}, tell HR.", facts=[f"condition: {PRIVATE}"]))
    thread = await office.ask(LEAVE)
    (pointer,) = office.answers(thread)
    assert (pointer.shown, pointer.username) == ("I've replied in a direct message.", None)
    assert office.direct()[-1].username == "Harper from HR"

    office.claude.script(signals("ESCALATE", f"Needs leave for {PRIVATE}."))
    await office.dm("Can someone approve the leave?")
    await office.share()
    (card,) = office.cards(HR_SUPPORT)
    assert PRIVATE in card.shown
    assert PRIVATE in await seen_by(office, HANA)
    await office.click(HANA, card, "claim")
    await office.click(HANA, card, "Hand back", {"note": f"Approved for {PRIVATE}."})

    office.claude.script(
        signals("TOPIC_SHIFT", f"After {PRIVATE}, VPN.", to="it"), says("Try TCP.")
    )
    await office.dm(VPN)
    assert office.direct()[-1].username == "Ivy from IT"
    await office.dm("talk to a human")
    await office.share()
    await office.click(SAM, office.cards()[0], "claim")
    office.claude.script(says("A draft."))
    await office.click(SAM, office.cards()[0], "Suggest a reply")
    await office.wait(days=1)

    # Hana's own commands were answered in App Home (None) or in her chat.
    outside = (dm, HR_SUPPORT, None, office.chat.dm(HANA))
    assert "HR" not in posted(office, outside=outside)
    for person in (ADMIN, SAM, CHRIS):
        assert PRIVATE not in await seen_by(office, person)
    assert PRIVATE not in posted(office, outside=outside)
    assert PRIVATE not in given(office, except_to="Harper")
    assert PRIVATE not in log()
    for table in ("events", "procrastinate_jobs", "posts", "model_calls"):
        assert PRIVATE not in str(await office.sql(f"SELECT t::text FROM {table} t"))


async def test_a_private_topic_in_a_public_specialists_thread_never_reaches_that_specialist(office):
    office.claude.script(says("Try TCP."), says("Tell HR."), says("Try UDP."))
    thread = await office.ask(VPN)
    await office.reply(thread, LEAVE)
    assert office.last(thread).shown == "I've replied in a direct message."
    await office.reply(thread, "and for how long is the leave paid?")
    assert office.last(thread).shown == "I've replied in a direct message."
    assert PRIVATE not in given(office, except_to="Harper")


async def test_asking_for_a_person_about_a_private_topic_goes_to_its_team_with_no_model(quoting):
    thread = await quoting.ask(f"I need to talk to a person about my {PRIVATE} surgery")
    assert (len(quoting.cards(HR_SUPPORT)), quoting.cards(SUPPORT)) == (1, [])
    assert [answer.shown for answer in quoting.answers(thread)] == [
        "I've replied in a direct message."
    ]


async def test_an_urgent_private_topic_shows_its_text_in_a_direct_message_only(quoting):
    thread = await quoting.ask("My manager is harassing me")
    assert len(quoting.answers(thread)) == 1
    assert "ethics hotline" in quoting.direct()[-1].shown
    assert quoting.cards(SUPPORT) == []


async def test_a_card_from_a_direct_message_is_empty_until_the_team_is_picked(quoting):
    await quoting.dm(f"Could you mend my {PRIVATE}?")
    await quoting.dm("talk to a human")
    await quoting.dm(f"it really is about {PRIVATE}")
    assert PRIVATE not in posted(quoting, outside=[quoting.chat.dm(EMMA)])
    await quoting.click(EMMA, quoting.direct()[-1], "HR")
    assert PRIVATE in quoting.cards(HR_SUPPORT)[0].shown
    assert PRIVATE not in posted(quoting, outside=[quoting.chat.dm(EMMA), HR_SUPPORT])


async def test_a_private_remark_while_other_staff_have_the_thread_is_withheld(quoting):
    await quoting.dm(VPN)
    await quoting.dm("talk to a human")
    await quoting.dm(LEAVE)
    await quoting.click(EMMA, quoting.direct()[-1], "Ask privately instead")
    assert quoting.direct()[-1].username == "Harper from HR"
    assert PRIVATE not in posted(quoting, outside=[quoting.chat.dm(EMMA)])


async def test_a_colleagues_private_question_goes_to_the_colleague(quoting):
    thread = await quoting.ask(VPN)
    await quoting.reply(thread, f"<@{quoting.chat.bot_user_id}> {LEAVE}", CHRIS)
    assert (quoting.direct(EMMA), quoting.direct(CHRIS)[-1].username) == ([], "Harper from HR")


@pytest.mark.parametrize("model", [True, False])
async def test_the_audience_of_the_reply_decides_what_is_retrieved(open_office, model):
    office = await open_office(model=model, files=BUDGETS)
    office.claude.respond = lambda request: (
        says(RESTRICTED if RESTRICTED in request.text else "Not known.")
        if request.system.startswith("You are Finn")
        else signals("TOPIC_SHIFT", to="finance")
    )
    await office.dm(RESERVE, EMMA)
    await office.ask(RESERVE, CHRIS)
    assert RESTRICTED not in posted(office) + given(office)

    await office.dm(RESERVE, CHRIS)
    assert RESTRICTED in office.direct(CHRIS)[-1].shown
    await office.dm("talk to a human", CHRIS)
    await office.share(CHRIS)
    assert RESTRICTED not in posted(office, outside=[office.chat.dm(CHRIS)])
    assert RESTRICTED not in await seen_by(office, ADMIN)


async def test_a_failed_group_look_up_denies(open_office):
    office = await open_office(model=False, files=BUDGETS)
    if office.slack:
        office.slack.remove_scope("usergroups:read")
    else:
        office.teams.faults.fail("group", 403, times=math.inf)
    await office.dm(RESERVE, CHRIS)
    assert RESTRICTED not in posted(office)


async def test_a_restricted_specialist_answers_its_audience_in_private_and_nobody_else(open_office):
    limited = {"finance/agent.yml": {"audience": ["S01MANAGERS"]}}
    office = await open_office(model=False, files=limited)
    question = "How do I submit an expense claim?"
    await office.ask(question, EMMA)
    assert "Finn" not in posted(office)
    await office.ask(question, CHRIS)
    assert office.direct(CHRIS)[-1].username == "Finn from Finance"


@pytest.mark.parametrize("allowed", [False, True])
async def test_guests_and_shared_channels_get_no_articles_unless_allowed(open_office, allowed):
    team = harness.workspace()
    team.channels.append(Channel("C02SHARED", "partners", members={EMMA}, external=True))
    keys = {"allow_guests": allowed, "allow_external_channels": allowed}
    office = await open_office(model=False, team=team, files={"desk.yml": keys})
    await office.dm(VPN, GUEST)
    shared = await office.ask(f"<@{office.chat.bot_user_id}> {VPN}", channel="C02SHARED")
    for answer in (office.direct(GUEST)[-1], office.last(shared)):
        assert ("Quoted from" in answer.shown) == allowed
        assert "Talk to a person" in answer.buttons


async def test_an_answer_that_a_guest_would_overhear_goes_to_a_direct_message(quoting):
    quoting.chat.team.channels[HELP].members.add(GUEST)
    thread = await quoting.ask(VPN)
    assert quoting.last(thread).shown == "I've replied in a direct message."
    assert "Quoted from" in quoting.direct()[-1].shown


async def test_a_pasted_secret_goes_nowhere_and_the_requester_is_told(office, log):
    office.claude.script(says("Try TCP."))
    thread = await office.ask(f"{VPN} with the token {SECRET}")
    await office.reply(thread, "talk to a human")
    assert SECRET not in posted(office) + given(office) + await office.stored() + log()
    assert "change the secret" in office.whispered(EMMA).shown


@pytest.mark.parametrize("deleted", [True, False])
async def test_an_edit_or_deletion_reaches_every_copy(office, deleted):
    office.claude.script(says("Try TCP.", facts=[f"place: {PRIVATE}"]))
    first = await office.dm(f"{VPN} at {PRIVATE}")
    await office.dm("talk to a human")
    await office.share()
    second = await office.dm(f"Still at {PRIVATE}")
    (card,) = office.cards()
    (copy,) = office.chat.thread(card)
    for message in (first, second):
        await (office.chat.delete(message) if deleted else office.chat.edit(message, "At home"))
        await office.chat.redeliver(message)
    await office.settle()
    assert PRIVATE not in await office.stored() + card.shown
    assert copy.deleted if deleted else "At home" in copy.shown


async def test_retention_forgets_old_sessions_but_not_one_that_waits_on_staff(quoting):
    await quoting.ask(f"{VPN} at {PRIVATE}")
    await quoting.ask("I need to talk to a person", CHRIS)
    for days in (1, 2, 89):
        await quoting.wait(days=days)
    assert PRIVATE in await quoting.stored()
    await quoting.wait(days=2)
    assert PRIVATE not in await quoting.stored()
    assert [session.requester for session in await quoting.rows()] == [quoting.id(CHRIS)]


async def test_export_and_erasure_cover_every_table(quoting):
    office = quoting
    own = await office.ask(f"{VPN} at {PRIVATE}", SAM)
    await office.reply(own, "talk to a human", SAM)
    others = await office.ask(VPN)
    await office.reply(others, f"Have you tried {PRIVATE}?", SAM)
    await office.chat.say(SAM, HELP, f"Is {PRIVATE} still queued?")
    async with office.desk.reading() as db:
        exported = await personal.export(db, office.id(SAM))
    assert sum(PRIVATE in row["text"] for row in exported["messages"]) == 3
    assert {"sessions", "escalations", "events", "handoffs"} <= {t for t in exported if exported[t]}

    assert (
        "Only the desk's admins" in (await office.chat.command(EMMA, f"/desk erase <@{SAM}>")).shown
    )
    question = await office.chat.command(ADMIN, f"/desk erase <@{SAM}>")
    await office.click(ADMIN, question, "Erase for good")
    await office.chat.redeliver(own)
    await office.settle()

    stored = await office.stored()
    assert (PRIVATE in stored, office.id(SAM) in stored) == (False, False)
    (card,) = office.cards()
    assert "Claim" in card.buttons
    assert [escalation.claimer for escalation in await office.rows(Escalation)] == [None]


async def test_a_receipt_names_who_received_the_words_and_when_they_go(office):
    office.claude.script(says("Try TCP."))
    thread = await office.ask(VPN)
    await office.reply(thread, "On it.", SAM)
    await office.click(SAM, office.cards()[0], "Resolve")
    receipt = (await office.command(EMMA, "/desk receipt")).shown
    for fact in ("Ivy from IT", f"<@{SAM}>", "the channel of IT", "Anthropic", "07 Jun"):
        assert fact in receipt
    assert "no request with that number" in (await office.command(CHRIS, "/desk receipt 1")).shown


async def test_past_the_rate_and_size_limits_no_model_is_called_but_a_person_can_be(open_office):
    limits = {"messages_per_minute": 2, "message_characters": 100}
    office = await open_office(files={"desk.yml": {"limits": limits}})
    office.claude.script(says("Try TCP."))
    thread = await office.ask(VPN)
    await office.reply(thread, "error " * 50)
    assert "I can read 100" in office.last(thread).shown
    await office.reply(thread, "and on a Mac?")
    assert "more than 2 messages" in office.last(thread).shown
    await office.reply(thread, "talk to a human")
    assert (len(office.cards()), len(office.claude.requests)) == (1, 1)
    assert len([m for m in await office.rows(Message) if m.ref]) == 4


async def test_past_the_spending_cap_the_desk_quotes_and_tells_the_admins_once(open_office):
    office = await open_office(files={"desk.yml": {"limits": {"daily_spend_usd": 0.0001}}})
    office.claude.respond = lambda request: says("Try TCP.")
    answers = [office.last(await office.ask(VPN)).shown for _ in range(3)]
    assert ["Quoted from" in answer for answer in answers] == [False, True, True]
    assert ["cap" in notice.shown for notice in office.direct(ADMIN)] == [True]
    office.clock.advance(days=1)
    assert "Try TCP." in office.last(await office.ask(VPN)).shown
