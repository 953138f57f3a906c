"""Gaps, saved articles, corrections and recall, rule by rule."""

import asyncio
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.desk.admin.reports import formats, periods, sections
from bot.desk.core.desk import Refused
from bot.desk.curation import recall
from bot.desk.privacy import erasure
from bot.domain import scrubbing
from bot.domain.commands import Actor, Command
from bot.store.learning import Citation, Correction, SavedArticle
from bot.store.tables import ModelCall
from tests import harness
from tests.acceptance.test_learning import ANSWER, PLOTTER, resolved, save, typed
from tests.faults.processes import desk
from tests.harness import ADMIN, CHRIS, EMMA, HANA, HR_SUPPORT, SAM, SECURITY

VPN = "My VPN keeps dropping"
NEW_VPN = {"it/vpn.md": "# VPN\n\nIf the VPN keeps dropping, switch to the Frankfurt gateway."}
GRIEVANCE = "Does my parental leave cover zither lessons?"


async def report(office):
    live = office.desk
    period = periods.last(live.config, 7, office.clock())
    async with live.connect() as db:
        return formats.as_html(await sections.gather(db, period, live.registry, live.words))


async def test_gaps_are_grouped_and_ranked_by_people_not_by_askings(quoting):
    for _ in range(3):
        await quoting.ask("Are ferrets and iguanas welcome?")
    await quoting.ask(PLOTTER)
    await quoting.ask("Which plotter cartridge is the cyan one for my laptop?", CHRIS)
    shown = (await quoting.command(ADMIN, "/desk gaps")).shown
    assert shown.count("lotter") == shown.count("ferret") == 1
    assert shown.index("lotter") < shown.index("ferret")


async def test_a_report_counts_gaps_and_quotes_no_question(quoting):
    await quoting.ask("Is Priya's ferret welcome?")
    page = await report(quoting)
    assert ("Gaps in the articles" in page, "ferret" in page) == (True, False)


async def test_a_bad_rating_is_a_gap_until_it_is_changed(quoting):
    thread = await quoting.ask(VPN)
    await quoting.click(EMMA, quoting.last(thread), "solved")
    await quoting.click(EMMA, quoting.last(thread), "rate_bad")
    assert "Rated badly: 1" in (await quoting.command(SAM, "/desk gaps")).shown
    await quoting.click(EMMA, quoting.last(thread), "rate_good")
    assert "VPN" not in (await quoting.command(SAM, "/desk gaps")).shown


async def test_a_private_gap_is_for_its_own_staff_and_an_unrouted_one_for_nobody(quoting):
    await quoting.ask(GRIEVANCE)
    await quoting.dm("talk to a human")
    await quoting.dm("Are ferrets and iguanas welcome?", CHRIS)
    await quoting.dm("talk to a human", CHRIS)
    own = (await quoting.command(HANA, "/desk gaps")).shown
    others = [(await quoting.command(who, "/desk gaps")).shown for who in (SAM, ADMIN)]
    assert "zither" in own
    for shown in (*others, await report(quoting)):
        assert "zither" not in shown
        assert "ferret" not in shown
    assert "Only the staff" in (await quoting.command(ADMIN, "/desk gaps hr")).shown


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("ask emma or Ms Okafor-Li", "ask [name] or Ms [name]"),
        ("ping @U02ABCDEF or @jo.bloggs.", "ping [name] or [name]."),
        ("mail jo+x@home.example or it-help@acme.example", "mail [email] or it-help@acme.example"),
        ("ring +44 20 7946 0958 or (312) 555-0142.", "ring [phone] or [phone]."),
        ("by 2027-03-09, use 10.20.30.40 and error 809", None),
        ("a dilemma at https://wiki.example/pages/123456789", None),
    ],
)
def test_scrubbing_takes_what_is_personal_and_leaves_the_answer(text, left):
    assert scrubbing.scrub(text, ["Emma Okafor-Li"]) == (left or text)


