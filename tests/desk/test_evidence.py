"""What a model is given to answer from, and how it looks again."""

import re

import pytest

from bot.store.learning import Citation
from bot.store.tables import Event, Handoff
from tests import harness
from tests.harness import ADMIN, CHRIS, EMMA, says, signals
from tests.loopback.claude import Use

VPN = "My VPN keeps dropping"
MANAGERS = "S01MANAGERS"
STIPEND = """# Home office stipend

## Who gets the stipend

Every employee gets the stipend once a year. Claim it at https://claims.example/stipend.

## Definitions

An allowance period is a calendar year, and the ceiling is $1,027.
"""
LONG = "# Plotter manual\n\n" + "".join(
    f"## Chapter {name}\n\nThe {name} lever. {'Keep its rollers dry and clean. ' * 60}\n\n"
    for name in [*"abcdefghijklmnopqrstuvwxyz", "moor"]
)


def number_of(request, words):
    return int(re.findall(r"<passage>\[(\d+)\]", request.text.partition(words)[0])[-1])


async def test_a_short_article_is_given_whole_and_marked_with_its_team(open_office):
    office = await open_office(files={"finance/stipend.md": STIPEND})
    office.claude.script(says("It is $1,027."))
    thread = await office.ask("how much is the stipend")
    given = office.claude.requests[0].latest
    assert given.startswith("<article>Home office stipend (team: finance, whole)")
    assert given.index("once a year") < given.index("$1,027")
    assert "It is $1,027." in office.last(thread).shown


async def test_a_long_article_comes_with_its_outline_and_a_section_can_be_read(open_office):
    office = await open_office(files={"it/plotter.md": LONG})
    office.claude.script(
        Use("read_article", title="plotter manual", section="Chapter moor"), says("Dry them.")
    )
    await office.ask("Where is the lever on the plotter?")
    first, second = office.claude.requests
    assert "Chapter moor" in first.latest
    assert "The moor lever" not in first.text
    assert "The moor lever" in second.results[0]["content"]
    assert second.usage.cache_read_input_tokens > 3000
    assert "read an article: " in (await office.command(ADMIN, "/desk show 1")).shown


async def test_a_wrong_route_loses_no_evidence_and_the_citation_is_its_owners(open_office):
    office = await open_office(files={"finance/stipend.md": STIPEND})
    office.claude.script(says("Use TCP."))
    thread = await office.ask(VPN)
    office.claude.respond = lambda request: says("$1,027.", [number_of(request, "$1,027")])
    await office.reply(thread, "How much is the home office stipend?")
    assert office.last(thread).username == "Ivy from IT"
    assert [c.agent for c in await office.rows(Citation)] == ["it", "finance"]


async def test_the_model_can_search_in_its_own_words(open_office):
    office = await open_office(files={"general/stipend.md": STIPEND})
    office.claude.script(Use("search_articles", query="home office stipend"))
    office.claude.respond = lambda request: says("1.027 $.", [number_of(request, "$1,027")])
    thread = await office.ask("Wie hoch ist der Zuschuss?")
    assert "$1,027" not in office.claude.requests[0].text
    assert "Home office stipend" in office.last(thread).shown


@pytest.mark.parametrize(
    "files",
    [
        {"hr/x.md": STIPEND},
        {"finance/x.md": f"---\naudience: {MANAGERS}\n---\n{STIPEND}"},
        {"finance/x.md": STIPEND, "finance/agent.yml": {"audience": MANAGERS}},
        {"finance/x.md": STIPEND, "finance/agent.yml": {"draft": True}},
    ],
    ids=["private team", "article's audience", "agent's audience", "team in draft mode"],
)
async def test_no_search_or_read_gives_another_agent_what_is_closed(open_office, files):
    office = await open_office(files=files)
    looks = [
        Use("search_articles", query="home office stipend ceiling"),
        Use("read_article", title="Home office stipend"),
        Use("read_article", title="x.md"),
    ]
    office.claude.script(says("Use TCP."), looks, says("I don't know.", ()))
    thread = await office.ask(VPN)
    await office.reply(thread, "VPN stipend?")
    assert len(office.claude.requests[-1].results) == 3
    assert "allowance period" not in office.claude.requests[-1].text
    assert "Home office stipend" not in office.claude.requests[-1].text


async def test_another_agents_audience_makes_the_session_restricted(open_office):
    files = {"finance/x.md": STIPEND, "finance/agent.yml": {"audience": MANAGERS}}
    office = await open_office(files=files)
    office.claude.respond = lambda request: says("Here.")
    await office.dm(VPN, CHRIS)
    assert not (await office.session()).restricted
    await office.dm("How much is the home office stipend?", CHRIS)
    assert "$1,027" in office.claude.requests[-1].text
    assert (await office.session()).restricted


async def test_looking_again_has_a_limit(office):
    looks = (Use("search_articles", query=f"printer {n}") for n in range(5))
    office.claude.script(*looks, says("I don't know.", ()))
    await office.ask(VPN)
    assert "No more look-ups" in office.claude.requests[-1].latest
    assert [event.kind for event in await office.rows(Event)].count("looked_up") == 4


