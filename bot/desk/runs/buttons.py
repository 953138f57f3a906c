"""What people do in a run: approve, decline, fill in a form or cancel. And what expires."""

import contextlib

from sqlalchemy import select

from bot.desk.core import case as cases
from bot.desk.core import people
from bot.desk.core.desk import Desk, Refused
from bot.desk.runs import engine, posts
from bot.desk.runs import flow as flows
from bot.desk.runs.flow import UNFINISHED, step_of
from bot.domain import secrets
from bot.domain.inputs import Action
from bot.store.tables import Progress, Task
from bot.views.content import Form, Question


async def decide(desk: Desk, action: Action) -> None:
    """Approve or decline. Where approvers are named, the requester is never one of them."""
    _, seen = await flows.peek(desk, action.id)
    session = await cases.peek(desk, seen.session_id)
    named = step_of(seen).approvers
    if seen.call:  # today's approvers, not those of when it was asked
        tool = desk.registry.catalogue.tools.get(seen.call["tool"])
        named = tool.approver if tool else seen.call["approvers"]
    if named:
        allowed = await people.expand(desk, session.platform, named) - {session.requester}
    else:
        allowed = frozenset({session.requester})
    if action.person not in allowed:
        raise Refused(desk.words("only_approver"))
    async with flows.opened(desk, seen) as (case, flow, task):
        if not _is_asking(task, case) or step_of(task).ask:
            raise Refused(case.words("stale_button"))
        task.approver = action.person
        case.record(f"{action.name}d", actor=action.person, agent=task.agent, task=task.id)
        if action.name == "decline":
            engine.move(case, task, Progress.FAILED, why="declined")
        else:
            engine.move(case, task, Progress.READY if task.call else Progress.DONE)
        posts.settle_cards(case, flow, task)
        await engine.advance(case, flow)


async def answer(desk: Desk, action: Action) -> Form | None:
    _, seen = await flows.peek(desk, action.id)
    async with flows.opened(desk, seen) as (case, flow, task):
        asked = step_of(task).ask
        if action.person != case.session.requester:
            raise Refused(desk.words("only_requester"))
        if not asked or not _is_asking(task, case):
            raise Refused(case.words("stale_button"))
        if action.answers is None:
            questions = tuple(
                Question(
                    name,
                    q.label,
                    choices=tuple(zip(q.choices, q.choices, strict=True)),
                    optional=q.optional,
                )
                for name, q in asked.items()
            )
            return Form(flow.title(task), case.words.plain("form_submit"), questions)
        engine.move(case, task, Progress.DONE)
        typed = {name: action.answers.get(name, "").replace("\0", "") for name in asked}
        task.result = {name: secrets.mask(text.strip()) for name, text in typed.items()}
        posts.settle_cards(case, flow, task)
        await engine.advance(case, flow)
    return None


async def cancel(desk: Desk, action: Action) -> None:
    _, seen = await flows.peek(desk, action.id)
    async with flows.opened(desk, seen) as (case, flow, _):
        if action.person != case.session.requester:
            raise Refused(desk.words("only_requester"))
        if not any(task.progress in UNFINISHED for task in flow.tasks):
            raise Refused(case.words("stale_button"))
        await engine.cancel(case, flow, action.person)


async def sweep_expired(desk: Desk) -> None:
    async with desk.reading() as db:
        due = (await db.scalars(select(Task).where(Task.due_at <= desk.clock()).limit(500))).all()
    for seen in due:
        with contextlib.suppress(Refused):  # the session has been erased
            async with flows.opened(desk, seen) as (case, flow, task):
                if task.due_at and task.due_at <= case.work.now:
                    engine.move(case, task, Progress.FAILED, why="expired")
                    posts.settle_cards(case, flow, task)
                    await engine.advance(case, flow)


def _is_asking(task: Task, case: cases.Case) -> bool:
    due = task.due_at
    return task.progress is Progress.WAITING and due is not None and due > case.work.now
