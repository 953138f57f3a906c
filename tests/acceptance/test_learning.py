"""The loop: unanswered, escalated, resolved, saved, answered, corrected and recalled. No model."""

import pytest

from bot import app
from bot.store.tables import Escalation
from tests.harness import ADMIN, CHRIS, EMMA, HELP, SAM

pytestmark = pytest.mark.both_platforms

PLOTTER = "Where is the cyan plotter cartridge for my laptop kept?"
ANSWER = "Plotter cartridges are kept in cupboard B."


def typed(office, user):
    """What the open form holds."""
    inputs = office.chat.modal(user).inputs
    if office.teams:
        return {field["id"].removeprefix("answer:"): field.get("value") for field in inputs}
    return {name: block["element"].get("initial_value") for name, block in inputs.items()}


async def resolved(office, thread):
    card = office.cards()[-1]
    await office.reply(thread, f"Hi Emma, {ANSWER} Or ring Sam on +44 20 7946 0958.", SAM)
    await office.click(SAM, card, "Resolve")
    return card


async def save(office):
    card = await resolved(office, await office.ask(f"{PLOTTER} Talk to a human"))
    await office.click(SAM, card, "Save as article", {"title": PLOTTER, "text": ANSWER})
    return card


async def test_a_fix_becomes_an_article_and_its_correction_reaches_those_it_misled(quoting):
    office = quoting
    first = await office.ask(PLOTTER)
    assert "couldn't find an answer" in office.last(first).shown
    await office.click(EMMA, office.last(first), "Talk to a person")
    gaps = (await office.command(SAM, "/desk gaps")).shown
    assert PLOTTER in gaps
    assert "No answer: 1 · Escalated: 1" in gaps

    card = await resolved(office, first)
    assert card.buttons == ["Save as article"]
    await office.click(SAM, office.whispered(SAM), "Save as article")
    draft = {"title": PLOTTER, "text": f"{ANSWER} Or ring [name] on [phone]."}
    assert typed(office, SAM) == draft
    await office.chat.submit(SAM, {"text": ANSWER})
    await office.settle()

    second = await office.ask("I need a cyan plotter cartridge. Where are they kept?", CHRIS)
    assert ANSWER in office.last(second).shown
    assert len(await office.rows(Escalation)) == 1
    assert "now finds the article" in (await office.command(SAM, "/desk gaps")).shown

    listing = await office.command(SAM, "/desk articles")
    await office.click(SAM, listing, "Edit", {"text": "Plotter cartridges are kept at reception."})
    assert "Threads answered from an old version: 1" in office.cards()[-1].shown
    third = await office.ask(PLOTTER, ADMIN)
    assert "at reception" in office.last(third).shown

    await office.click(SAM, await office.command(SAM, "/desk recall"), "See who, and correct")
    assert f"<@{CHRIS}>" in office.chat.modal(SAM).shown
    await office.chat.submit(SAM, {"text": "They have moved to reception."})
    await office.settle()
    told = ["have moved" in office.last(thread).shown for thread in (first, second, third)]
    assert told == [False, True, False]
    assert "Nobody is waiting" in (await office.command(SAM, "/desk recall")).shown


async def test_another_replicas_very_next_turn_has_a_saved_article(quoting):
    async with app.opened(quoting.settings, quoting.folder, quoting.clock) as other:
        other.desk.platforms.update(quoting.desk.platforms)
        await save(quoting)
        thread = await quoting.chat.say(CHRIS, HELP, PLOTTER)
        await other.desk.queue.drain()
    assert ANSWER in quoting.last(thread).shown