@given(st.text(), st.text(), st.sampled_from(["Zoë", "ZOË", "Zoë Quill", "Quill"]))
def test_a_known_name_never_survives_scrubbing(before, after, name):
    assert f" {name} " not in scrubbing.scrub(f"{before} {name} {after}", ["Zoë Quill"])


@pytest.mark.both_platforms
async def test_a_model_drafts_from_scrubbed_text_and_its_draft_is_scrubbed_too(office):
    heard = []

    async def write(request):
        heard.append(str(request))
        return {"title": "Plotter cartridges", "text": "Emma found them in cupboard B."}

    card = await resolved(office, await office.ask(f"{PLOTTER} Talk to a human"))
    office.claude.respond = write
    await office.click(SAM, card, "Save as article")
    await office.click(SAM, office.whispered(SAM), "Edit and approve")
    assert typed(office, SAM)["text"] == "[name] found them in cupboard B."
    assert "cupboard" in heard[0]
    assert "Emma" not in heard[0]
    assert len(await office.rows(ModelCall)) == 1


@pytest.mark.both_platforms
async def test_a_draft_that_cannot_serve_comes_back_with_the_cause(quoting):
    card = await resolved(quoting, await quoting.ask(f"{PLOTTER} Talk to a human"))
    await quoting.click(SAM, card, "Save as article", {"text": "audience: [S01MANAGERS]\nHello"})
    assert "Not saved" in quoting.chat.modal(SAM).shown
    await quoting.chat.submit(SAM, {"text": "The password is: hunter2Xy!9"})
    assert "password or key" in quoting.chat.modal(SAM).shown
    assert await quoting.rows(SavedArticle) == []


async def test_a_private_question_is_not_copied_into_the_draft_and_admins_see_no_article(quoting):
    await quoting.dm(GRIEVANCE)
    await quoting.dm("talk to a human")
    (card,) = quoting.cards(HR_SUPPORT)
    await quoting.click(HANA, card, "claim")
    await quoting.click(HANA, card, "Reply", {"text": "Use the ombuds form."})
    await quoting.click(HANA, card, "Resolve")
    await quoting.click(HANA, card, "Save as article")
    assert typed(quoting, HANA) == {"title": None, "text": "Use the ombuds form."}
    await quoting.chat.submit(HANA, {"title": "How do I reach the ombuds?"})
    assert "ombuds" in (await quoting.command(HANA, "/desk articles")).shown
    assert "ombuds" not in (await quoting.command(ADMIN, "/desk articles")).shown


@pytest.mark.both_platforms
async def test_an_article_is_saved_once_outlives_its_session_and_can_be_removed(quoting):
    card = await save(quoting)
    await quoting.click(SECURITY, card, "Save as article")
    assert "already saved" in quoting.chat.modal(SECURITY).shown
    await erasure.erase(quoting.desk, EMMA, ADMIN)
    await erasure.erase(quoting.desk, SAM, ADMIN)
    await quoting.restart()
    assert ANSWER in quoting.last(await quoting.ask(PLOTTER, CHRIS)).shown
    assert SAM not in str(await quoting.sql("SELECT * FROM saved_articles"))
    await quoting.click(ADMIN, await quoting.command(ADMIN, "/desk articles"), "Remove", {})
    assert ANSWER not in quoting.last(await quoting.ask(PLOTTER, CHRIS)).shown
    assert "has been removed" in quoting.cards()[-1].shown


async def test_an_exported_article_serves_once_and_then_lives_in_the_folder(quoting, database_url):
    await save(quoting)
    await quoting.ask(PLOTTER, CHRIS)
    count, cards = quoting.desk.expertise.articles("it"), len(quoting.cards())
    status, said = await desk("articles", "--desk", str(quoting.folder), DATABASE_URL=database_url)
    (file,) = (quoting.folder / "it" / "saved").iterdir()
    assert (status, said) == (0, f"Wrote {file}\n")
    await quoting.edit_desk({})
    assert quoting.desk.expertise.articles("it") == count
    assert len(quoting.cards()) == cards  # the same version, so there is nothing to recall
    file.unlink()
    await quoting.edit_desk({})
    assert quoting.desk.expertise.articles("it") == count - 1


