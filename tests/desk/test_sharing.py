"""A direct message is private until its author sends it on."""

import pytest

from bot.cli.trials import demo
from tests.harness import ADMIN, CHRIS, EMMA, HANA, HELP, HR_SUPPORT, SAM, SECURITY, says, signals

pytestmark = pytest.mark.both_platforms

VPN = "My VPN keeps dropping"
ASIDE = "The VPN matters since Dana keeps turning up at my flat"  # which no screen recognises
LEAVE = "I need medical leave"


def for_staff(office):
    own = office.chat.dm(EMMA)
    return "\n".join(m.shown for m in office.chat.everything() if m.from_app and m.channel != own)


async def escalated(office):
    echo = says("About Dana: try TCP.", facts=["visitor: Dana"])
    office.claude.script(echo, signals("ESCALATE", "Dana, and the VPN."))
    await office.dm(ASIDE)
    await office.dm(f"{VPN} in Lisbon")
    (card,) = office.cards()
    return card


async def test_the_card_goes_up_at_once_with_nothing_that_was_said(office):
    card = await escalated(office)
    for person, command in (ADMIN, "show 1"), (ADMIN, "gaps"), (SAM, "gaps"), (SAM, "queue"):
        shown = (await office.command(person, f"/desk {command}")).shown
        assert not any(word in shown + for_staff(office) for word in ("Dana", "Lisbon"))
    assert ("Claim" in card.buttons, "has not shared" in card.shown) == (True, True)
    assert "Model calls: 2" in (await office.command(ADMIN, "/desk show 1")).shown


async def test_one_press_shares_it_with_that_team_and_not_with_admins(office):
    card = await escalated(office)
    await office.click(EMMA, office.direct()[-1], "Share this conversation with IT")
    assert all(word in card.shown for word in ("my flat", "Lisbon", "visitor: Dana", "try TCP"))
    assert "Lisbon" in (await office.command(SAM, "/desk gaps")).shown
    for command in "show 1", "gaps":
        assert "Lisbon" not in (await office.command(ADMIN, f"/desk {command}")).shown


async def test_the_latest_question_can_be_shared_alone_however_often_that_is_pressed(office):
    card, offer = await escalated(office), office.direct()[-1]
    for _ in range(2):
        await office.click(EMMA, offer, "Share only my latest question")
    assert ("Lisbon" in card.shown, "Dana" in for_staff(office)) == (True, False)


async def test_the_latest_question_is_the_one_message_that_the_offer_quoted(quoting):
    await quoting.dm(VPN)
    for text in ASIDE, "It fails in Lisbon too", "get me a human":
        await quoting.chat.say(EMMA, quoting.chat.dm(EMMA), text)
    await quoting.settle()
    offer = quoting.direct()[-1]
    await quoting.click(EMMA, offer, "Share only my latest question")
    assert "Your latest question: It fails in Lisbon too" in offer.shown
    assert ("Lisbon" in for_staff(quoting), "Dana" in for_staff(quoting)) == (True, False)


async def test_the_requester_is_told_when_an_urgent_contact_cannot_know_who_they_are(quoting):
    await quoting.dm(f"{LEAVE}, and my laptop was stolen")
    assert "has not been told who you are" in quoting.direct()[-1].shown
    assert quoting.id(EMMA) not in quoting.direct(SECURITY)[-1].shown


async def test_another_team_can_be_chosen_and_the_first_sees_nothing(office):
    card = await escalated(office)
    await office.click(EMMA, office.direct()[-1], "Choose another team")
    assert "will see this conversation" in office.chat.modal(EMMA).shown
    await office.chat.submit(EMMA, {"team": "hr"})
    await office.settle()
    assert ("my flat" in office.cards(HR_SUPPORT)[0].shown, "Dana" in card.shown) == (True, False)


async def test_words_typed_after_being_told_reach_the_team_and_earlier_ones_do_not(office):
    card = await escalated(office)
    await office.dm("The error is 809")
    assert ("809" in card.shown, "Dana" in for_staff(office)) == (True, False)


async def test_words_typed_before_the_notice_arrived_are_not_shared(quoting):
    await quoting.dm(VPN)
    await quoting.chat.click(EMMA, quoting.direct()[-1], "Talk to a person")
    await quoting.dm(ASIDE)
    assert "Dana" not in for_staff(quoting)


async def test_a_move_by_staff_shares_nothing_with_the_next_team(office):
    card, first = await escalated(office), office.direct()[-1]
    await office.share()
    await office.click(SAM, card, "Move to another team", {"team": "hr"})
    await office.click(EMMA, first, "Share this conversation with IT")
    assert "Dana" not in office.cards(HR_SUPPORT)[0].shown
    await office.share()
    assert "Dana" in office.cards(HR_SUPPORT)[0].shown


async def test_a_staff_reply_in_the_old_thread_shows_nothing_said_since_it_moved(quoting):
    quoting.chat.team.channels[HELP].members.add("U01GUEST")
    thread = await quoting.ask(VPN)
    await quoting.dm(ASIDE)
    await quoting.reply(thread, "On it.", SAM)
    assert (VPN in quoting.cards()[0].shown, "Dana" in for_staff(quoting)) == (True, False)


async def test_a_withheld_message_is_not_stranded_when_its_note_is_missed(quoting):
    thread = await quoting.ask(VPN)
    await quoting.reply(thread, "talk to a human")
    await quoting.reply(thread, LEAVE)
    assert "Ask privately instead" in quoting.direct()[-1].buttons
    await quoting.click(SAM, quoting.cards()[0], "claim")
    await quoting.click(SAM, quoting.cards()[0], "Resolve")
    assert quoting.direct()[-1].username == "Harper from HR"
    assert "medical" not in for_staff(quoting)


async def test_a_receipt_says_what_was_really_sent_and_who_can_look(office):
    await escalated(office)
    before = (await office.command(EMMA, "/desk receipt")).shown
    assert "Posted for staff in: none" in before
    assert "Who can look: the desk's admins (its state and timeline, but no words)" in before
    await office.share()
    after = (await office.command(EMMA, "/desk receipt")).shown
    assert ("the channel of IT" in after, "the staff of IT" in after) == (True, True)


async def test_a_receipt_follows_the_words_and_not_the_request(office):
    await escalated(office)
    await office.share()
    for team in "finance", "hr":
        await office.click(SAM, office.cards()[-1], "Move to another team", {"team": team})
    receipt = (await office.command(EMMA, "/desk receipt")).shown
    assert "Posted for staff in: the channel of IT (all its members)\n" in receipt
    assert "the staff of HR (its state and timeline, but no words)" in receipt


async def test_the_demos_side_panel_keeps_a_private_request_from_the_threads_readers(open_office):
    office = await open_office(platforms=["slack"])
    office.claude.respond = lambda request: says("Tell HR.", facts=["condition: zebrafinch"])
    thread = await office.ask(LEAVE)
    await office.dm("It is for my zebrafinch treatment, on medical leave")
    panels = {
        who: await demo.inspect(office.desk, HELP, thread.ts, who)
        for who in (EMMA, HANA, CHRIS, ADMIN)
    }
    assert ["zebrafinch" in str(panel) for panel in panels.values()] == [True, False, False, False]
    assert panels[CHRIS] is panels[ADMIN] is None
