"""Draft mode."""

import asyncio

import pytest

from bot.desk.admin.reports import periods
from bot.domain.session import Status
from bot.store import figures
from bot.store.learning import HeldReply
from bot.store.tables import Event
from tests.harness import ADMIN, CHRIS, EMMA, HANA, HR_SUPPORT, SAM, SECURITY, says

pytestmark = pytest.mark.both_platforms

VPN = "My VPN keeps dropping"
DRAFTING = {"it/agent.yml": {"draft": True}, "hr/agent.yml": {"draft": True}}


@pytest.fixture
async def office(open_office):
    return await open_office(model=False, files=DRAFTING)


async def escalations_counted(office):
    period = periods.last(office.desk.config, 1, office.clock())
    async with office.desk.reading() as db:
        counts = (await figures.escalations(db, period)).total
        requests = (await figures.requests(db, period)).escalated
    return counts, requests, sum(e.kind.startswith("escalat") for e in await office.rows(Event))


async def test_a_reply_waits_for_staff_is_sent_once_and_is_no_escalation(office):
    thread = await office.ask(VPN)
    (card,) = office.cards()
    assert ["is checking" in answer.shown for answer in office.answers(thread)] == [True]
    await asyncio.gather(*(office.chat.click(who, card, "Send") for who in (SAM, SECURITY)))
    await office.settle()
    _, reply = office.answers(thread)
    assert (reply.username, "Quoted from" in reply.shown) == ("Ivy from IT", True)
    assert "That solved it" in reply.buttons
    assert "Sent by" in card.shown
    assert (await office.session()).status is Status.OPEN
    assert await escalations_counted(office) == (0, 0, 0)


async def test_agents_shows_the_share_sent_unedited(office):
    for button, answers in [("Send", None), ("Edit", {}), ("Edit", {"text": "Restart it."})]:
        thread = await office.ask(VPN)
        await office.click(SAM, office.cards()[-1], button, answers)
    assert office.last(thread).shown.startswith("Restart it.\nEdited by a person")
    await office.ask(VPN)
    await office.click(SAM, office.cards()[-1], "Discard")
    assert "Sent unedited: 50.0% of 4" in (await office.command(ADMIN, "/desk agents")).shown


async def test_discard_leaves_a_person_with_the_thread(open_office):
    office = await open_office(files=DRAFTING)

    async def answer(request):
        return says("Try the marzipan gateway.")

    office.claude.respond = answer
    thread = await office.ask(VPN)
    (card,) = office.cards()
    assert "marzipan" in card.shown
    await office.click(SAM, card, "Discard")
    assert "Resolve" in card.buttons
    assert "picked this up" in office.last(thread).shown
    assert "marzipan" not in await office.stored() + str(office.answers(thread))
    assert await escalations_counted(office) == (1, 1, 1)


async def test_what_was_added_during_the_check_gets_its_own_reply(office):
    thread = await office.ask(VPN)
    await office.reply(thread, "Also, how do I print in colour?")
    await office.click(SAM, office.cards()[0], "Send")
    assert "Send" in office.cards()[1].buttons


async def test_an_urgent_message_ends_the_check_and_a_move_asks_the_other_agent(office):
    thread = await office.ask(VPN)
    await office.reply(thread, "I clicked a phishing link")
    assert "Send" not in office.cards()[0].buttons
    thread = await office.ask(VPN, CHRIS)
    await office.click(SAM, office.cards()[-1], "move", {"team": "finance"})
    assert "Finance" in office.last(thread).username
    assert await office.rows(HeldReply) == []


async def test_a_private_agents_reply_is_checked_by_its_own_staff(office):
    await office.dm("How much parental leave do I get?")
    (card,) = office.cards(HR_SUPPORT)
    assert (office.cards(), "parental" in card.shown.lower(), "Send" in card.buttons) == (
        [],
        False,
        False,
    )
    await office.share()
    await office.click(HANA, card, "Send")
    assert "Quoted from" in office.direct(EMMA)[-1].shown


async def test_a_reply_from_restricted_material_is_on_no_card(office):
    article = "---\naudience: [S01MANAGERS]\n---\n# VPN keeps dropping\n\nUse the marzipan gateway."
    await office.edit_desk({"it/vpn.md": article})
    await office.dm(VPN, CHRIS)
    (card,) = office.cards()
    assert "Claim" in card.buttons
    assert "marzipan" not in card.shown + str(office.direct(CHRIS))
