import pytest

from bot.store.tables import Escalation, Event, Handoff, Message, ModelCall, Stage
from tests import harness
from tests.harness import EMMA, SAM, says, signals
from tests.loopback.claude import CutOff, Error, Hang, Stop

VPN = "My VPN keeps dropping"
EXPENSES = "How do I submit an expense claim?"


async def reason(office):
    (escalation,) = await office.rows(Escalation)
    return escalation.reason


async def test_a_confident_route_costs_one_call_and_names_its_source(office):
    office.claude.script(says("Switch protocol."))
    answer = office.last(await office.ask(VPN))
    assert (answer.username, answer.icon) == ("Ivy from IT", ":computer:")
    assert "acme.example" in answer.shown
    assert answer.buttons[:2] == ["That solved it", "Talk to a person"]
    (request,) = office.claude.requests
    for fact in ("Emma Employee", "Europe/London", "Designer"):
        assert fact in request.latest
    (call,) = await office.rows(ModelCall)
    assert call.cost_usd > 0


async def test_the_orchestrator_delegates_with_a_packet(office):
    office.claude.script(signals("TOPIC_SHIFT", "Needs a gizmo.", to="it"), says("Here.", cited=()))
    thread = await office.ask("Could you mend my gizmo?")
    assert [answer.username for answer in office.answers(thread)] == ["Ivy from IT"]
    assert "Needs a gizmo." in office.claude.requests[-1].latest
    (handoff,) = await office.rows(Handoff)
    assert (handoff.source, handoff.target, handoff.why) == ("orchestrator", "it", "delegated")


async def test_a_peer_gets_the_facts_and_the_first_specialist_remembers(office):
    office.claude.script(says("Try the TCP setting.", facts=["device: MacBook 14"]))
    thread = await office.ask(VPN)
    office.claude.script(signals("TOPIC_SHIFT", to="finance"), says("Use the portal."))
    await office.reply(thread, EXPENSES)
    assert "MacBook 14" in office.claude.requests[-1].latest
    assert "TCP setting" not in office.claude.requests[-1].text
    assert "Finn from Finance has taken over from Ivy from IT" in office.last(thread).shown

    office.claude.script(signals("TOPIC_SHIFT", to="it"), says("Then reinstall."))
    await office.reply(thread, "Back to the VPN")
    assert "TCP setting" in office.claude.requests[-1].text
    assert "Use the portal" not in office.claude.requests[-1].text


async def test_a_cycle_goes_to_the_orchestrator_which_may_approve_it(office):
    office.claude.script(
        signals("TOPIC_SHIFT", to="finance"),
        signals("TOPIC_SHIFT", to="it"),
        signals("TOPIC_SHIFT", to="it"),
        says("Mine after all."),
    )
    thread = await office.ask(VPN)
    assert [h.why for h in await office.rows(Handoff)][1:] == ["topic_shift", "cycle", "delegated"]
    assert len(office.answers(thread)) == 1


async def test_endless_passing_ends_with_a_person(office):
    office.claude.respond = lambda request: signals(
        "TOPIC_SHIFT", to="finance" if request.system.startswith("You are Ivy") else "it"
    )
    await office.ask(VPN)
    assert await reason(office) == "no_owner"
    assert len(office.claude.requests) == office.desk.config.limits.hops + 1


@pytest.mark.parametrize(("signal", "why"), [("ESCALATE", "signalled"), ("FAILED", "failed")])
async def test_escalate_and_failed_reach_a_person_with_the_summary(office, signal, why):
    office.claude.script(signals(signal, "Tunnel drops hourly.", blocked=True))
    thread = await office.ask(VPN)
    assert await reason(office) == why
    assert "Tunnel drops hourly." in office.cards()[0].shown
    assert "High" in office.cards()[0].shown
    assert "passed this to IT" in office.last(thread).shown


async def test_saying_that_it_will_transfer_transfers_nothing(office):
    office.claude.script(says("I'll transfer you to Finance."))
    await office.ask(VPN)
    assert ((await office.session()).agent, office.cards()) == ("it", [])


@pytest.mark.parametrize(
    "bad",
    [
        says("BAD", cited=[99]),
        says("BAD: see https://elsewhere.example/x"),
        says("BAD: see [the guide](//elsewhere.example/x)"),
        signals("DONE", summary="", reply="BAD"),
        says(" "),
    ],
)
async def test_a_reply_that_fails_a_check_is_not_posted(office, bad):
    office.claude.script(bad, says("Good."))
    (answer,) = office.answers(await office.ask(VPN))
    assert "Good." in answer.shown
    assert "was not sent" in office.claude.requests[-1].latest
    assert "check_failed" in [event.kind for event in await office.rows(Event)]


async def test_two_failed_checks_go_up_a_tier_and_a_third_to_a_person(office):
    office.claude.respond = lambda request: says("BAD", cited=[99])
    thread = await office.ask(VPN)
    tiers = office.desk.config.tiers
    assert [r.model for r in office.claude.requests] == [
        *[tiers.medium.model] * 2,
        tiers.large.model,
    ]
    assert await reason(office) == "checks"
    assert "BAD" not in office.last(thread).shown


