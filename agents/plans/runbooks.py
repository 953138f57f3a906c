"""Reading a desk's runbooks, and checking them against its agents and tools."""

from collections.abc import Iterator
from pathlib import Path

from agents import staffing, validation, yamlfile
from agents.mistakes import InvalidDesk, Mistake, suggest
from agents.plans import steps
from agents.plans.steps import Runbook, Step
from agents.registry import Registry

FOLDER = "runbooks"


def load(registry: Registry, files: list[Path], mistakes: list[Mistake]) -> dict[str, Runbook]:
    """The runbooks by id, and one for each event that an agent subscribes to."""
    runbooks = {}
    for file in files:
        try:
            runbook = runbooks[file.stem.lower()] = validation.validate(
                Runbook, yamlfile.read(file), file
            )
        except InvalidDesk as invalid:
            mistakes += invalid.mistakes
            continue
        faults = [*steps.graph_faults(runbook.steps), *_faults(registry, runbook)]
        mistakes += [Mistake(file, f"steps.{name}", *told) for name, *told in faults]
    for agent in registry.agents.values():
        for event, task in agent.config.on.items():
            step = Step(task=task, agent=agent.id, deliver=True)
            runbooks[f"{agent.id}/{event}"] = Runbook(
                name=agent.config.name, on=event, steps={"task": step}
            )
    return runbooks


def _faults(registry: Registry, runbook: Runbook) -> Iterator[tuple[str, str, str]]:
    skills = {skill for a in registry.agents.values() for skill in staffing.skills_of(a)}
    for name, step in runbook.steps.items():
        agent = registry.agents.get(step.agent or "")
        if step.agent and not agent:
            fix = suggest(step.agent, registry.agents, "Name a specialist's folder")
            yield name, f"there is no agent `{step.agent}`", fix
        elif agent and step.tool and step.tool not in agent.config.tools:
            yield name, f"`{agent.id}` has no tool `{step.tool}`", "Add it to that agent's `tools`"
        if step.skill and step.skill.casefold() not in skills:
            fix = suggest(step.skill, skills, "Add it to an agent's `skills`")
            yield name, f"no agent has the skill `{step.skill}`", fix
        if runbook.on and (step.ask or step.plan):
            fix = "Remove the step, or `on`"
            yield name, "a subscription has no requester to ask or to plan for", fix
        if step.until and not runbook.on:
            yield name, "only a subscription can wait for an event", "Add `on`, or remove the step"
