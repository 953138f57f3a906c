import contextlib

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.desk.admin import commands
from bot.desk.admin.layout import Page
from bot.store.tables import Event, Pause
from tests.harness import ADMIN, CHRIS, EMMA, HANA, SAM, says, signals

VPN = "My VPN keeps dropping, how do I fix it?"
LEAVE = "How much parental leave do I get?"


@pytest.fixture
def desk(quoting):
    return typing_in(quoting)


def typing_in(office):
    async def run(text, user=ADMIN):
        return (await office.command(user, f"/desk {text}")).shown

    return run


async def events(office, kind):
    return [(e.actor, e.agent) for e in await office.rows(Event) if e.kind == kind]


async def escalate(office, text, user=EMMA):
    await office.dm(text, user)
    await office.dm("talk to a human", user)


async def test_help_lists_only_what_the_person_may_use(desk):
    def listed(shown):
        return {name for name in commands.COMMANDS if f"`/desk {name}" in shown}

    everyone = {"mine", "receipt", "run", "help"}
    assert listed(await desk("", EMMA)) == everyone
    staff = everyone | {"queue", "incident", "gaps", "articles", "recall"}
    assert listed(await desk("help", SAM)) == staff
    assert listed(await desk("help", HANA)) == staff | {"sessions", "show"}
    assert listed(await desk("help")) == set(commands.COMMANDS)


async def test_admin_commands_refuse_everyone_else(quoting, desk):
    await quoting.ask(VPN)
    for text in ("sessions", "show 1", "agents", "stats", "pause it", "reroute 1 hr", "close 1"):
        for user in (EMMA, SAM):
            assert await desk(text, user) == "Only the desk's admins can do that."
    assert await desk("queue", EMMA) == "Only staff and admins can do that."
    assert await desk("show 1", HANA) == "Only the desk's admins can do that."


async def test_a_mistake_gets_its_cause_and_a_cure(desk):
    cures = {
        "sesions": "Did you mean `sessions`?",
        "sessions status:wating": "Did you mean `waiting`?",
        "sessions stauts:open": "Did you mean `status`?",
        "sessions status": "Narrow it with",
        "sessions age:2d": "`older:2d` or `newer:2d`",
        "sessions older:soon": "not a length of time",
        "sessions requester:emma": "pick the requester",
        "show": "`/desk show 42`",
        "show vpn": "neither a session's number nor a link",
        "show 7": "There is no session 7",
        f"show {'9' * 30}": "neither a session's number",
        "pause": "`/desk pause all`",
        "pause finanse": "Did you mean `finance`?",
        "reroute 1": "`/desk reroute 42 finance`",
        "stats 0": "from 1 to",
    }
    for text, cure in cures.items():
        assert cure in await desk(text), text
    assert "Did you mean" not in await desk("sesions", EMMA)


async def test_sessions_are_filtered_however_the_filter_is_typed(quoting, desk):
    await quoting.ask(VPN)
    quoting.clock.advance(hours=5)
    await escalate(quoting, VPN, CHRIS)
    await desk("reroute 2 finance")
    emmas = ["status:open", "OPEN", "Agent:\tIT", "agent\u00a0it", "older:4h", "age > 4 hours"]
    for text in (*emmas, f"requester:<@{EMMA}>", f"<@{EMMA}>", f"requester={EMMA.lower()}"):
        shown = await desk(f"Sessions\u00a0{text}")
        assert (EMMA in shown, CHRIS in shown) == (True, False), text
    for text in ("status:waiting", "finance", "newer:30m", "unfinished, age:<1h"):
        shown = await desk(f"sessions {text}")
        assert (EMMA in shown, CHRIS in shown) == (False, True), text
    assert "No session matches" in await desk("sessions closed")


async def test_an_offer_is_not_a_request(quoting, desk):
    await quoting.ask(VPN)
    await quoting.sql("UPDATE sessions SET status = 'offered'")
    assert "No session matches" in await desk("sessions")
    assert "There is no session 1" in await desk("show 1")
    assert "no open requests" in await desk("mine", EMMA)
    assert "*Requests*\n0" in await desk("stats")


async def test_paging_keeps_the_filter_and_checks_who_is_asking(quoting):
    for _ in range(11):
        await quoting.ask(VPN)
    await quoting.ask(VPN, CHRIS)
    reply = await quoting.command(ADMIN, f"/desk sessions <@{EMMA}>")
    assert "1–10 of 11" in reply.shown
    await quoting.click(ADMIN, reply, "Next")
    assert "11–11 of 11" in reply.shown
    assert reply.buttons == ["Show", "Previous"]
    await quoting.edit_desk({"desk.yml": {"admins": [SAM]}})
    await quoting.click(ADMIN, reply, "Show")
    assert reply.shown == "Only the desk's admins can do that."


@given(st.integers(0, 500), st.integers(1, 99))
def test_every_row_is_on_exactly_one_page(total, asked):
    pages = {Page.nearest(number, total) for number in (asked, *range(1, 52))}
    assert sorted(row for page in pages for row in range(page.start, page.end)) == [*range(total)]


