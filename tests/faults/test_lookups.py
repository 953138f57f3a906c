"""Slack fails while the desk is asking who someone is."""

import math

from bot.desk.conversation import turns
from bot.store.tables import Escalation, Status
from tests.harness import CHRIS, SAM, says

VPN = "Why does my VPN keep dropping?"


async def test_a_passing_fault_in_a_look_up_denies_nobody_and_is_no_crash(office):
    office.slack.faults.fail("users.info", "internal_error", math.inf)
    await office.dm(VPN)
    for _ in range(turns.CRASHES_BEFORE_A_PERSON + 1):
        await office.hurry()
    assert (office.direct(), await office.rows(Escalation)) == ([], [])
    office.slack.faults.clear()
    office.claude.script(says("Switch to TCP."))
    await office.hurry()
    assert "Switch to TCP." in office.direct()[0].shown


async def test_a_look_up_that_keeps_failing_denies_and_a_person_can_still_be_had(office):
    office.slack.faults.fail("users.info", "internal_error", math.inf)
    await office.dm("talk to a human", CHRIS)
    assert len(office.cards()) == 1
    await office.dm(VPN)
    office.clock.advance(minutes=2)
    await office.hurry()
    assert (len(office.direct()), office.claude.requests) == (1, [])


async def test_a_claim_survives_a_failed_look_up_of_the_staff(open_office):
    office = await open_office(model=False, http=True)
    thread = await office.ask(VPN)
    office.slack.faults.fail("conversations.members", "internal_error", times=2)
    await office.reply(thread, "On it", SAM)
    assert (await office.session()).status is Status.CLAIMED


async def test_staff_are_told_to_try_again_and_not_that_they_are_not_staff(quoting):
    await quoting.ask("I need to talk to a person")
    quoting.slack.faults.fail("conversations.members", "internal_error")
    await quoting.click(SAM, quoting.cards()[0], "claim")
    assert quoting.whispered(SAM).shown == quoting.desk.words.plain("try_again")
    await quoting.click(SAM, quoting.cards()[0], "claim")
    assert (await quoting.session()).status is Status.CLAIMED
