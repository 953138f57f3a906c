import json
import re
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.platforms.teams import cards
from bot.platforms.teams.names import At
from bot.views.content import (
    Aside,
    Button,
    Buttons,
    Content,
    Facts,
    Form,
    Heading,
    Line,
    Link,
    Persona,
    Prose,
    Question,
    Quote,
    Strong,
)
from tests.loopback.teams_cards import Surface, find

LIVE = ["<at>Sam</at>", "{{DATE(2027-01-01T00:00:00Z, SHORT)}}", "{{TIME(2027-01-01T00:00:00Z)}}"]
MARKS = [*LIVE, "[a](https://a.example)", "**", "_", "`", "\\", "&amp;", "<b>", "1. ", "- ", "a"]
hostile = st.lists(st.sampled_from(MARKS), min_size=1, max_size=8).map("".join)


def drawn(*parts, persona=None):
    card = cards.card(Content(parts, persona), "post", ("Shortened.",))
    return Surface(SimpleNamespace(people={}, handle=str), card)


@given(hostile)
def test_nobodys_text_becomes_a_mention_or_a_date(text):
    parts = [
        *(kind(text) for kind in (Heading, Quote, Prose)),
        Line((text, Strong(text), Link("https://a.example", text)), Button(text, "claim")),
        Aside((At("id", text), *text)),
        Facts(((text, (text,)),)),
    ]
    surface = drawn(*parts, persona=Persona(text))
    (tag,) = surface.mentions
    shown = json.dumps(surface.card["body"], ensure_ascii=False).replace(tag, "", 1)
    assert not re.search(r"</?at>|\{\{(DATE|TIME)", shown)


@given(hostile)
def test_text_beside_a_mention_shows_as_it_was_written(text):
    shown = drawn(Line((text, At("id", "Sam"), text, "."))).shown
    assert shown.replace("\u200b", "") == f"{text}<@id>{text}."


def test_namesakes_are_each_mentioned():
    assert drawn(Line((At("one", "Sam"), " ", At("two", "Sam")))).shown == "<@one> <@two>"


def test_prose_keeps_its_tables_and_code_and_fetches_nothing():
    surface = drawn(
        Prose(
            "| Plan | Days |\n|-|-|\n| **A** | 25 |\n\n```\nif a:\n  *b*\n```\n\n"
            "![map](https://a.example/m.png) [x](tel:1) <img src=x>"
        )
    )
    (table,) = find(surface.card, "Table")
    assert [len(row["cells"]) for row in table["rows"]] == [2, 2]
    assert "if a:\n\xa0\xa0*b*" in surface.shown
    assert surface.shown.endswith("<https://a.example/m.png|map> x <img src=x>")
    assert list(find(surface.card, "Image")) == []


@settings(max_examples=12)
@given(st.sampled_from(["- a\n", "|a|b|\n|-|-|\n", "😀", "*a* ", "> "]), st.integers(1, 20_000))
def test_any_card_fits_and_keeps_its_buttons(piece, count):
    text = (piece * count)[:8000]
    surface = drawn(Prose(text), Quote(piece * count), Buttons((Button("Claim", "claim"),)))
    assert cards.size(surface.card) <= cards.LARGEST
    assert surface.buttons == ["Claim"]


def test_a_long_answer_that_fits_without_its_layout_loses_no_word():
    steps = "".join(f"- step {number}\n" for number in range(700))
    assert drawn(Prose(steps)).shown == steps


def test_a_form_of_twenty_questions_keeps_them_apart_from_its_own_data():
    names = ["action", "value", "filled", *(f"q{number}" for number in range(17))]
    form = Form("Title", "Send", tuple(Question(name, name) for name in names))
    surface = Surface(None, cards.form(form, "reply", "1:" + "x" * 1998, "Needed."))
    ids, (submit,) = {field["id"] for field in surface.inputs}, surface.actions
    assert (len(ids), ids & submit["data"].keys()) == (20, set())
    assert len(submit["data"]["value"]) == 2000
