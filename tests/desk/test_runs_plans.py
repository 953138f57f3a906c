"""Plans that a model writes."""

import pytest

from bot.domain.session import Ending
from bot.store.tables import Health, Progress, Task
from tests.harness import ADMIN, EMMA, HELP, SAM, says, signals
from tests.loopback.a2a_server import LoopbackA2A, travel_agent
from tests.loopback.claude import Error, Use
from tests.planning import PLAN, calls, cast, report, role_of, showing, task

REQUEST = "Could you sort out these two things for me?"
TWO = [task("laptop", "it"), task("budget", "finance")]
FOR_A_PERSON = report("", "A person must order it.", needs_person=True)


def plan(office, tasks=TWO, **replies):
    usual = {
        "front": PLAN,
        "planner": {"tasks": tasks},
        "merger": {"reply": "Merged."},
        "Ivy": report("The laptop's details.", "Laptop sorted."),
        "Finn": report("The budget's details.", "Budget sorted."),
    }
    cast(office, **usual | replies)


async def test_a_part_that_claims_an_empty_result_fails_and_the_answer_says_so(office):
    plan(office, [*TWO, task("order", "finance", after=["laptop"])], Ivy=report("", "Done!"))
    thread = await office.ask(REQUEST)
    checklist, answer = office.answers(thread)
    assert [line[0] for line in checklist.shown.splitlines()[1:4]] == [*"❌✅⛔"]
    assert "Merged." in answer.shown
    assert "Not done: *Laptop*. The result did not pass its checks." in answer.shown
    assert "Not done: *Order*." in answer.shown
    assert "Done!" not in calls(office, "merger")[0].text


async def test_a_part_for_a_person_is_a_child_session_and_the_plan_resumes(office):
    plan(office, Ivy=FOR_A_PERSON)
    thread = await office.ask(REQUEST)
    (card,) = office.cards()
    assert "Do the laptop part." in card.shown
    assert REQUEST not in card.shown
    assert not calls(office, "merger")
    await office.restart()
    await office.click(SAM, card, "Claim")
    await office.click(SAM, card, "Resolve")
    (note,) = office.direct()
    assert "resolved" in office.last(note).shown
    assert "Merged." in office.last(thread).shown
    assert len(calls(office, "Finn")) == 1


async def test_cancelling_withdraws_a_part_from_staff(office):
    plan(office, Ivy=FOR_A_PERSON)
    thread = await office.ask(REQUEST)
    await office.click(EMMA, office.answers(thread)[0], "Cancel")
    assert (await office.session()).ending is Ending.WITHDRAWN
    assert "Cancelled" in office.last(thread).shown
    assert not calls(office, "merger")


async def test_a_result_that_comes_after_a_cancel_is_dropped(office):
    plan(office)
    office.claude.script(PLAN, {"tasks": TWO[:1]})
    thread = await office.slack.say(EMMA, HELP, REQUEST)
    async with office.drafting(report("Too late.")):
        await office.slack.click(EMMA, office.answers(thread)[0], "Cancel")
    assert {row.progress for row in await office.rows(Task)} == {Progress.CANCELLED}
    assert "Cancelled" in office.last(thread).shown


async def test_the_answer_waits_while_staff_have_the_thread(office):
    plan(office)
    office.claude.script(PLAN, {"tasks": TWO})
    thread = await office.slack.say(EMMA, HELP, REQUEST)
    async with office.drafting(report("In time.")):
        await office.slack.say(SAM, HELP, "I'll take this", thread=thread)
    assert not any("Merged." in post.shown for post in office.answers(thread))
    (card,) = office.cards()
    await office.click(SAM, card, "Resolve")
    assert "Merged." in office.last(thread).shown


@pytest.mark.parametrize(
    ("tasks", "correction"),
    [
        ([task("a", "it", after=["b"]), task("b", "it", after=["a"])], "wait for each other"),
        ([task("a", "it", after=["nothing"])], "there is no step `nothing`"),
        ([task("a", "it"), task("a", "it")], "each with its own name"),
        ([task("a", "it", tokens=300_001)], "more than 300000 tokens"),
        ([task("a", "it", seconds=290), task("b", "it", after=["a"])], "more than 300 seconds"),
        ([], "at least 1"),
    ],
)
async def test_an_unworkable_plan_is_sent_back_with_the_cause(office, tasks, correction):
    plan(office, planner=[{"tasks": tasks}, {"tasks": TWO}])
    thread = await office.ask(REQUEST)
    assert correction in calls(office, "planner")[1].latest
    assert "Merged." in office.last(thread).shown