@pytest.mark.parametrize("use", [Use("search_articles"), Use("read_article", title=7), Use("x")])
async def test_a_malformed_look_up_is_an_error_that_the_model_sees(office, use):
    office.claude.script(use, says("Use TCP."))
    thread = await office.ask(VPN)
    assert office.claude.requests[-1].results[0]["is_error"]
    assert "Use TCP." in office.last(thread).shown


async def test_evidence_stays_cached_and_its_links_stay_valid(open_office):
    office = await open_office(files={"it/stipend.md": STIPEND})
    office.claude.script(says("Yearly."), says("Use TCP."), says("https://claims.example/stipend"))
    thread = await office.ask("Who gets the home office stipend?")
    await office.reply(thread, VPN)
    await office.restart()
    await office.reply(thread, "and where was that form again?")
    first, second, third = office.claude.requests
    assert "claims.example/stipend" in office.last(thread).shown
    assert third.text.count("Every employee gets the stipend") == 1
    for earlier, later in (first, second), (second, third):
        cached = earlier.usage.cache_read_input_tokens + earlier.usage.cache_creation_input_tokens
        assert later.usage.cache_read_input_tokens >= cached


@pytest.mark.parametrize(
    "edited",
    [STIPEND.replace("1,027", "900"), "# Other\n\nGone.", f"---\naudience: U9\n---\n{STIPEND}"],
)
async def test_a_passage_that_changed_went_or_closed_leaves_the_evidence(open_office, edited):
    office = await open_office(files={"it/stipend.md": STIPEND})
    office.claude.respond = lambda request: says("Yearly.", ())
    thread = await office.ask("Who gets the home office stipend?")
    await office.edit_desk({"it/stipend.md": edited})
    await office.reply(thread, "how much is it?")
    assert ["1,027" in request.text for request in office.claude.requests] == [True, False]


async def test_a_long_conversation_does_not_outgrow_a_small_input_limit(open_office):
    office = await open_office(files={"it/agent.yml": {"input_limit": 4000}})
    office.claude.respond = lambda request: says("Try this.")
    thread = await office.ask(VPN)
    for subject in "printers", "wifi", "laptop replacement", "password reset", "email", "software":
        await office.reply(thread, f"Tell me about {subject}")
    assert office.cards() == []
    assert max(len(request.text) for request in office.claude.requests) < 4 * 4000


async def test_a_best_guess_skips_the_orchestrator(open_office):
    office = await open_office(files={"finance/stipend.md": STIPEND})
    office.claude.script(says("Yearly."))
    thread = await office.ask("allowance ceiling?")
    assert office.last(thread).username == "Finn from Finance"
    assert [handoff.why for handoff in await office.rows(Handoff)] == ["classifier"]


async def test_questions_for_two_teams_go_to_the_orchestrator_with_evidence_for_both(office):
    office.claude.script(says("Both."))
    await office.ask("How do I set up the VPN on a Mac, and what is the mileage rate?")
    (request,) = office.claude.requests
    assert "the front of" in request.system
    assert all(f"<article>{title}" in request.latest for title in ("VPN", "Mileage"))


@pytest.mark.parametrize(("zone", "day"), [("Asia/Tokyo", "10"), ("Nowhere/Land", "09")])
async def test_the_model_is_told_the_date_where_the_requester_is(open_office, zone, day):
    team = harness.workspace()
    team.people[0].tz = zone
    office = await open_office(team=team)
    office.claude.script(says("Soon."))
    await office.ask(VPN, EMMA)
    assert f"2027-03-{day}" in office.claude.requests[0].latest


async def test_general_advice_is_marked(office):
    office.claude.script(says("Restart the router.", (), advice=True))
    assert "general advice" in office.last(await office.ask(VPN)).shown


async def test_an_escalation_carries_its_reply(office):
    office.claude.script(signals("ESCALATE", reply="Use a hotspot meanwhile.") | {"cited": [1]})
    meanwhile, passed = office.answers(await office.ask(VPN))
    assert ("hotspot" in meanwhile.shown, "Sources" in meanwhile.shown) == (True, True)
    assert "passed this to IT" in passed.shown


@pytest.mark.parametrize(
    ("reply", "files"),
    [("Ring +44 20 7946 0999.", {}), ("Use a hotspot.", {"it/agent.yml": {"draft": True}})],
)
async def test_an_escalations_reply_is_not_posted_unchecked_or_unreviewed(
    open_office, reply, files
):
    office = await open_office(files=files)
    office.claude.script(signals("ESCALATE", reply=reply))
    (passed,) = office.answers(await office.ask(VPN))
    assert "passed this to IT" in passed.shown


@pytest.mark.parametrize("invented", ["$5,000", "hardware@acme.example", "+1 312 555 0777"])
async def test_an_invented_particular_is_named_and_retried_with_more_effort(office, invented):
    office.claude.script(says(f"Try {invented}."), says("Good."))
    (answer,) = office.answers(await office.ask(VPN))
    assert "Good." in answer.shown
    assert invented in office.claude.requests[1].latest
    assert [r.body["output_config"]["effort"] for r in office.claude.requests] == ["low", "medium"]


async def test_effort_is_a_setting_of_the_tier(open_office):
    office = await open_office(files={"desk.yml": {"tiers": {"medium": {"effort": "high"}}}})
    office.claude.script(says("Good."))
    await office.ask(VPN)
    assert office.claude.requests[0].body["output_config"]["effort"] == "high"
