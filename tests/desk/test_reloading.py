import pytest

from agents.config.folder import InvalidDesk
from bot.views import wording
from tests import harness
from tests.harness import ADMIN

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
