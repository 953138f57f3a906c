"""Runbooks and subscriptions."""

import pytest

from bot.desk.privacy import erasure
from bot.domain.session import Status
from bot.store.tables import Progress, Run, Task
from tests.harness import ADMIN, CHRIS, EMMA, HANA, HR_SUPPORT, SAM, SECURITY, says
from tests.planning import calls, cast, report, showing

ACCESS = {"system": "Looker", "reason": "Dashboards", "sensitive": "No"}


def runbook(steps, **keys):
    return {"runbooks/test.yml": {"name": "Test", "steps": steps, **keys}}


async def progress(office):
    return {task.name: task.progress for task in await office.rows(Task)}


async def request_access(office, **answers):
    thread = await office.ask("I need access to Looker")
    await office.click(EMMA, office.last(thread), "Fill in", ACCESS | answers)
    return thread


async def test_a_matching_request_runs_to_its_end_with_no_model(quoting):
    thread = await request_access(quoting)
    assert not quoting.direct(SECURITY)
    await quoting.click(ADMIN, showing(quoting.direct(ADMIN), 'system: "Looker"'), "Approve")
    assert "Access to Looker is granted" in quoting.last(thread).shown
    assert [line[0] for line in quoting.answers(thread)[0].shown.splitlines()[1:]] == [*"✅➖✅"]


async def test_a_form_asks_in_the_files_order(quoting):
    await quoting.click(EMMA, quoting.last(await quoting.ask("I need access to Looker")), "Fill in")
    assert [block["block_id"] for block in quoting.slack.modal(EMMA).blocks[1:]] == list(ACCESS)


async def test_staff_can_read_all_of_a_long_step(open_office):
    office = await open_office(files=runbook({"long": {"human": "Do this. " * 100 + "THE END"}}))
    await office.command(EMMA, "/desk run test")
    assert "THE END" in office.last(office.cards()[0]).shown


async def test_questions_about_a_runbooks_subject_start_nothing(quoting):
    for question in [
        "How do I request access?",
        "how do I request access to Jira?",
        "Do I need access to the VPN at home?",
        "I need to access my email",
        "I need access to my payslips",
        "What happens when a new hire starts?",
        "onboard a new vendor?",
    ]:
        await quoting.ask(question)
    assert not await quoting.rows(Run)


async def test_a_declined_approval_blocks_what_follows_and_says_so(quoting):
    thread = await request_access(quoting, sensitive="Yes")
    card = showing(quoting.direct(SECURITY), "Dashboards")
    await quoting.click(SECURITY, card, "Decline")
    assert (await progress(quoting))["grant"] is Progress.BLOCKED
    assert f"<@{SECURITY}> declined" in quoting.last(thread).shown
    assert "did not finish" in quoting.last(thread).shown
    assert not quoting.direct(ADMIN)


async def test_only_the_requester_answers_or_cancels_and_a_form_expires(quoting):
    thread = await quoting.ask("I need access to Looker")
    checklist, form = quoting.answers(thread)
    await quoting.click(CHRIS, checklist, "Cancel")
    await quoting.click(CHRIS, form, "Fill in")
    await quoting.wait(hours=71)
    assert (await progress(quoting))["details"] is Progress.WAITING
    assert (await quoting.session()).status is Status.OPEN
    await quoting.wait(hours=2)
    assert "Nobody answered in time" in quoting.last(thread).shown
    assert "Fill in" not in form.shown


async def test_asking_again_shows_the_one_run_afresh(quoting):
    thread = await quoting.ask("I need access to Looker")
    await quoting.reply(thread, "I need access to Looker!")
    assert len(await quoting.rows(Run)) == 1
    assert showing(quoting.answers(thread), "Grant access") == quoting.last(thread)


async def test_the_command_lists_and_starts_only_what_the_person_may_run(open_office):
    files = runbook({"ok": {"approval": "Sure?"}}, audience="S01MANAGERS")
    office = await open_office(files=files)
    listed = (await office.command(EMMA, "/desk run test")).shown
    assert "onboarding" in listed
    assert "test" not in listed
    await office.command(CHRIS, "/desk run Test")
    await office.click(CHRIS, showing(office.direct(CHRIS), "Sure?"), "Approve")
    assert "is finished" in office.direct(CHRIS)[-1].shown


async def test_the_conversation_goes_on_after_a_run(open_office):
    office = await open_office(files=runbook({"tip": {"agent": "it", "task": "A VPN tip"}}))
    cast(office, Ivy=report("Use TCP."), front=says("Anything else?", ()))
    await office.command(EMMA, "/desk run test")
    await office.dm("Could you say that differently?")
    assert "Use TCP." in calls(office, "front")[0].text
    assert "Anything else?" in office.direct()[-1].shown


async def test_a_forms_fields_may_have_any_name_and_hold_any_text(open_office):
    fields = ["sources", "summary", "artifact", "passed"]
    steps = {
        "form": {"ask": {name: name for name in fields}},
        "use": {"after": "form", "agent": "it", "task": "Read {form.summary}"},
    }
    office = await open_office(files=runbook(steps))
    cast(office, Ivy=report("Read."))
    await office.command(EMMA, "/desk run test")
    await office.click(EMMA, office.direct()[-1], "Fill in", dict.fromkeys(fields, "{request.id}"))
    assert "Read {request.id}" in calls(office, "Ivy")[0].latest
    assert "is finished" in office.direct()[-1].shown


