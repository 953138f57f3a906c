"""What 0.1.0 stored and posted still works.

`0.1.0/` holds a backup of schema 0005 and the Slack messages that went with it. That release
wrote both, on the starter desk in quote mode with Finance in draft mode.
"""

import json
from pathlib import Path

import pytest

from bot.domain.session import Status
from bot.sandbox.surfaces import Message
from tests.harness import ADMIN, CHRIS, EMMA, HANA, HELP, HR_SUPPORT, SAM, SECURITY
from tests.planning import showing

RELEASED = Path(__file__).parent / "0.1.0"


@pytest.fixture
async def posted(open_office):
    """An empty database, in a workspace that holds the old messages."""
    office = await open_office(model=False, files={"finance/agent.yml": {"draft": True}})
    for person in EMMA, CHRIS, SAM, SECURITY:
        office.slack.dm(person)
    for line in (RELEASED / "posts.jsonl").read_text().splitlines():
        office.slack.team.post(Message(**json.loads(line)))
    return office


@pytest.fixture
async def upgraded(posted, postgres):
    await posted.restore(RELEASED / "backup.zip", postgres)
    return posted


def thread(office, words):
    return showing(office.slack.messages(HELP), words)


async def test_a_card_is_claimed_and_resolved(upgraded):
    card = upgraded.cards()[0]
    await upgraded.click(SAM, card, "Claim")
    assert "printer is jammed" in card.shown
    assert f"<@{SAM}> from IT" in upgraded.last(thread(upgraded, "printer")).shown
    await upgraded.click(SAM, card, "Resolve")
    assert "Resolved" in card.shown


async def test_an_answer_is_confirmed_and_its_thread_goes_on(upgraded):
    asked = thread(upgraded, "VPN")
    await upgraded.click(EMMA, upgraded.last(asked), "That solved it")
    assert (await upgraded.rows())[0].status is Status.CLOSED
    await upgraded.reply(asked, "And how do I reset my password?")
    assert upgraded.last(asked).username == "Ivy from IT"


async def test_a_private_request_goes_on_in_both_directions_and_stays_private(upgraded):
    (card,) = upgraded.cards(HR_SUPPORT)
    await upgraded.click(HANA, card, "Reply", {"text": "Which dates?"})
    assert "Which dates?" in upgraded.direct()[-1].shown
    await upgraded.dm("All of April")
    assert ("zebrafinch" in card.shown, "April" in upgraded.last(card).shown) == (True, True)
    assert "zebrafinch" not in (await upgraded.command(ADMIN, "/desk show 3")).shown


async def test_what_a_card_had_shown_stays_with_its_team_and_admins_lose_it(upgraded):
    card = showing(upgraded.cards(), f"<@{SAM}> needs")
    await upgraded.click(SECURITY, card, "Claim")
    shown = (await upgraded.command(ADMIN, "/desk show 5")).shown
    assert ("marzipan" in card.shown, SAM in shown, "marzipan" in shown) == (True, True, False)


async def test_a_sealed_card_opens_only_when_its_requester_picks_the_team(upgraded):
    await upgraded.click(SAM, showing(upgraded.cards(), "from *Acme Help*"), "Claim")
    assert not any("quokka" in card.shown for card in upgraded.cards())
    await upgraded.click(CHRIS, showing(upgraded.direct(CHRIS), "Which team"), "IT")
    assert "from *IT*" in showing(upgraded.cards(), "quokka").shown


async def test_a_draft_is_sent(upgraded):
    await upgraded.click(SAM, showing(upgraded.cards(), "needs a check"), "Send")
    assert "Quoted from" in upgraded.last(thread(upgraded, "expense")).shown


async def test_an_approval_and_a_form_carry_their_runs_on(upgraded):
    await upgraded.click(SECURITY, upgraded.direct(SECURITY)[0], "Approve")
    answers = {"system": "Jira", "reason": "Tickets", "sensitive": "No"}
    await upgraded.click(CHRIS, upgraded.last(thread(upgraded, "Jira")), "Fill in", answers)
    asked = [card.shown for card in upgraded.direct(ADMIN) if "Approve" in card.buttons]
    assert [("Looker" in card, "Jira" in card) for card in asked] == [(True, False), (False, True)]


async def test_an_incident_is_still_on(upgraded):
    assert "The wiki is down" in (await upgraded.command(ADMIN, "/desk incident")).shown


async def test_on_an_empty_database_an_old_card_acts_on_nobody(posted):
    old = posted.cards()[0]
    await posted.ask("I need to talk to a person")
    await posted.click(SAM, old, "Claim")
    assert "no longer applies" in posted.whispered(SAM).shown
    assert (await posted.session()).status is Status.WAITING