async def test_an_answer_with_no_source_says_so_but_a_question_does_not(office):
    office.claude.script(says("Which laptop?", cited=(), asking=True), says("No idea.", cited=()))
    thread = await office.ask(VPN)
    await office.reply(thread, "A Commodore")
    marked = ["does not come from" in answer.shown for answer in office.answers(thread)]
    assert marked == [False, True]


async def test_that_did_not_work_never_gets_the_same_answer(office):
    same = says("Restart the client and sign in again.")
    office.claude.script(same, same, says("Switch to TCP."))
    thread = await office.ask(VPN)
    await office.reply(thread, "That didn't work")
    assert "Switch to TCP." in office.last(thread).shown


async def test_in_quote_mode_that_did_not_work_gets_other_steps_and_then_a_person(quoting):
    thread = await quoting.ask(VPN)
    for _ in range(4):
        await quoting.reply(thread, "that didn't work")
    quotations = [a.shown for a in quoting.answers(thread) if "Quoted from" in a.shown]
    assert len(set(quotations)) == len(quotations)
    assert await reason(quoting) == "did_not_work"


@pytest.mark.parametrize("fault", [Error(529), Error(401), Hang(), CutOff()])
async def test_a_failing_model_gives_a_quotation(open_office, fault):
    seconds = 0.05 if fault == Hang() else 45
    office = await open_office(files={"desk.yml": {"limits": {"model_seconds": seconds}}})
    office.claude.respond = lambda request: fault
    answer = office.last(await office.ask(VPN))
    assert (answer.username, "Quoted from" in answer.shown) == ("Ivy from IT", True)


async def test_a_refusal_goes_to_a_person(office):
    office.claude.respond = lambda request: Stop("refusal")
    await office.ask(VPN)
    assert await reason(office) == "failed"


async def test_quote_mode_follows_up_shifts_topic_and_finishes(quoting):
    thread = await quoting.ask("How do I connect to the VPN on Windows?")
    await quoting.reply(thread, "and on a Mac?")
    assert "Mac" in quoting.last(thread).shown.splitlines()[0]
    await quoting.reply(thread, EXPENSES)
    assert quoting.last(thread).username == "Finn from Finance"
    await quoting.reply(thread, "thanks, that's all")
    session = await quoting.session()
    assert session.agent == "orchestrator"
    assert EXPENSES in session.blackboard["finance.summary"]["value"]


async def test_quote_mode_says_when_the_documents_do_not_answer(quoting):
    thread = await quoting.ask(VPN)
    await quoting.reply(thread, "What is the airspeed of an unladen swallow in Peru?")
    assert "couldn't find" in quoting.last(thread).shown
    assert "Talk to a person" in quoting.last(thread).buttons


async def test_with_no_answer_and_no_team_the_requester_picks_whose_staff_to_reach(quoting):
    thread = await quoting.ask("Could you mend my gizmo?")
    assert "Talk to a person" in quoting.last(thread).buttons
    await quoting.click(EMMA, quoting.last(thread), "IT")
    assert "passed this to IT" in quoting.last(thread).shown
    assert "gizmo" in quoting.cards()[0].shown


@pytest.mark.parametrize("who", [EMMA, SAM])
async def test_wrong_team_has_another_specialist_answer_the_same_question(office, who):
    office.claude.script(says("From IT."), says("From Finance.", cited=()))
    thread = await office.ask(VPN)
    await office.click(who, office.last(thread), "Wrong team", {"team": "finance"})
    assert office.last(thread).username == "Finn from Finance"
    assert VPN in office.claude.requests[-1].latest


async def test_a_colleague_cannot_press_the_requesters_buttons(quoting):
    thread = await quoting.ask(VPN)
    await quoting.click(harness.CHRIS, quoting.last(thread), "That solved it")
    assert "Only the person who asked" in quoting.whispered(harness.CHRIS).shown
    assert (await quoting.session()).status == "open"


async def test_history_is_capped(office):
    office.claude.respond = lambda request: says("Try this.")
    thread = await office.ask(VPN)
    for number in range(30):
        await office.reply(thread, f"VPN detail {number}")
    assert max(len(request.messages) for request in office.claude.requests) <= 26
    assert sum(m.stage is Stage.REMEMBERED for m in await office.rows(Message)) <= 26


async def test_wording_and_phrases_can_be_translated(open_office):
    german = {
        "button_person": "Mit einem Menschen sprechen",
        "escalated": "Ich habe das an {team} weitergegeben.",
        "phrases": {"person": ["mit einem Menschen sprechen|reden"]},
    }
    team = harness.workspace()
    team.people[0].locale = "de-DE"
    office = await open_office(model=False, team=team, files={"wording/de.yml": german})
    thread = await office.ask(VPN)
    assert "Mit einem Menschen sprechen" in office.last(thread).buttons
    await office.reply(thread, "Kann ich mit einem Menschen reden?")
    assert "an IT weitergegeben" in office.last(thread).shown
