"""Slack fails while the desk is asking who someone is."""

import math

import pytest

from bot.desk.core import jobs
from bot.domain.session import Status
from bot.sandbox import Person
from bot.store.tables import Escalation, ModelCall, Spending
from tests import harness
from tests.harness import CHRIS, EMMA, HANA, SAM, says
from tests.loopback.claude import Stop
from tests.planning import showing

VPN = "Why does my VPN keep dropping?"


async def test_a_passing_fault_in_a_look_up_denies_nobody_and_is_no_crash(office):
    office.slack.faults.fail("users.info", "internal_error", math.inf)
    await office.dm(VPN)
    for _ in range(jobs.CRASHES_BEFORE_A_PERSON + 1):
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


async def test_an_urgent_alert_to_a_group_outlasts_a_failed_look_up(open_office):
    topic = {
        "name": "Fire",
        "phrases": "fire",
        "text": "Get out.",
        "contact": ["S01MANAGERS", CHRIS, SAM],
    }
    office = await open_office(model=False, files={"desk.yml": {"urgent": [topic]}})
    office.slack.team.groups["S01MANAGERS"].append(HANA)
    office.slack.faults.fail("usergroups.users.list", "internal_error", math.inf)
    thread = await office.ask("My desk is on fire")
    assert ("Get out." in office.last(thread).shown, len(office.direct(SAM))) == (True, 1)
    office.slack.faults.clear()
    await office.hurry()
    assert [len(office.direct(person)) for person in (CHRIS, HANA, SAM)] == [1, 1, 1]


async def test_a_passing_fault_does_not_fail_a_groups_approval(open_office):
    sign = {"after": "confirm", "approval": "A new chair", "approvers": ["S01MANAGERS"]}
    steps = {"confirm": {"approval": "Sure?"}, "sign": sign}
    office = await open_office(files={"runbooks/chair.yml": {"name": "Chair", "steps": steps}})
    await office.command(EMMA, "/desk run chair")
    office.desk.platforms["slack"].directory.forget()
    office.slack.faults.fail("usergroups.users.list", "internal_error", math.inf)
    await office.click(EMMA, showing(office.direct(), "Sure?"), "Approve")
    assert not office.direct(CHRIS)
    office.slack.faults.clear()
    await office.hurry()
    assert "Approve" in office.direct(CHRIS)[-1].buttons


async def test_a_commit_that_fails_still_counts_its_model_calls(office):
    office.claude.respond = lambda request: says("Switch to TCP.")
    await office.sql("ALTER TABLE posts ADD CONSTRAINT broken CHECK (false)")
    await office.ask(VPN)
    calls, (day,) = await office.rows(ModelCall), await office.rows(Spending)
    assert len(calls) == len(office.claude.requests) > 0
    assert day.usd == pytest.approx(sum(call.cost_usd for call in calls))


async def test_someone_from_another_company_is_no_employee(open_office):
    team = harness.workspace()
    team.people.append(Person("U09PARTNER", "Pat Partner", team="T09OTHER"))
    office = await open_office(model=False, team=team)
    await office.dm(VPN, "U09PARTNER")
    assert "can't share the company's articles" in office.direct("U09PARTNER")[-1].shown


async def test_text_that_postgres_cannot_store_is_answered_from_whichever_side_it_comes(
    open_office,
):
    office = await open_office(http=True)
    office.claude.script(
        Stop("end_turn", r'{"reply": "Use\u0000 TCP \ud83d", "facts": ["a: \u0000"]}')
    )
    thread = await office.ask(f"{VPN} \0 \ud83d")
    assert "Use TCP" in office.last(thread).shown