async def test_a_reroute_by_staff_teaches_the_router_until_the_words_are_erased(quoting):
    async def routed():
        await quoting.edit_desk({})
        return (await quoting.desk.expertise.route("plotter cartridge, cyan")).agent

    thread = await quoting.ask(PLOTTER)
    await quoting.click(EMMA, quoting.last(thread), "wrong_team", {"team": "orchestrator"})
    assert await quoting.rows(Correction) == []
    assert await routed() != "finance"
    await quoting.command(ADMIN, f"/desk reroute {(await quoting.session()).id} finance")
    assert await routed() == "finance"
    await erasure.erase(quoting.desk, EMMA, ADMIN)
    assert await routed() != "finance"


async def test_a_move_out_of_a_private_team_is_a_case_but_no_example(quoting):
    await quoting.dm(GRIEVANCE)
    await quoting.dm("talk to a human")
    await quoting.click(HANA, quoting.cards(HR_SUPPORT)[0], "move", {"team": "it"})
    assert [(c.agent, c.teaches) for c in await quoting.rows(Correction)] == [("it", False)]


async def test_eval_shows_what_an_edit_changes_and_no_private_words(quoting, database_url):
    for ask in (quoting.ask, quoting.dm):
        await ask(PLOTTER + (" (zither)" if ask == quoting.dm else ""))
        await quoting.command(ADMIN, f"/desk reroute {(await quoting.session()).id} finance")
    edited = shutil.copytree(quoting.folder, quoting.folder.with_name("edited"))
    harness.write(edited, {"finance/agent.yml": {"examples": [PLOTTER, "cyan plotter cartridge"]}})
    status, said = await desk(
        *("eval", "cases", "--json", "--desk", str(quoting.folder), "--live", str(edited)),
        DATABASE_URL=database_url,
    )
    found = json.loads(said[said.index("{") :])
    assert (status, found["right_live"], found["right_edited"]) == (1, 2, 0)
    changes = [(change["effect"], change["text"]) for change in found["changes"]]
    assert changes == [("broken", PLOTTER), ("broken", None)]


async def test_a_change_on_disk_is_told_once_and_two_presses_send_one_correction(quoting):
    threads = [await quoting.ask(VPN, who) for who in (EMMA, CHRIS)]
    await quoting.reply(threads[0], "How do I install the VPN client?")
    await quoting.edit_desk(NEW_VPN)
    fresh = await quoting.ask(VPN, ADMIN)
    await quoting.restart()
    await quoting.edit_desk({})
    (notice,) = quoting.cards()
    assert "old version: 2" in notice.shown
    value = next(notice.actions())["value"]
    presses = (
        recall.send(
            quoting.desk,
            Command.pressed("recall", value, Actor("slack", who), {"text": "Use Frankfurt!"}),
        )
        for who in (SAM, SECURITY, EMMA)
    )
    results = await asyncio.gather(*presses, return_exceptions=True)
    await quoting.settle()
    assert sum(isinstance(result, Refused) for result in results[:2]) == 1
    assert isinstance(results[2], Refused)
    sent = [sum("Frankfurt!" in m.shown for m in quoting.answers(t)) for t in (*threads, fresh)]
    assert sent == [1, 1, 0]


async def test_a_thread_that_turned_private_is_corrected_but_not_named(quoting):
    await quoting.dm(VPN)
    await quoting.dm(GRIEVANCE)
    await quoting.edit_desk(NEW_VPN)
    await quoting.click(SAM, quoting.cards()[-1], "recall")
    assert EMMA not in quoting.chat.modal(SAM).shown
    await quoting.chat.submit(SAM, {"text": "Use Frankfurt."})
    await quoting.settle()
    assert "Use Frankfurt." in quoting.direct()[-1].shown


async def test_staff_can_let_earlier_answers_stand(quoting):
    thread = await quoting.ask(VPN)
    await quoting.edit_desk(NEW_VPN)
    await quoting.click(SAM, quoting.cards()[-1], "let_stand")
    assert await quoting.rows(Citation) == []
    assert len(quoting.answers(thread)) == 1