async def test_show_tells_a_session_in_the_order_that_it_happened(office):
    office.claude.script(
        says("Reinstall it.", cited=[99]),
        says("Switch to TCP.", facts=["goal: fix the VPN"]),
        signals("TOPIC_SHIFT", to="finance"),
        says("Use the expenses app."),
    )
    thread = await office.ask(VPN)
    office.clock.advance(minutes=2)
    await office.reply(thread, "Can I expense a new router?")
    office.clock.advance(minutes=2)
    await office.reply(thread, "talk to a human")
    await office.click(SAM, office.cards()[0], "claim")
    shown = await typing_in(office)(f"show {office.slack.permalink(office.last(thread))}")
    assert shown == await typing_in(office)("show #1")
    assert f"`it.intent` v1: {VPN}" in shown
    assert "goal" in shown
    assert "Model calls: 4" in shown
    rest = shown.partition("*Timeline*")[2]
    for step in (
        f"Opened · by <@{EMMA}>",
        "the classifier was confident",
        "(medium)",
        "it cited a passage that was not supplied",
        "answered",
        "signalled TOPIC_SHIFT",
        "the topic shifted",
        "called claude",
        "The requester asked for a person",
        f"<@{SAM}> has it",
    ):
        assert step in rest, step
        rest = rest.partition(step)[2]


async def test_an_event_of_an_unknown_kind_is_shown_from_its_codes(quoting, desk):
    await quoting.ask(VPN)
    await quoting.sql(
        "INSERT INTO events (session_id, at, kind, actor, agent, codes) SELECT 1, :at, "
        """'gadget_spun', :who, 'it', '{"gadget": "reset", "outcome": "ok"}' """
        "FROM generate_series(1, 40)",
        at=quoting.clock(),
        who=SAM,
    )
    shown = await desk("show 1 page:2")
    assert f"Gadget spun · Ivy from IT · gadget: reset · outcome: ok · by <@{SAM}>" in shown
    assert "31–" in shown


async def test_a_private_session_is_read_only_by_its_own_staff(quoting, desk):
    thread = await quoting.ask(LEAVE)
    await quoting.dm("talk to a human")
    await quoting.share()
    link, nowhere = (
        quoting.slack.permalink(thread),
        quoting.slack.permalink(quoting.cards("C01HRSUPPORT")[0]),
    )
    for text in ("sessions", "sessions waiting newer:1h", "show 1", "queue"):
        shown = await desk(text)
        assert "A private request · Waiting" in shown
        assert not any(word in shown for word in (EMMA, "HR", "leave", "Normal")), text
        assert EMMA in await desk(text, HANA)
    for text in (f"sessions <@{EMMA}>", "sessions hr"):
        assert await desk(text) == await desk("sessions finance")
        assert EMMA in await desk(text, HANA)
    for name in ("show", "close"):
        assert await desk(f"{name} {link}") == await desk(f"{name} {nowhere}")
    assert "parental leave" in await desk(f"show {link}", HANA)
    assert "Nothing is waiting" in await desk("queue", SAM)
    assert "Its load is private" in await desk("agents")
    assert "Only the staff" in await desk("reroute 1 it")


async def test_a_private_specialists_dropped_draft_leaves_no_trace_in_show(office):
    await office.slack.say(EMMA, office.slack.dm(EMMA), LEAVE)
    async with office.drafting(says("Twenty weeks.")):
        await office.slack.command(ADMIN, "/desk close 1")
    assert await events(office, "draft_dropped") == [(None, "hr")]
    assert office.desk.agent("hr").config.name not in await typing_in(office)("show 1")


async def test_a_request_names_nobody_until_it_has_been_screened(quoting):
    await quoting.slack.say(EMMA, quoting.slack.dm(EMMA), LEAVE)
    for text in ("sessions", "show 1", f"sessions <@{EMMA}>"):
        shown = (await quoting.slack.command(ADMIN, f"/desk {text}")).shown
        assert EMMA not in shown
        assert "not yet routed" in shown or "No session matches" in shown


async def test_private_staff_list_no_other_sessions(quoting, desk):
    await quoting.ask(VPN)
    assert "No session matches" in await desk("sessions", HANA)


async def test_nobody_reads_a_session_of_several_private_teams(quoting, desk):
    await quoting.dm(LEAVE)
    await quoting.sql("UPDATE sessions SET private_to = '/'")
    await quoting.edit_desk({"desk.yml": {"admins": [HANA]}})
    for text in ("sessions", "sessions hr", "show 1"):
        assert EMMA not in await desk(text, HANA)


async def test_another_teams_escalation_does_not_expose_a_private_session(quoting, desk):
    await escalate(quoting, VPN)
    await quoting.sql("UPDATE sessions SET private_to = 'hr'")
    assert EMMA not in await desk("queue")
    as_on_its_card = await desk("queue", SAM)
    assert EMMA in as_on_its_card
    assert "private" not in as_on_its_card


