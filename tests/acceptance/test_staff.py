"""A working day, and the weekend after it, under an injected clock. The desk is in Chicago."""

import asyncio
import datetime

import pytest

from bot.domain.session import Ending, Status
from bot.sandbox import Person
from bot.store.tables import Escalation, Event
from tests import harness
from tests.harness import ADMIN, CHRIS, EMMA, HR_SUPPORT, SAM, SUPPORT

pytestmark = pytest.mark.both_platforms

VPN = "My VPN keeps dropping"


async def escalate(office, user=EMMA):
    thread = await office.ask(VPN, user)
    await office.reply(thread, "talk to a human", user)
    return thread, office.cards()[-1]


def under(office, card):
    return [message.shown for message in office.chat.thread(card)]


async def test_twenty_simultaneous_claims_have_one_winner(open_office):
    team = harness.workspace()
    staff = [f"U02STAFF{number}" for number in range(20)]
    team.people += [Person(id, id) for id in staff]
    next(channel for channel in team.channels if channel.id == SUPPORT).members.update(staff)
    office = await open_office(model=False, team=team)
    thread, card = await escalate(office)

    await asyncio.gather(*(office.chat.click(person, card, "claim") for person in staff))
    await office.settle()

    (escalation,) = await office.rows(Escalation)
    losers = [person for person in staff if office.id(person) != escalation.claimer]
    (winner,) = [f"<@{person}>" for person in staff if person not in losers]
    assert f"Claimed by {winner}" in card.shown
    assert sum("picked this up" in answer.shown for answer in office.answers(thread)) == 1
    assert all(winner in office.whispered(person).shown for person in losers)


async def test_a_working_day(quoting):
    office = quoting
    thread, card = await escalate(office)  # Tuesday, 10:00; the claim target is four hours
    await office.wait(hours=3, minutes=59)
    assert under(office, card) == []

    await office.wait(minutes=1)
    assert ["Nobody has claimed" in text for text in under(office, card)] == [True]
    assert SAM in office.chat.thread(card)[0].notified

    await office.wait(hours=2)
    assert f"<@{ADMIN}>" in under(office, card)[-1]
    assert "well past its target" in office.direct(ADMIN)[-1].shown

    await office.reply(thread, "Sorry for the wait, looking now.", SAM)  # 16:00
    assert f"Claimed by <@{SAM}>" in card.shown
    await office.wait(hours=12)
    assert len(under(office, card)) == 2  # the night does not count as silence

    await office.wait(hours=4)  # Wednesday, 08:00
    digest = office.cards()[-1]
    assert "IT: the day ahead" in digest.shown
    assert "Claimed: 1" in digest.shown
    assert office.cards(HR_SUPPORT) == []

    await office.wait(hours=3)
    assert f"<@{SAM}>, the requester has not heard" in under(office, card)[-1]
    await office.click(SAM, card, "Resolve")
    await office.click(EMMA, office.last(thread), "rate_good")

    before = len(under(office, card))
    await office.wait(days=10)
    assert len(under(office, card)) == before
    session = await office.session()
    assert (session.ending, session.rating) == (Ending.RESOLVED, 1)


async def test_a_weekend_with_a_clock_change(quoting):
    office = quoting
    office.clock.now = datetime.datetime(2027, 3, 12, 22, tzinfo=datetime.UTC)  # Friday, 16:00
    _, card = await escalate(office)
    await office.wait(days=1)
    late, _ = await escalate(office, CHRIS)
    assert "Mon 15 Mar 13:00 UTC" in office.last(late).shown  # 08:00, now on summer time

    # One hour on Friday and three on Monday end at 11:00, which is 16:00 UTC and not 17:00.
    office.clock.now = datetime.datetime(2027, 3, 15, 15, 59, tzinfo=datetime.UTC)
    await office.wait()
    assert under(office, card) == []
    await office.wait(minutes=1)
    assert len(under(office, card)) == 1
    assert {session.status for session in await office.rows()} == {Status.WAITING}


async def test_alerts_that_fell_due_during_downtime_each_fire_once(quoting):
    await escalate(quoting)
    await quoting.stop()
    quoting.clock.advance(days=30)
    await quoting.start()
    for _ in range(3):
        await quoting.wait()
    alerts = [
        event.codes["alert"] for event in await quoting.rows(Event) if event.kind == "overdue"
    ]
    assert sorted(alerts) == [
        "claim_backup",
        "claim_reminder",
        "resolve_backup",
        "resolve_reminder",
    ]


async def test_an_urgent_target_runs_through_the_night(quoting):
    quoting.clock.advance(hours=16)
    await quoting.ask("My laptop was stolen")
    await quoting.wait(minutes=15)
    assert "Nobody has claimed" in under(quoting, quoting.cards()[0])[-1]


async def test_an_idle_thread_gets_one_check_in_then_closes_and_can_reopen(quoting):
    thread = await quoting.ask(VPN)
    await quoting.wait(hours=24)
    await quoting.wait(hours=24)
    assert ["Did that help" in answer.shown for answer in quoting.answers(thread)] == [False, True]
    await quoting.wait(hours=24)
    assert (await quoting.session()).ending is Ending.SILENT

    await quoting.reply(thread, "How do I reset my password?")
    assert (await quoting.session()).status is Status.OPEN
    assert "password" in quoting.last(thread).shown


async def test_a_finished_thread_closes_as_solved_without_a_check_in(quoting):
    thread = await quoting.ask(VPN)
    await quoting.reply(thread, "that worked, thanks")
    await quoting.wait(days=2)
    session = await quoting.session()
    assert (session.status, session.ending) == (Status.CLOSED, Ending.SOLVED)
    assert len(quoting.answers(thread)) == 2


async def test_an_offer_that_nobody_took_is_forgotten(quoting):
    await quoting.ask("Cake in the kitchen")
    await quoting.wait(days=2)
    assert "Cake" not in await quoting.stored()


async def test_an_incident_answers_matching_requests_and_keeps_them_informed(quoting):
    office = quoting
    refusal = await office.command(EMMA, "/desk incident The VPN is down")
    assert "Only staff and admins" in refusal.shown
    await office.command(SAM, "/desk incident The VPN is down")

    hit, other = await office.ask("Is the VPN down?"), await office.ask("How do I claim mileage?")
    assert "known problem: The VPN is down" in office.last(hit).shown
    assert "Quoted from" in office.last(other).shown
    await office.command(SAM, "/desk incident update A fix is rolling out")
    await office.wait(days=4)
    assert "A fix is rolling out" in office.last(hit).shown
    await office.command(SAM, "/desk incident clear")
    assert "All clear" in office.last(hit).shown
    assert not any("VPN" in answer.shown for answer in office.answers(other))
    assert await office.rows(Escalation) == []
    assert "known problem" not in office.last(await office.ask("Is the VPN down?")).shown


async def test_a_burst_of_like_questions_suggests_an_incident_once(quoting):
    people = [EMMA, CHRIS, SAM, ADMIN, harness.HANA]
    for person in people[:4]:
        await quoting.ask("My VPN keeps dropping today", person)
    await quoting.wait(minutes=1)
    assert quoting.cards() == []
    await quoting.ask("why does the VPN keep dropping?", people[4])
    await quoting.wait(minutes=1)
    await quoting.wait(minutes=1)
    (suggestion,) = quoting.cards()
    await quoting.click(SAM, suggestion, "Declare an incident", {"text": "VPN keeps dropping"})
    assert "known problem" in quoting.last(await quoting.ask(VPN)).shown
