"""Reading a desk's runbooks, and checking them against its agents and tools."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from agents.config import staffing, steps, validation, yamlfile
from agents.config.mistakes import InvalidDesk, Mistake, suggest
from agents.config.registry import Agent, Registry
from agents.config.steps import Runbook, Step

FOLDER = "runbooks"
_NEARLY_A_REFERENCE = re.compile(r"\{\{[\w .-]+\}\}|\{\s*[A-Za-z][\w-]*\s*\}")

Fault = tuple[str, str]  # the problem and the fix


def id_of(name: str) -> str:
    """A file's stem, or what someone typed after `/desk run`, as an id."""
    return "-".join(name.lower().replace("_", " ").split())


def load(
    registry: Registry, files: list[Path], agents: Mapping[Path, Agent], mistakes: list[Mistake]
) -> dict[str, Runbook]:
    """The runbooks by id, and one for each event that an agent subscribes to."""
    runbooks = {}
    for file in files:
        if (id := id_of(file.stem)) in runbooks:
            mistakes.append(Mistake(file, "", f"another runbook is `{id}` too", "Rename one file"))
        try:
            runbook = runbooks[id] = validation.validate(Runbook, yamlfile.read(file), file)
        except InvalidDesk as invalid:
            mistakes += invalid.mistakes
            continue
        if runbook.on and (runbook.phrases or runbook.audience):
            problem = "a subscription is started by its event, never by a person"
            mistakes.append(Mistake(file, "on", problem, "Remove it, or `phrases` and `audience`"))
        mistakes += [Mistake(file, f"steps.{n}", *told) for n, *told in _faults(registry, runbook)]
    for file, agent in agents.items():
        for event, task in agent.config.on.items():
            step = Step(task=task, agent=agent.id, deliver=True)
            runbook = Runbook(name=agent.config.name, on=event, steps={"task": step})
            runbooks[f"{agent.id}/{event}"] = runbook
            faults = _faults(registry, runbook)
            mistakes += [Mistake(file, f"on.{event}", *told) for _, *told in faults]
    return runbooks


def _faults(registry: Registry, runbook: Runbook) -> Iterator[tuple[str, str, str]]:
    yield from steps.graph_faults(runbook.steps)
    for name, step in runbook.steps.items():
        for check in (_staffing_faults, _value_faults):
            for problem, fix in check(registry, runbook, step):
                yield name, problem, fix


def _staffing_faults(registry: Registry, runbook: Runbook, step: Step) -> Iterator[Fault]:
    skills = {skill for a in registry.agents.values() for skill in staffing.skills_of(a)}
    agent = registry.agents.get(step.agent or "")
    if step.agent and not agent:
        fix = suggest(step.agent, registry.agents, "Name a specialist's folder")
        yield f"there is no agent `{step.agent}`", fix
    elif agent and step.tool and step.tool not in agent.config.tools:
        fix = suggest(step.tool, agent.config.tools, "Add it to that agent's `tools`")
        yield f"`{agent.id}` has no tool `{step.tool}`", fix
    elif step.tool:
        yield from _argument_faults(registry, step.tool, step)
    if step.skill and step.skill.casefold() not in skills:
        fix = suggest(step.skill, skills, "Add it to an agent's `skills`")
        yield f"no agent has the skill `{step.skill}`", fix
    if runbook.on and (step.ask or step.plan or (step.approval and not step.approvers)):
        yield "a subscription has no requester to ask or to plan for", "Remove the step, or `on`"
    if step.until and not runbook.on:
        yield "only a subscription can wait for an event", "Add `on`, or remove the step"


def _argument_faults(registry: Registry, tool: str, step: Step) -> Iterator[Fault]:
    """Only a function's parameters are known before the desk runs."""
    if not (function := registry.catalogue.functions.get(tool)):
        return
    schema, identity = function.signature.schema, registry.catalogue.tools[tool].identity
    takes = [name for name in schema["properties"] if name != identity]
    for name in step.arguments:
        if name not in takes:
            fix = suggest(name, takes, f"It takes {', '.join(takes) or 'none'}")
            yield f"`{tool}` takes no argument `{name}`", fix
    for name in schema.get("required", ()):
        if name not in (identity, *step.arguments):
            yield f"`{tool}` needs `{name}`", "Add it to `arguments`"


def _value_faults(registry: Registry, runbook: Runbook, step: Step) -> Iterator[Fault]:
    for written in _NEARLY_A_REFERENCE.findall(f"{step.brief} {step.arguments}"):
        yield f"`{written}` would not be filled in", "Write it as {step.name}"
    for name in sorted({name for name, _ in step.references()} & runbook.steps.keys()):
        owner = registry.agents.get(runbook.steps[name].agent or "")
        if owner and owner.config.private and owner.id != step.agent:
            yield f"the result of `{name}` is private to `{owner.id}`", "Remove the reference"
    if compared := step.compares():
        name, field, value = compared
        asked = runbook.steps[name].ask if name in runbook.steps else None
        choices = asked[field].choices if asked and field in asked else ()
        if choices and value.casefold() not in map(str.casefold, choices):
            yield f"`{value}` is not one of the choices", f"Use one of {', '.join(choices)}"