async def test_a_private_result_reaches_only_its_agent_and_the_requester(open_office):
    steps = {
        "first": {"skill": "hr", "task": "Look at leave"},
        "other": {"after": "first", "agent": "it", "task": "Go on: {first.summary}"},
        "same": {"after": "first", "agent": "hr", "task": "Go on"},
    }
    office = await open_office(files=runbook(steps, phrases="please begin"))
    cast(office, Harper=[report("CONFIDENTIAL"), report("More.")], Ivy=report("Fine."))
    thread = await office.ask("please begin?")
    assert "CONFIDENTIAL" in calls(office, "Harper")[1].latest
    assert "CONFIDENTIAL" not in calls(office, "Ivy")[0].text
    assert "CONFIDENTIAL" in office.direct()[-1].shown
    assert ["direct message" in post.shown for post in office.answers(thread)] == [True]
    assert not await office.sql("SELECT 1 FROM messages WHERE text LIKE '%CONFIDENTIAL%'")


async def test_taint_passes_through_a_tools_arguments(open_office):
    arguments = {"name": "{read.summary}", "start": "Monday"}
    steps = {
        "read": {"agent": "finance", "task": "What is the mileage rate?"},
        "call": {"after": "read", "agent": "it", "tool": "create_account", "arguments": arguments},
        "last": {"after": "call", "agent": "it", "task": "Finish"},
    }
    office = await open_office(files=runbook(steps))
    cast(office, Finn=report("From a document."), Ivy=report("Done."))
    await office.command(EMMA, "/desk run test")
    await office.click(ADMIN, office.direct(ADMIN)[-1], "Approve")
    assert not calls(office, "Ivy")[0].tools


async def test_a_run_keeps_its_steps_when_the_file_changes(quoting):
    thread = await request_access(quoting)
    await quoting.edit_desk({"runbooks/access-request.yml": {"steps": {"x": {"human": "Other"}}}})
    await quoting.click(ADMIN, quoting.direct(ADMIN)[-1], "Approve")
    assert "is finished" in quoting.last(thread).shown


async def test_erasure_ends_a_run_under_way(quoting):
    await request_access(quoting)
    await erasure.erase(quoting.desk, EMMA, ADMIN)
    await quoting.wait(days=4)
    assert not await quoting.rows(Task)
    assert "Dashboards" not in await quoting.stored()


async def test_retention_counts_from_a_runs_latest_step(open_office):
    office = await open_office(model=False, files={"desk.yml": {"retention_days": 3}})
    thread = await request_access(office, sensitive="Yes")
    for approver in (SECURITY, ADMIN):
        await office.wait(days=2)
        await office.click(approver, office.direct(approver)[-1], "Approve")
    assert "is finished" in office.last(thread).shown
    await office.wait(days=4)
    assert not await office.rows(Task)


async def test_an_agent_subscribes_and_reports_to_its_staff_without_private_tools(open_office):
    on = {"escalated": "Suggest a fix for: {request.text}"}
    office = await open_office(files={"it/agent.yml": {"on": on}})
    cast(office, Ivy=report("Try TCP."))
    thread = await office.ask("My VPN keeps dropping, can I talk to a person?")
    await office.ask("I need medical leave, can I talk to a person?")
    (call,) = office.claude.requests
    assert "My VPN keeps dropping" in call.latest
    assert "request_access" in call.tools
    assert "device_lookup" not in call.tools
    assert showing(office.cards(), "Try TCP.").username == "Ivy from IT"
    assert not any("TCP" in post.shown for post in office.answers(thread))


@pytest.mark.parametrize(
    ("event", "step"),
    [("run_finished", {"agent": "it", "task": "Again"}), ("escalated", {"human": "Again"})],
)
async def test_a_chain_of_subscriptions_is_bounded(open_office, event, step):
    files = runbook({"loop": step}, on=event)
    files["runbooks/begin.yml"] = {"name": "Begin", "steps": {"first": step}}
    office = await open_office(files=files)
    cast(office, Ivy=report("Done."))
    await office.command(EMMA, "/desk run begin")
    assert [run.depth for run in await office.rows(Run)] == [0, 1, 2, 3]


async def test_a_waiting_subscription_does_not_keep_a_thread_open(open_office):
    files = runbook({"wait": {"until": "closed"}}, on="escalated")
    office = await open_office(model=False, files=files)
    thread = await office.ask("My VPN keeps dropping, can I talk to a person?")
    await office.click(EMMA, office.last(thread), "withdraw")
    await office.wait(days=2)
    assert await progress(office) == {"wait": Progress.DONE}


async def test_admins_hear_of_a_subscription_that_failed(open_office):
    step = {"agent": "it", "tool": "create_account", "arguments": {"name": " ", "start": "x"}}
    office = await open_office(model=False, files=runbook({"make": step}, on="escalated"))
    await office.ask("My VPN keeps dropping, can I talk to a person?")
    await office.click(ADMIN, office.direct(ADMIN)[-1], "Approve")
    assert "Test failed at `make`" in office.direct(ADMIN)[-1].shown


async def test_each_team_sees_only_its_own_step(open_office):
    steps = {"a": {"agent": "hr", "human": "Pay"}, "b": {"after": "a", "human": "Badge"}}
    office = await open_office(model=False, files=runbook(steps))
    await office.command(EMMA, "/desk run test")
    (card,) = office.cards(HR_SUPPORT)
    await office.click(HANA, card, "Claim")
    await office.click(HANA, card, "reply", {"text": "Grade 7"})
    await office.click(HANA, card, "Resolve")
    (card,) = office.cards()
    assert "Badge" in card.shown
    assert not any(word in card.shown for word in ("Pay", "Grade 7"))
    await office.click(SAM, card, "Claim")
    await office.click(SAM, card, "Resolve")
    assert "is finished" in office.direct()[-1].shown
