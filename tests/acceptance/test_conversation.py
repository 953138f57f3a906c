"""One requester's whole visit to the brokerage desk, across a restart."""

import emoji
import pytest

from bot.domain.session import Ending, Status
from bot.store.tables import Handoff
from tests.harness import BROKERAGE, EMMA, SAM, says, signals

pytestmark = pytest.mark.both_platforms


def calls_to(office, name):
    return [r for r in office.claude.requests if r.system.startswith(f"You are {name}")]


async def test_a_thread_passes_from_the_orchestrator_through_specialists_to_a_person(open_office):
    office = await open_office(desk=BROKERAGE)
    claude, front = office.claude, office.desk.config.name

    def answer_or_delegate(to, reply):
        """The classifier may or may not spare the orchestrator's call."""
        claude.respond = lambda request: (
            signals("TOPIC_SHIFT", to=to) if request in calls_to(office, front) else says(reply)
        )

    claude.script(says("We are open from 8 to 6."))
    thread = await office.ask("What are your opening hours?")
    assert (office.last(thread).username, len(claude.requests)) == (front, 1)
    assert "Sources:" in office.last(thread).shown

    answer_or_delegate("balances", "It is under Accounts.")
    await office.reply(thread, "What is my cash balance?")
    assert office.last(thread).username == "Bea from Balances"
    icon = office.desk.agent("balances").config.icon
    assert office.last(thread).icon in (icon, emoji.emojize(icon, language="alias"))

    claude.respond = None
    before, before_front = len(claude.requests), len(calls_to(office, front))
    for number in range(25):
        if number == 12:
            await office.restart()
        claude.script(says(f"Balance answer {number}."))
        await office.reply(thread, f"And what about settled cash, part {number}?")
        assert office.last(thread).username == "Bea from Balances"
        assert f"Balance answer {number}." in office.last(thread).shown
        assert number == 0 or f"Balance answer {number - 1}." in claude.requests[-1].text
    assert len(claude.requests) == before + 25
    assert len(calls_to(office, front)) == before_front
    assert sum(r.usage.cache_read_input_tokens > 0 for r in claude.requests[-25:]) >= 20

    claude.script(signals("DONE", "Explained settled cash.", reply="Goodbye!"))
    await office.reply(thread, "that's all")
    assert (await office.session()).agent == "orchestrator"

    claude.script(says("Call +1 800 555 0120."))
    await office.reply(thread, "What is the hotline number?")
    assert office.last(thread).username == front
    assert "Explained settled cash." in claude.requests[-1].latest
    assert "Balance answer" not in claude.requests[-1].text

    answer_or_delegate("trades", "Look under Orders.")
    await office.reply(thread, "What is the status of my trade?")
    assert office.last(thread).username == "Theo from Trades"

    posted = len(office.answers(thread))
    claude.script(signals("TOPIC_SHIFT", "Cannot log in.", to="platform"), says("Reset it."))
    await office.reply(thread, "I can't log in to the app")
    assert len(office.answers(thread)) == posted + 1
    assert office.last(thread).username == "Pia from Platform"
    assert "I can't log in to the app" in claude.requests[-1].latest

    before = len(claude.requests)
    await office.reply(thread, "talk to a human")
    (card,) = office.cards()
    for fact in (
        f"<@{EMMA}>",
        "asked for a person",
        "can't log in",
        "Reset it.",
        "Open the thread",
    ):
        assert fact in card.shown
    await office.click(SAM, card, "claim")
    assert f"Claimed by <@{SAM}>" in card.shown
    assert f"<@{SAM}>" in office.last(thread).shown
    await office.click(SAM, card, "Resolve")
    assert "resolved" in office.last(thread).shown
    assert len(claude.requests) == before

    (session,) = await office.rows()
    assert (session.status, session.ending) == (Status.CLOSED, Ending.RESOLVED)
    assert [handoff.target for handoff in await office.rows(Handoff)] == [
        "balances",
        "orchestrator",
        "trades",
        "platform",
    ]