@pytest.mark.parametrize("planner", [{"tasks": []}, Error(529)])
async def test_a_request_that_cannot_be_planned_goes_to_a_person(office, planner):
    plan(office, planner=planner)
    thread = await office.ask(REQUEST)
    card = showing(office.cards(), REQUEST)
    assert not await office.rows(Health)
    await office.click(SAM, card, "Claim")
    await office.click(SAM, card, "Resolve")
    assert "Staff dealt with this" in office.last(thread).shown


@pytest.mark.parametrize(("review", "shown"), [("A GOOD text.", True), ("Still bad.", False)])
async def test_a_draft_that_failed_its_checks_goes_only_to_its_reviewer(office, review, shown):
    tasks = [
        task("draft", "it", contains=["good"], deliver=True),
        task("review", "finance", reviews="draft"),
    ]
    plan(office, tasks, Ivy=report("A FLAWED text."), Finn=report(review))
    answer = office.last(await office.ask(REQUEST)).shown
    assert "FLAWED" in calls(office, "Finn")[0].latest
    assert "FLAWED" not in answer
    assert (review in answer, "Not done" in answer) == (shown, not shown)


async def test_a_private_part_moves_the_plan_to_a_direct_message(office):
    tasks = [task("leave", "hr"), task("laptop", "it", after=["leave"])]
    plan(office, tasks, Harper=report("CONFIDENTIAL"))
    thread = await office.ask(REQUEST)
    assert not any("Leave" in post.shown for post in office.answers(thread))
    assert "CONFIDENTIAL" in office.direct()[-1].shown
    assert not any("CONFIDENTIAL" in request.text for request in office.claude.requests)


async def test_a_workers_change_waits_for_approval(office):
    plan(office, Ivy=Use("request_access", system="Jira", reason="Work"))
    thread = await office.ask(REQUEST)
    assert not calls(office, "merger")
    await office.click(ADMIN, office.direct(ADMIN)[-1], "Approve")
    assert "Access to Jira" in calls(office, "merger")[0].latest
    assert "Merged." in office.last(thread).shown


async def test_an_agent_that_takes_no_plans_is_not_offered(open_office):
    office = await open_office(files={"hr/agent.yml": {"takes_plans": False}})
    plan(office)
    await office.ask(REQUEST)
    assert "- finance:" in calls(office, "planner")[0].system
    assert "- hr:" not in calls(office, "planner")[0].system


@pytest.mark.parametrize(("result", "cards"), [("Fine.", 1), ("", 0)])
async def test_a_runbook_goes_on_after_a_plan_only_if_all_of_it_was_done(
    open_office, result, cards
):
    steps = {"work": {"plan": "Two things"}, "file": {"after": "work", "human": "{work.summary}"}}
    office = await open_office(files={"runbooks/test.yml": {"name": "Test", "steps": steps}})
    plan(office, Ivy=report(result))
    await office.command(EMMA, "/desk run test")
    assert ["Merged." in card.shown for card in office.cards()] == [True] * cards


@pytest.fixture
async def partner(monkeypatch):
    monkeypatch.setenv("PARTNER_TOKEN", LoopbackA2A.token)
    async with LoopbackA2A() as server:
        yield server


async def test_a_remote_worker_gets_its_objective_alone_and_taints_what_follows(
    open_office, partner
):
    office = await open_office(files=travel_agent(partner))
    await office.edit_desk({"finance/agent.yml": {"skills": ["money"]}})
    tasks = [
        task("budget", "money"),
        task("train", "travel", after=["budget"]),
        task("laptop", "it", after=["train"]),
    ]
    plan(office, tasks)
    partner.script(("complete", "Seat 12."))
    thread = await office.ask(REQUEST)
    assert partner.heard == ["Do the train part."]
    assert "Seat 12." in calls(office, "Ivy")[0].latest
    assert not calls(office, "Ivy")[0].tools
    assert "Tess from Travel (outside agent)" in office.answers(thread)[0].shown


async def test_a_private_specialist_cannot_send_a_message_outside(open_office, partner):
    office = await open_office(files=travel_agent(partner))
    office.claude.script(says("Tell your manager."), signals("TOPIC_SHIFT", to="travel"))
    await office.dm("I need medical leave")
    await office.dm("Book me a train ticket")
    assert [role_of(request) for request in office.claude.requests] == ["front"] * 2
    assert not partner.requests
    partner.script(("requires_input", "Which day?"))
    await office.click(EMMA, office.direct()[-1], "Travel")
    assert partner.heard == ["Book me a train ticket"]
