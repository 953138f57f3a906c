"""The orchestrator's part in a plan: writing its graph, and summing up from the summaries."""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from string import Template
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, create_model

from agents.config import staffing, steps
from agents.config.registry import Registry
from agents.config.steps import Checks, Step
from agents.conversation import checks, consulting, prompting
from agents.conversation.consulting import Failure
from agents.llm.model import Model, ModelFailed, Prompt
from agents.session.budget import Budget
from agents.session.turn import Trail

MOST_TASKS = 10


class PlannedTask(BaseModel):
    name: str
    title: str
    skill: str
    objective: str
    after: list[str]
    tokens: int
    seconds: int
    min_words: int = 0
    contains: list[str] = []
    cites: bool = False
    reconciles: bool = False
    reviews: str = ""
    deliver: bool = False


class Plan(BaseModel):
    tasks: Sequence[PlannedTask]


class Merged(BaseModel):
    reply: str


class Unworkable(Exception):
    """A planning error. The message says what to change."""


@functools.lru_cache(maxsize=64)
def schema(skills: tuple[str, ...]) -> type[Plan]:
    choice: Any = Literal[skills]
    task: Any = create_model("PlannedTask", __base__=PlannedTask, skill=(choice, ...))
    return create_model("Plan", __base__=Plan, tasks=(list[task], ...))


@dataclass(frozen=True)
class Planner:
    claude: Model
    registry: Registry
    trail: Trail

    @property
    def _on_offer(self) -> Registry:
        agents = self.registry.agents.values()
        return replace(self.registry, agents={a.id: a for a in agents if a.config.takes_plans})

    async def plan(
        self, step: Step, request: str, readers: frozenset[str], unavailable: Collection[str]
    ) -> dict[str, Step] | None:
        """The tasks, each with its agent, or None if no workable plan came."""
        limits, skills = self.registry.config.limits, staffing.skills(self._on_offer, readers)
        tokens, seconds = step.tokens or limits.plan_tokens, step.seconds or limits.plan_seconds
        system = Template(prompting.text("planner")).substitute(
            desk=self.registry.config.name,
            most=MOST_TASKS,
            skills="\n".join(self._described(skills, readers)),
            tokens=tokens,
            seconds=seconds,
            instructions=self.registry.config.instructions,
        )
        staffed: dict[str, Step] = {}

        def check(plan: Plan) -> Failure | None:
            try:
                graph = _graph(plan, tokens, seconds)
                staffed.update(
                    {n: self._staffed(s, readers, unavailable) for n, s in graph.items()}
                )
            except (Unworkable, staffing.NoSuchAgent) as error:
                return Failure("unworkable_plan", str(error))
            return None

        if skills:
            await self._consult(
                system, prompting.section("message", request), schema(tuple(skills)), check
            )
        return staffed or None

    async def merge(self, request: str, summaries: Sequence[str]) -> str | None:
        def check(merged: Merged) -> Failure | None:
            return checks.misreferenced(merged.reply, (), checks.Sources((), summaries))

        system = Template(prompting.text("merger")).substitute(desk=self.registry.config.name)
        given = "\n".join(
            [*map(prompting.result, summaries), prompting.section("message", request)]
        )
        merged = await self._consult(system, given, Merged, check)
        return merged.reply if isinstance(merged, Merged) else None

    async def _consult(self, system: str, given: str, wanted: Any, check: Any) -> object:
        def prompt(correction: str) -> Prompt:
            return Prompt(system, (), f"{given}\n{prompting.section('correction', correction)}")

        config = self.registry.config
        try:
            return await consulting.consult(
                self.claude, config, self.trail,
                prompt=prompt, schema=wanted, check=check, budget=Budget.start(config.limits),
            )  # fmt: skip
        except ModelFailed as failure:
            self.trail.model_failure = failure.code
            return None
        finally:
            # A request that cannot be planned must not take the front desk out of service.
            self.trail.faulted = None

    def _described(self, skills: Sequence[str], readers: frozenset[str]) -> Iterator[str]:
        for skill in skills:
            agent = staffing.choose(self._on_offer, skill, readers=readers)
            tools = f" Tools: {', '.join(agent.config.tools)}." if agent.config.tools else ""
            if agent.config.remote:
                tools = " It is outside the company, and is given its objective alone."
            yield f"- {skill}: {agent.config.description}{tools}"

    def _staffed(self, step: Step, readers: frozenset[str], unavailable: Collection[str]) -> Step:
        assert step.skill
        agent = staffing.choose(
            self._on_offer,
            step.skill,
            tokens=len(step.brief) // 4,
            readers=readers,
            unavailable=unavailable,
        )
        return step.model_copy(update={"agent": agent.id, "skill": None})


def _graph(plan: Plan, tokens: int, seconds: int) -> dict[str, Step]:
    try:
        graph = {task.name: _step(task) for task in plan.tasks}
        steps.Runbook(name="Plan", steps=graph)
    except ValidationError as error:
        first = error.errors()[0]
        raise Unworkable(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    if not len(graph) == len(plan.tasks) <= MOST_TASKS:
        raise Unworkable(f"Give at most {MOST_TASKS} tasks, each with its own name.")
    for name, problem, fix in steps.graph_faults(graph):
        raise Unworkable(f"In `{name}`, {problem}. {fix}.")
    if sum(task.tokens for task in plan.tasks) > tokens:
        raise Unworkable(f"The budgets add up to more than {tokens} tokens.")
    if _longest_chain(graph) > seconds:
        raise Unworkable(f"The deadlines along one chain add up to more than {seconds} seconds.")
    return graph


def _step(task: PlannedTask) -> Step:
    wanted = Checks.model_validate(task.model_dump(include=set(Checks.model_fields)))
    shared = task.model_dump(include=set(Step.model_fields))
    return Step.model_validate({**shared, "task": task.objective, "checks": wanted})


def _longest_chain(graph: Mapping[str, Step]) -> int:
    ends: dict[str, int] = {}
    for name in steps.order(graph):
        step = graph[name]
        ends[name] = max((ends[need] for need in step.needs), default=0) + (step.seconds or 0)
    return max(ends.values())
