import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.conversation import checks
from knowledge.articles import Article, Passage

PAGE = """Meals are capped at $75 a day and hotels at $1,200.50 a week. Mileage is 45p.
The budget is €2 million. Allow 30 days. Ring +44 (0)20 7946 0123 or (312) 555-0111, write to
Travel.Desk@acme.example, or open portal.acme.example or https://wiki.acme.example/trips#rates.

| City | Cap |
| --- | --- |
| Oslo | 310 |
"""


def fault(reply, **more):
    sources = checks.Sources([Passage(Article("a.md", "Travel", "1"), (), PAGE)], **more)
    failure = checks.unsupported(reply, [1], sources)
    return failure and failure.code


@pytest.mark.parametrize(
    "reply",
    [
        "It is **$75.00** a day, or 75 USD.",
        "Es sind 1.200,50 $ pro Woche.",
        "That is £0.45 a mile, from a budget of €2,000,000 (€2m).",
        "Oslo's cap is $310.",
        "3 × $75 = $225",
        "Four days at $75 come to $300, and with $1,200.50 that is $1,500.50.",
        "You get $56.25, which is 75% of $75.",
        "It costs you $0, up to seventy-five dollars.",
        "Ring 020 7946 0123, +442079460123 or +1 312.555.0111.",
        "Write to _travel.desk@acme.example_ or [them](mailto:Travel.Desk@acme.example).",
        "Open https://portal.acme.example/ or https://wiki.acme.example/trips.",
        "On 2027-03-15 10:30, install 10.15.7.2301 from 192.168.100.200 and run `echo $1`.",
    ],
)
def test_what_has_a_source_or_is_worked_out_passes(reply):
    assert fault(reply) is None


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("You get $5,000.", "sum"),
        ("You get 5k EUR.", "sum"),
        ("It is seventy-five pounds a day.", "sum"),
        ("It is £75 a day.", "sum"),
        ("The fee is $30.", "sum"),
        ("That makes $225.", "sum"),
        ("3 × $75 = $250", "sum"),
        ("2 × $40 = $80", "sum"),
        ("Ring 020 7946 0124.", "phone"),
        ("Ring 555-0199.", "phone"),
        ("Write to hardware@acme.example.", "link"),
        ("Open https://portal.acme.example/?q=secret", "link"),
    ],
)
def test_what_is_invented_fails(reply, code):
    assert fault(reply) == code


def test_the_conversation_a_tool_and_a_named_attachment_are_sources():
    assert fault("Your $640 claim", said=["I spent 640 on it"]) is None
    assert fault("You get £120.", said=["I drove 120 miles"]) == "sum"
    assert fault("You have $18.50.", results=['{"balance": 18.5}']) is None
    assert fault("receipt.png shows $42.10.", attachments=["receipt.png"]) is None
    assert fault("You may claim $42.10.", attachments=["receipt.png"]) == "sum"


@given(st.text("0123456789$€£,.+-()%k @ax\n٣", max_size=60))
def test_a_reply_that_only_repeats_its_source_passes(text):
    assert checks.unsupported(text, [], checks.Sources([], said=[text])) is None
