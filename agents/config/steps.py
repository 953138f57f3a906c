"""A graph of steps. An admin writes one in a runbook file, and a model writes one as a plan."""

import graphlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, PositiveInt, field_validator, model_validator

from agents.config.keys import Config, Subscribable, Words
from agents.config.values import BadValue, Ids

MOST_STEPS = 30

StepKind = Literal["ask", "task", "tool", "approval", "human", "plan", "until"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z][\w-]{0,39}$")]
Values = Mapping[str, Mapping[str, Any]]  # by step, then by name

GIVEN = ("request", "event")  # what a run knows before its first step
REQUEST = ("id", "requester", "name", "text", "summary")
# On any other kind of step, each of these keys would be ignored.
_ONLY_FOR: dict[str, tuple[StepKind, ...]] = {
    "agent": ("task", "tool", "human"),
    "skill": ("task",),
    "checks": ("task",),
    "reviews": ("task",),
    "arguments": ("tool",),
    "link": ("tool",),
    "approvers": ("approval",),
    "deliver": ("task", "tool"),
    "tokens": ("task", "plan"),
    "seconds": ("task", "plan"),
}
_REFERENCE = re.compile(r"\{\s*([\w-]+)\.([\w-]+)\s*\}")
_CONDITION = re.compile(r"(not\s+)?([\w-]+)\.([\w-]+)(?:\s*(==|!=)\s*(.+))?")


def _split(given: Any) -> Any:
    """`one, two` is a list of two."""
    is_one = isinstance(given, list) and len(given) == 1 and isinstance(given[0], str)
    return [part.strip() for part in given[0].split(",")] if is_one else given


class Question(Config):
    label: Words
    choices: Annotated[
        tuple[Annotated[Words, Field(max_length=75)], ...], BeforeValidator(_split)
    ] = Field(default=(), max_length=100)
    optional: bool = False

    @model_validator(mode="before")
    @classmethod
    def _label_alone(cls, keys: Any) -> Any:
        return {"label": keys} if isinstance(keys, str) else keys


class Checks(Config):
    """What code requires of a task's result, besides its not being empty."""

    min_words: int = Field(default=0, ge=0)
    contains: tuple[Words, ...] = ()
    cites: bool = False  # it rests on at least one passage
    reconciles: bool = False  # it has a table whose Total row is the sum of the others