@pytest.mark.parametrize("change", ["restricted = true", "openly = false"])
async def test_a_restricted_or_direct_session_shows_no_text(quoting, desk, change):
    await quoting.ask(VPN)
    assert "keeps dropping" in await desk("show 1")
    await quoting.sql(f"UPDATE sessions SET {change}")
    shown = await desk("show 1")
    assert "keeps dropping" not in shown
    assert "it.status" in shown


async def test_an_admin_closes_a_private_session_without_learning_anything(quoting, desk):
    await escalate(quoting, LEAVE)
    assert await desk("close 1") == "Session 1 is closed, and its requester has been told."
    assert f"<@{ADMIN}> closed this request" in quoting.direct()[-1].shown
    assert "Nothing is waiting" in await desk("queue", HANA)
    assert await events(quoting, "closed") == [(ADMIN, "hr")]
    assert await desk("close 1") == "That request is already closed."


async def test_the_queue_puts_the_most_pressing_first_and_can_be_claimed(quoting):
    await escalate(quoting, VPN)
    await quoting.dm("Someone has stolen my laptop", CHRIS)
    quoting.clock.advance(minutes=20)
    reply = await quoting.command(SAM, "/desk queue")
    assert "Unclaimed: 2 · Claimed: 0 · Past target: 1" in reply.shown
    assert reply.shown.index(CHRIS) < reply.shown.index(EMMA)
    await quoting.click(SAM, reply, "Claim")
    assert reply.shown.index(EMMA) < reply.shown.index(f"Claimed by <@{SAM}>")


async def test_a_paused_specialists_requests_go_to_staff_until_it_resumes(quoting, desk):
    assert "Paused: Ivy from IT" in await desk("pause Ivy from IT")
    assert "Already paused" in await desk("pause it")
    await quoting.ask(VPN)
    assert "The agent is paused" in quoting.cards()[0].shown
    assert f"Paused by <@{ADMIN}>" in await desk("agents")
    await desk("resume IT")
    assert "Quoted from" in quoting.last(await quoting.ask(VPN)).shown
    assert await events(quoting, "paused") == await events(quoting, "resumed") == [(ADMIN, "it")]
    await desk("pause ALL")
    assert {row.agent for row in await quoting.rows(Pause)} == set(quoting.desk.registry.agents)
    await desk("resume all")
    assert not await quoting.rows(Pause)


async def test_agents_shows_articles_load_and_skipped_files(quoting, desk):
    await quoting.edit_desk({"it/empty.md": ""})
    await quoting.ask(VPN)
    shown = await desk("agents")
    articles = quoting.desk.expertise.articles("it")
    assert f"Articles: {articles} · Tier: medium · Active in the last day: 1," in shown
    assert "• it/empty.md: it has no text" in shown
    assert "keywords only" in shown


async def test_a_reroute_has_the_other_team_answer_and_is_recorded(quoting, desk):
    thread = await quoting.ask(VPN)
    assert "already belongs" in await desk("reroute 1 it")
    await desk("reroute 1 to Finance")
    assert quoting.last(thread).username == quoting.desk.agent("finance").config.name
    assert await events(quoting, "rerouted") == [(ADMIN, "finance")]


async def test_a_reroute_respects_a_specialists_audience(quoting, desk):
    await quoting.edit_desk({"finance/agent.yml": {"audience": ["S01MANAGERS"]}})
    await quoting.ask(VPN)
    assert "the requester is not in" in await desk("reroute 1 finance")


async def test_mine_lists_ones_own_open_requests(quoting, desk):
    await quoting.ask(VPN)
    await quoting.dm(LEAVE)
    await quoting.ask("How do I submit an expense report?", CHRIS)
    shown = await desk("mine", EMMA)
    assert f"{VPN}\nWith Ivy from IT" in shown
    assert "A private request" in shown
    assert not any(word in shown for word in ("leave", "expense"))
    await desk("close 1")
    assert VPN not in await desk("mine", EMMA)


@contextlib.asynccontextmanager
async def database_down(office, postgres):
    name = (await office.sql("SELECT current_database()"))[0][0]
    async with await psycopg.AsyncConnection.connect(postgres[0], autocommit=True) as server:
        await server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        await office.app.engine.dispose()
        yield
        await server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


async def test_while_the_database_is_down_people_are_told_to_try_again(quoting, postgres):
    slack, again = quoting.slack, "That did not go through. Please try again."
    await escalate(quoting, VPN)
    queue = await quoting.command(SAM, "/desk queue")
    await slack.click(SAM, quoting.cards()[0], "priority")
    async with database_down(quoting, postgres):
        assert await slack.submit(SAM, {"priority": "high"}) == {"priority": again}
        assert (await slack.command(ADMIN, "/desk sessions")).shown == again
        for message in (quoting.cards()[0], queue):
            await slack.click(SAM, message, "Claim")
            assert quoting.whispered(SAM).shown == again
        await slack.open_home(SAM)
        assert slack.home(SAM).shown == again
    await quoting.click(SAM, queue, "Claim")
    assert f"Claimed by <@{SAM}>" in queue.shown
