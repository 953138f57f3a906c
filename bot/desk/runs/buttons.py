"""What people do in a run: approve, decline, fill in a form or cancel. And what expires."""

import contextlib

from sqlalchemy import select

from bot.desk.core import case as cases
from bot.desk.core import people, targets
from bot.desk.core.desk import Desk, Refused
from bot.desk.runs import engine, posts
from bot.desk.runs import flow as flows
from bot.desk.runs.flow import UNFINISHED, step_of
from bot.domain import secrets
from bot.domain.commands import Command, Verb
from bot.store.tables import Progress, Task
from bot.views.content import Aside, Form, Question


async def decide(desk: Desk, command: Command) -> None:
    """Approve or decline. Where approvers are named, the requester is never one of them."""
    seen = await targets.row(desk, Task, command)
    session = await cases.peek(desk, seen.session_id)
    named = step_of(seen).approvers
    if seen.call:  # today's approvers, not those of when it was asked
        tool = desk.registry.catalogue.tools.get(seen.call["tool"])
        named = tool.approver if tool else seen.call["approvers"]
    if named:
        allowed = await people.expand(desk, session.platform, named) - {session.requester}
    else:
        allowed = frozenset({session.requester})
    if command.actor.person not in allowed:
        raise Refused(desk.words("only_approver"))
    async with flows.opened(desk, seen) as (case, flow, task):
        if not (_is_asking(task, case) and command.shown_for(task.asking)) or step_of(task).ask:
            raise Refused(case.words("stale_button"))
        task.approver = command.actor.person
        case.record(f"{command.verb}d", actor=command.actor.person, agent=task.agent, task=task.id)
        if command.verb is Verb.DECLINE:
            engine.move(case, task, Progress.FAILED, why="declined")
        else:
            engine.move(case, task, Progress.READY if task.call else Progress.DONE)
        posts.settle_cards(case, flow, task)
        await engine.advance(case, flow)


async def answer(desk: Desk, command: Command) -> Form | None:
    seen = await targets.row(desk, Task, command)
    async with flows.opened(desk, seen) as (case, flow, task):
        asked = step_of(task).ask
        if command.actor.person != case.session.requester:
            raise Refused(desk.words("only_requester"))
        if not asked or not _is_asking(task, case):
            raise Refused(case.words("stale_button"))
        if command.answers is None:
            questions = tuple(
                Question(
                    name,
                    q.label,
                    choices=tuple(zip(q.choices, q.choices, strict=True)),
                    optional=q.optional,
                )
                for name, q in asked.items()
            )
            return Form(
                flow.title(task),
                case.words.plain("form_submit"),
                questions,
                (Aside(case.words("form_goes_on")),),
            )
        engine.move(case, task, Progress.DONE)
        typed = {name: command.answers.get(name, "") for name in asked}
        task.result = {name: secrets.mask(text.strip()) for name, text in typed.items()}
        posts.settle_cards(case, flow, task)
        await engine.advance(case, flow)
    return None


async def cancel(desk: Desk, command: Command) -> None:
    seen = await targets.row(desk, Task, command)
    async with flows.opened(desk, seen) as (case, flow, _):
        if command.actor.person != case.session.requester:
            raise Refused(desk.words("only_requester"))
        if not any(task.progress in UNFINISHED for task in flow.tasks):
            raise Refused(case.words("stale_button"))
        await engine.cancel(case, flow, command.actor.person)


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
