import pytest

from agents.config.folder import InvalidDesk
from bot.views import wording
from tests import harness
from tests.faults.processes import desk
from tests.harness import ADMIN, CHRIS, HANA, HR_SUPPORT

LEGAL = {
    "legal/agent.yml": {"name": "Lex", "description": "Contracts, NDAs and trademarks."},
    "legal/nda.md": "# NDAs\n\nTo get an NDA contract signed, send it to the legal inbox.",
}
NDA = "How do I get an NDA contract signed?"


async def test_a_new_specialist_and_an_edited_article_go_live(quoting):
    await quoting.edit_desk(LEGAL)
    assert quoting.last(await quoting.ask(NDA)).username == "Lex"
    await quoting.edit_desk({"legal/nda.md": "# NDAs\n\nTo get an NDA contract signed, use Inkly."})
    assert "Inkly" in quoting.last(await quoting.ask(NDA)).shown


async def test_a_broken_edit_keeps_the_last_good_desk_and_tells_the_admins_once(quoting):
    await quoting.edit_desk({"it/agent.yml": {"descripton": "Typo"}})
    await quoting.edit_desk({})
    (notice,) = quoting.direct(ADMIN)
    assert "descripton" in notice.shown
    assert quoting.last(await quoting.ask("My VPN keeps dropping")).username == "Ivy from IT"


async def test_an_unreadable_file_is_named_and_the_rest_serves(quoting):
    await quoting.edit_desk({"it/scan.pdf": "not a PDF"})
    assert "scan.pdf" in quoting.direct(ADMIN)[-1].shown
    assert "Quoted from" in quoting.last(await quoting.ask("My VPN keeps dropping")).shown


async def test_a_thread_whose_specialist_was_removed_carries_on(quoting):
    await quoting.edit_desk(LEGAL)
    thread = await quoting.ask(NDA)
    for name in LEGAL:
        (quoting.folder / name).unlink()
    await quoting.edit_desk({})
    await quoting.reply(thread, "My VPN keeps dropping")
    assert quoting.last(thread).username == "Ivy from IT"


@pytest.mark.parametrize(
    ("translation", "told"),
    [
        ({"greting": "Hallo"}, "greeting"),
        ({"escalated": "An {mannschaft}"}, "{team}"),
        ({"escalated": "An {team.__class__}"}, "{team}"),
        ({"escalated": "An {"}, "{team}"),
        ({"greeting": ["Hallo"]}, "not text"),
        ({"phrases": {"persn": ["Mensch"]}}, "person"),
    ],
)
def test_a_mistake_in_a_translation_names_its_fix(tmp_path, translation, told):
    harness.write(tmp_path, {"wording/de.yml": translation})
    with pytest.raises(InvalidDesk) as raised:
        wording.load(tmp_path, "en")
    assert told in str(raised.value)


TYPO = {"finance/agent.yml": {"descripton": "Typo"}}
MANAGERS = "S01MANAGERS"


@pytest.mark.parametrize(
    "edit",
    [
        {"legal/nda.md": "# Moved\n\nGone."},
        {"legal/nda.md": f"---\naudience: {MANAGERS}\n---\n{LEGAL['legal/nda.md']}"},
        {"legal/agent.yml": {"audience": MANAGERS}},
        {"legal/agent.yml": {"audiance": MANAGERS}},
        {"legal/agent.yml": {"private": True}},
        {"legal/agent.yml": f"name: [Lex\naudience: {MANAGERS}"},
    ],
)
async def test_a_removal_or_restriction_does_not_wait_for_an_unrelated_typo(quoting, edit):
    await quoting.edit_desk(LEGAL)
    await quoting.edit_desk(TYPO)
    assert "legal inbox" in quoting.last(await quoting.ask(NDA)).shown
    await quoting.edit_desk(edit)
    assert "legal inbox" not in quoting.last(await quoting.ask(NDA)).shown
    assert "Quoted from" in quoting.last(await quoting.ask("My VPN keeps dropping")).shown


async def test_a_new_article_waits_until_the_folder_is_sound(quoting):
    sound = (quoting.folder / "finance/agent.yml").read_text()
    await quoting.edit_desk(TYPO | {"it/nda.md": LEGAL["legal/nda.md"]})
    assert "legal inbox" not in quoting.last(await quoting.ask(NDA)).shown
    await quoting.edit_desk({"finance/agent.yml": sound})
    assert "legal inbox" in quoting.last(await quoting.ask(NDA)).shown


async def renamed(office):
    await office.dm("I need medical leave for my zebrafinch treatment")
    await office.dm("I want to speak to someone in HR", CHRIS)
    (office.folder / "hr").rename(office.folder / "people")
    await office.edit_desk(
        {
            name: (office.folder / name).read_text().replace("agent: hr", "agent: people")
            for name in ("desk.yml", "runbooks/onboarding.yml")
        }
    )
    assert "people" in office.desk.registry.agents


async def test_a_renamed_private_teams_requests_fall_to_no_other_team(quoting, database_url):
    await renamed(quoting)
    await quoting.dm("and who signs it off?")
    await quoting.share()
    assert (quoting.cards(), "zebrafinch" in quoting.cards(HR_SUPPORT)[-1].shown) == ([], True)
    assert "formerly: hr" in quoting.direct(ADMIN)[-1].shown
    _, checked = await desk("check", "--desk", quoting.folder, DATABASE_URL=database_url)
    assert "`hr` has 2 unfinished" in checked


async def test_formerly_gives_a_renamed_team_its_requests_back(quoting):
    await renamed(quoting)
    await quoting.edit_desk({"people/agent.yml": {"formerly": "hr"}})
    assert f"<@{CHRIS}>" in (await quoting.command(HANA, "/desk queue")).shown
    await quoting.dm("how do I report sick leave?")
    assert quoting.direct()[-1].username == "Harper from HR"
    assert {(s.agent, s.private_to) for s in await quoting.rows()} == {("people", "people")}
    assert "hr.status" not in await quoting.stored()


async def test_a_team_that_is_not_private_cannot_take_over_a_private_one(quoting):
    await renamed(quoting)
    await quoting.edit_desk({"it/agent.yml": {"formerly": "hr"}})
    assert "private: true" in quoting.direct(ADMIN)[-1].shown
    assert {session.agent for session in await quoting.rows()} == {"hr"}
