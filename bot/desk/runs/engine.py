"""Moving a run along. Code chooses each next step, in the transaction that finished the last."""

import datetime
from collections.abc import Mapping

from agents.config.steps import Step
from bot.desk.core import case as cases
from bot.desk.core.case import Case, owner_of
from bot.desk.runs import posts
from bot.desk.runs.flow import NOT_DONE, PROPOSED, UNFINISHED, Flow, step_of, stored
from bot.desk.support import escalations
from bot.domain.session import Ending
from bot.domain.visibility import OPEN
from bot.store.tables import Progress, Role, Run, Stage, Task
from bot.views.content import Line

TASK = "task"
WAIT_FOR_WORKER = datetime.timedelta(hours=1)


async def start(
    case: Case,
    source: str,
    name: str,
    steps: Mapping[str, Step],
    *,
    cause: int | None = None,
    depth: int = 0,
) -> Flow:
    """The caller advances it, after any last touches to its tasks."""
    session = case.session
    run = Run(
        session_id=session.id,
        source=source,
        name=name,
        turn=session.turns,
        cause=cause,
        depth=max(depth, session.depth),
        opened_at=case.work.now,
    )
    case.work.db.add(run)
    await case.work.db.flush()
    flow = Flow(run, [])
    await add(case, flow, steps)
    case.record("run_started", run=run.id, source=source)
    return flow


async def add(case: Case, flow: Flow, steps: Mapping[str, Step], plan: str | None = None) -> None:
    for name, step in steps.items():
        agent = case.desk.registry.agents.get(step.agent or "")
        task = Task(
            run_id=flow.run.id,
            session_id=case.session.id,
            name=name,
            plan=plan,
            step=stored(step),
            agent=step.agent,
            private=bool(agent and agent.config.private),
        )
        if agent and not flow.silent:
            case.include(OPEN.owned_by(owner_of(agent)))
        flow.tasks.append(task)
        case.work.db.add(task)
    await case.work.db.flush()


def move(case: Case, task: Task, progress: Progress, **result: object) -> None:
    task.progress, task.due_at = progress, None
    task.version += 1
    task.result = task.result | result
    if progress is Progress.READY:
        case.work.enqueue(TASK, task.id, agent=task.agent)
        if case.desk.worker_of(task.agent):  # which may not be running
            task.due_at = case.work.now + WAIT_FOR_WORKER
    elif progress not in UNFINISHED:
        case.record("task_finished", agent=task.agent, task=task.id, outcome=progress)


async def advance(case: Case, flow: Flow) -> None:
    """Start every task whose needs are met, and finish the run once nothing is left."""
    if flow.run.closed_at:
        return
    while due := [task for task in flow.tasks if _is_due(flow, task)]:
        for task in due:
            move(case, task, _next_for(flow, task))
    posts.checklist(case, flow)
    if not flow.silent:
        case.session.active_at = case.work.now  # retention counts from the latest step
    finished = all(task.progress not in UNFINISHED for task in flow.tasks)
    # What agents wrote waits while a person has the thread.
    wordless = flow.silent or flow.single_call
    if finished and (wordless or not case.session.with_staff):
        await _finish(case, flow)


async def cancel(case: Case, flow: Flow, actor: str) -> None:
    """A change that has already been sent cannot be called back, so its task runs to its end."""
    for task in flow.tasks:
        if task.progress in UNFINISHED and task.progress is not Progress.CALLING:
            child = await cases.lock(case.work, task.child_id) if task.child_id else None
            if child and child.session.with_staff:
                await escalations.finish(child, Ending.WITHDRAWN, actor)
            move(case, task, Progress.CANCELLED)
            posts.settle_cards(case, flow, task)
    case.record("run_cancelled", actor=actor, run=flow.run.id)
    case.say(Line(case.words("run_cancelled")))
    await advance(case, flow)


def _is_due(flow: Flow, task: Task) -> bool:
    waiting = (need.progress in UNFINISHED for need in flow.needs(task))
    return task.progress is Progress.PENDING and not any(waiting)


def _next_for(flow: Flow, task: Task) -> Progress:
    if flow.parts(task):
        return Progress.READY  # a plan is summed up whatever became of its parts
    before = (part for need in flow.needs(task) for part in (need, *flow.parts(need)))
    if any(need.progress in NOT_DONE for need in before):
        return Progress.BLOCKED
    return (
        Progress.READY if step_of(task).applies(flow.values(task, task.agent)) else Progress.SKIPPED
    )


async def _finish(case: Case, flow: Flow) -> None:
    run, session = flow.run, case.session
    run.closed_at = case.work.now
    whole = all(task.progress not in NOT_DONE for task in flow.tasks)
    case.record("run_finished", run=run.id, source=run.source, whole=whole, depth=run.depth)
    if flow.silent:
        await posts.report_to_staff(case, flow)
        return
    case.touch()
    session.answered_at = session.answered_at or case.work.now
    task = flow.tasks[0]
    called = run.source == PROPOSED and whole and not task.child_id
    if called and task.agent == session.agent and not session.with_staff:
        label = session.visibility.owned_by(owner_of(case.agent))
        told = case.remember(
            Role.TOOL, session.requester, task.result["summary"], case.agent, label
        )
        told.stage, told.sources = Stage.PENDING, None
        case.wake()
    elif any(_has_news(task) for task in flow.tasks) or not _was_cancelled(flow):
        await posts.outcome(case, flow)


def _was_cancelled(flow: Flow) -> bool:
    return any(task.progress is Progress.CANCELLED for task in flow.tasks)


def _has_news(task: Task) -> bool:
    """A change that was made, which the requester must hear of even if they cancelled the rest."""
    return task.progress is Progress.DONE and task.call is not None
