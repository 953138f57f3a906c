"""A run and its tasks, as they stand."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from agents.config.steps import Step, fill
from bot.desk.core import case as cases
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk, Refused
from bot.store.tables import Progress, Run, Task

UNFINISHED = (Progress.PENDING, Progress.READY, Progress.WAITING, Progress.CALLING)
NOT_DONE = (Progress.FAILED, Progress.BLOCKED, Progress.CANCELLED)

# A subscription's run can cause events that start more runs, but only this many deep.
LONGEST_CHAIN = 3

# `Run.source`, where it is not a runbook's id.
PLAN, PROPOSED, BUTTON = ":plan", ":proposed", ":button"


def stored(step: Step) -> dict[str, Any]:
    """A form's questions are kept as a list, since Postgres reorders an object's keys."""
    keys = step.model_dump(mode="json", exclude_defaults=True)
    return keys | {"ask": [*keys["ask"].items()]} if step.ask else keys


def step_of(task: Task) -> Step:
    return Step.model_validate(task.step | {"ask": dict(task.step.get("ask", ())) or None})


def is_accepted(task: Task) -> bool:
    """It is done, and not as a draft that failed its checks and was left to a reviewer."""
    flawed = step_of(task).task and task.result.get("passed") is False
    return task.progress is Progress.DONE and not flawed


def awaits_a_person(task: Task) -> bool:
    """It is waiting, or is about to ask its approvers."""
    return task.progress is Progress.WAITING or (
        task.progress is Progress.READY and is_unapproved(task)
    )


def is_unapproved(task: Task) -> bool:
    return bool(task.call and task.call["needs_approval"] and task.approver is None)


@dataclass
class Flow:
    run: Run
    tasks: list[Task]

    @property
    def silent(self) -> bool:
        """A subscription runs without the requester's knowing."""
        return self.run.cause is not None

    @property
    def single_call(self) -> bool:
        return self.run.source in (PROPOSED, BUTTON)

    def task(self, task_id: int) -> Task:
        return next(task for task in self.tasks if task.id == task_id)

    def siblings(self, task: Task) -> dict[str, Task]:
        """The tasks that this one can name: those of its plan, or else those of the runbook."""
        return {other.name: other for other in self.tasks if other.plan == task.plan}

    def parts(self, plan: Task) -> list[Task]:
        return [] if plan.plan else [task for task in self.tasks if task.plan == plan.name]

    def needs(self, task: Task) -> Sequence[Task]:
        siblings = self.siblings(task)
        return self.parts(task) or [siblings[name] for name in step_of(task).needs]

    def cited(self, task: Task) -> list[Task]:
        """The tasks whose results its text, arguments or condition refer to."""
        names = {name for name, _ in step_of(task).references()}
        return [other for name, other in self.siblings(task).items() if name in names]

    def draws_on_request(self, task: Task) -> bool:
        """Whether its text may hold the requester's messages, and not only a form's answers."""
        if task.plan or self.run.source in (PLAN, PROPOSED):
            return True
        quotes = {("request", "text"), ("request", "summary")} & set(step_of(task).references())
        return bool(quotes) or any(map(self.draws_on_request, self.inputs(task)))

    def inputs(self, task: Task) -> list[Task]:
        """What a worker is given. A result that failed its checks goes only to its reviewer."""
        step, siblings, cited = step_of(task), self.siblings(task), self.cited(task)
        named = {*step.needs, *(step_of(siblings[name]).reviews for name in step.needs)}
        return [
            other
            for name, other in siblings.items()
            if other in cited or name == step.reviews or (name in named and is_accepted(other))
        ]

    def values(self, task: Task, reader: str | None) -> dict[str, dict[str, Any]]:
        """The results that a task's references stand for. A private one is its agent's alone."""
        return {
            name: other.result
            for name, other in self.siblings(task).items()
            if not other.private or other.agent == reader
        }

    def title(self, task: Task) -> str:
        title = step_of(task).title or task.name.replace("_", " ").replace("-", " ").capitalize()
        return str(fill(title, self.values(task, None)))[:150]


async def load(db: AsyncSession, run: Run) -> Flow:
    tasks = select(Task).where(Task.run_id == run.id).order_by(Task.id)
    return Flow(run, list(await db.scalars(tasks)))


async def under_way(case: Case, *, subscriptions: bool = False) -> list[Flow]:
    """The requester's unfinished runs, or else the subscriptions'."""
    runs = select(Run).where(Run.session_id == case.session.id, Run.closed_at.is_(None))
    runs = runs.where(Run.cause.is_not(None) if subscriptions else Run.cause.is_(None))
    return [await load(case.work.db, run) for run in (await case.work.db.scalars(runs)).all()]


async def peek(desk: Desk, task_id: int) -> tuple[Flow, Task]:
    async with desk.reading() as db:
        run = await db.scalar(select(Run).join(Task).where(Task.id == task_id))
        if run is None:
            raise Refused(desk.words("gone"))
        flow = await load(db, run)
    return flow, flow.task(task_id)


@contextlib.asynccontextmanager
async def opened(desk: Desk, seen: Task) -> AsyncIterator[tuple[Case, Flow, Task]]:
    """The task again, with its session locked."""
    async with cases.opened(desk, seen.session_id) as case:
        flow = await again(case, seen)
        yield case, flow, flow.task(seen.id)


async def again(case: Case, seen: Task) -> Flow:
    return await load(case.work.db, await case.work.db.get_one(Run, seen.run_id))