class Step(Config):
    title: str = ""
    after: Annotated[tuple[Name, ...], BeforeValidator(_split)] = ()
    when: str = ""

    # Exactly one of these.
    ask: dict[Name, Question] | None = Field(default=None, min_length=1, max_length=20)
    task: str | None = None
    tool: str | None = None
    approval: str | None = None
    human: str | None = None
    plan: str | None = None
    until: Subscribable | None = None

    agent: str | None = None  # who does the task, holds the tool, or whose staff are the human
    skill: str | None = None  # for a task, in place of `agent`
    arguments: dict[str, Any] = Field(default_factory=dict)
    approvers: Ids = ()
    checks: Checks = Checks()
    reviews: Name | None = None  # runs only if that task failed its checks, and replaces its result
    deliver: bool = False  # the whole result is posted, not only its summary
    link: bool = False  # the address in a tool's result is shown on the card and in the thread
    tokens: PositiveInt | None = None
    seconds: PositiveInt | None = None

    @property
    def kind(self) -> StepKind:
        return self._kinds()[0]

    @property
    def brief(self) -> str:
        """The step's own text, with its references still in it."""
        return self.task or self.approval or self.human or self.plan or ""

    @property
    def needs(self) -> tuple[str, ...]:
        return (*self.after, self.reviews) if self.reviews else self.after

    def references(self) -> Iterator[tuple[str, str]]:
        yield from _REFERENCE.findall(json.dumps([self.brief, self.title, self.arguments]))
        if condition := _CONDITION.fullmatch(self.when):
            yield condition[2], condition[3]

    def compares(self) -> tuple[str, str, str] | None:
        """The step, name and value in a condition that has a value."""
        found = _CONDITION.fullmatch(self.when)
        return (found[2], found[3], found[5].strip("\"'")) if found and found[4] else None

    def applies(self, values: Values) -> bool:
        if self.reviews and values.get(self.reviews, {}).get("passed", True):
            return False
        if not (condition := _CONDITION.fullmatch(self.when)):
            return True
        negated, step, name, operator, wanted = condition.groups()
        value = _as_text(values.get(step, {}).get(name)).strip().casefold()
        if operator:
            holds = (value == wanted.strip("\"'").casefold()) == (operator == "==")
        else:
            holds = value not in ("", "no", "false", "0")
        return bool(holds != bool(negated))

    def _kinds(self) -> list[StepKind]:
        return [kind for kind in get_args(StepKind) if getattr(self, kind)]

    @field_validator("arguments")
    @classmethod
    def _unquoted_references(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        """YAML reads `{step.name}` without quotes as a mapping with one empty key."""

        def meant(value: Any) -> Any:
            empty = isinstance(value, dict) and len(value) == 1 and not any(value.values())
            written = f"{{{next(iter(value))}}}" if empty else ""
            return written if _REFERENCE.fullmatch(written) else value

        return {name: meant(value) for name, value in arguments.items()}

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if len(self._kinds()) != 1:
            kinds = ", ".join(get_args(StepKind))
            raise BadValue("a step does exactly one thing", f"Give one of {kinds}")
        for key, allowed in _ONLY_FOR.items():
            if key in self.model_fields_set and self.kind not in allowed:
                fix = f"Remove it, or move it to a step with `{'` or `'.join(allowed)}`"
                raise BadValue(f"`{key}` has no effect on a step with `{self.kind}`", fix)
        if self.when and not _CONDITION.fullmatch(self.when):
            fix = "Write `step.name`, `not step.name`, `step.name == value` or `step.name != value`"
            raise BadValue(f"`{self.when}` is not a condition", fix)
        if self.task and bool(self.agent) == bool(self.skill):
            raise BadValue("a task needs someone to do it", "Give either `agent` or `skill`")
        if self.tool and not self.agent:
            raise BadValue("a tool is called as an agent", "Give `agent`, one that lists the tool")
        return self


class Runbook(Config):
    name: Words
    phrases: tuple[Words, ...] = ()  # a request with one of these starts it
    unless: tuple[Words, ...] = ()  # in the same sentence, these rule a match out
    audience: Ids = ()  # who may start it
    on: Subscribable | None = None  # or else this event does, with nobody asking
    steps: dict[Name, Step] = Field(min_length=1, max_length=MOST_STEPS)


def graph_faults(steps: Mapping[str, Step]) -> Iterator[tuple[str, str, str]]:
    """The step, problem and fix for each way in which the steps do not fit together."""
    unknown = [(name, need) for name, s in steps.items() for need in s.needs if need not in steps]
    for name, need in unknown:
        yield name, f"there is no step `{need}`", f"Name one of {', '.join(steps)}"
    for name in steps.keys() & GIVEN:
        yield name, "that name is reserved", "Rename the step"
    if unknown:
        return
    earlier: dict[str, set[str]] = {}
    try:
        for name in order(steps):
            earlier[name] = {a for need in steps[name].needs for a in (need, *earlier[need])}
    except graphlib.CycleError as cycle:
        names = cycle.args[1]
        yield names[0], f"steps wait for each other: {' → '.join(names)}", "Remove one `after`"
        return
    for name, step in steps.items():
        for problem, fix in _input_faults(steps, step, earlier[name]):
            yield name, problem, fix


def _input_faults(
    steps: Mapping[str, Step], step: Step, earlier: set[str]
) -> Iterator[tuple[str, str]]:
    for other, field in step.references():
        known = REQUEST if other == "request" else other in steps and steps[other].ask
        if other not in earlier and other not in GIVEN:
            fix = "Add it to `after`" if other in steps else f"Name one of {', '.join(steps)}"
            yield f"`{other}` is not a step that comes before it", fix
        elif known and field not in known:
            yield f"`{other}` has no `{field}`", f"Use one of {', '.join(known)}"
    for name, other_step in steps.items():
        if other_step is not step and other_step.reviews in step.after and name not in earlier:
            yield f"`{name}` may replace `{other_step.reviews}`", f"Add `{name}` to `after`"


def order(steps: Mapping[str, Step]) -> Iterator[str]:
    return iter(graphlib.TopologicalSorter({n: s.needs for n, s in steps.items()}).static_order())


def fill(template: Any, values: Values) -> Any:
    """Put values in place of `{step.name}`, once: what is put in is never read as a reference."""
    match template:
        case str() if whole := _REFERENCE.fullmatch(template):
            return values.get(whole[1], {}).get(whole[2], "")
        case str():
            return _REFERENCE.sub(lambda m: _as_text(values.get(m[1], {}).get(m[2])), template)
        case dict():
            return {key: fill(value, values) for key, value in template.items()}
        case list():
            return [fill(value, values) for value in template]
    return template


def _as_text(value: object) -> str:
    return "" if value is None else str(value)
