"""Quote mode on the starter desk, with the embedding model that a desk gets by default."""

import pytest

from agents.config.keys import DeskConfig
from tests.harness import EMMA, HR_SUPPORT
from tests.learning import MemoryCache

DOUBT = "I'm not sure that the articles answer this"
VECTORS = MemoryCache()


@pytest.fixture(params=["meaning", "keywords"])
async def office(request, open_office):
    model = DeskConfig.model_fields["embedding_model"].default
    keys = {"embedding_model": model if request.param == "meaning" else None}
    office = await open_office(model=False, files={"desk.yml": keys})
    await office.desk.expertise.learn(VECTORS)
    assert bool(office.desk.expertise.index.embedder) == (request.param == "meaning")
    return office


async def test_only_a_strong_match_is_offered_as_the_answer(office):
    mac = office.last(await office.ask("How do I set up the VPN on a Mac?")).shown
    assert ("Self Service" in mac, DOUBT in mac, "Company Portal" in mac) == (True, False, False)
    for question in "set up the VPN on Linux", "can I bring my dog to the office?":
        shown = office.last(await office.ask(question)).shown
        assert DOUBT in shown or "couldn't find" in shown


async def test_both_halves_of_a_double_question_are_answered(office):
    both = office.last(
        await office.ask("How do I set up the VPN on a Mac and what's the mileage rate")
    )
    assert "Self Service" in both.shown
    assert "Mileage" in both.shown
    half = office.last(
        await office.ask("How do I set up the VPN on a Mac? Also who painted Guernica?")
    )
    assert "I found nothing on: Also who painted Guernica?" in half.shown


async def test_that_did_not_work_gets_troubleshooting_and_never_another_platform(office):
    thread = await office.ask("How do I set up the VPN on a Mac?")
    for _ in range(3):
        await office.reply(thread, "That didn't work")
    _, first, *rest = (answer.shown for answer in office.answers(thread))
    assert "switch from UDP" in first
    assert not any("Company Portal" in shown for shown in (first, *rest))
    assert len(office.cards()) == 1


async def test_a_plain_question_needs_no_question_mark(office):
    for text in "guest wifi password", "hi all, where do visitors park", "my printer is jammed":
        assert office.answers(await office.ask(text)), text


async def test_picking_a_private_teams_staff_moves_to_a_direct_message(quoting):
    thread = await quoting.ask("Could you mend my gizmo?")
    await quoting.click(EMMA, quoting.last(thread), "HR")
    assert "HR" not in quoting.last(thread).shown
    assert "passed this to HR" in quoting.direct()[-1].shown
    assert ("gizmo" in quoting.cards(HR_SUPPORT)[0].shown, quoting.cards()) == (True, [])
