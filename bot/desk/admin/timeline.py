"""A session's events, handoffs and model calls, as one story. None of it is anyone's words."""

import contextlib
import datetime
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy import select

from agents.session.handoff import Why
from bot.desk.admin import layout
from bot.desk.core.desk import Desk
from bot.store.tables import Escalation, Event, Handoff, ModelCall, Session, Task
from bot.views.content import Mention, Moment, Span, Text, clipped, joined
from bot.views.units import Unit, tier_of
from bot.views.wording import Words

Step = Event | Handoff | ModelCall
Row = TypeVar("Row", Event, Handoff, ModelCall, Escalation, Task)

_PEOPLE = ("claimer", "contact")  # codes that hold a person's id
_OPENINGS = ("opened", "reopened", "rerouted")
_WITHIN_A_VISIT = ("looked_up", "tool_called", "check_failed", "model_failed", "signal")


@dataclass(frozen=True, slots=True)
class History:
    events: Sequence[Event]
    handoffs: Sequence[Handoff]
    calls: Sequence[ModelCall]
    escalations: Sequence[Escalation]
    tasks: Sequence[Task]


async def read(desk: Desk, session: Session) -> History:
    """A private specialist's dropped draft leaves rows in a session that never became private."""
    private = {agent.id for agent in desk.registry.agents.values() if agent.config.private}
    hidden = private - {session.private_to}

    async def rows(table: type[Row]) -> Sequence[Row]:
        own = select(table).where(table.session_id == session.id)
        async with desk.reading() as db:
            return (await db.scalars(own.order_by(table.id))).all()

    return History(
        [event for event in await rows(Event) if event.agent not in hidden],
        await rows(Handoff),
        [call for call in await rows(ModelCall) if call.agent not in hidden],
        await rows(Escalation),
        [task for task in await rows(Task) if task.agent not in hidden],
    )


def ordered(history: History) -> list[Step]:
    """A turn's rows all bear the time of its commit, so its handoffs give their order."""
    arrivals: dict[tuple[datetime.datetime, str | None], int] = {}
    for passed in history.handoffs:
        arrivals.setdefault((passed.at, passed.source), 0)
        arrivals.setdefault((passed.at, passed.target), passed.id)

    def position(step: Step) -> tuple[datetime.datetime, float, int]:
        if isinstance(step, Handoff):
            return step.at, step.id, 0
        arrival = arrivals.get((step.at, step.agent), 0)
        if isinstance(step, ModelCall):
            return step.at, arrival, 1
        if step.kind in _WITHIN_A_VISIT:
            return step.at, arrival, 2 + _WITHIN_A_VISIT.index(step.kind)
        return step.at, -1 if step.kind in _OPENINGS else float("inf"), 0

    # A reroute is also an event, which says who did it.
    handoffs = (passed for passed in history.handoffs if passed.why != Why.REROUTED)
    steps: list[Step] = [*history.events, *handoffs, *history.calls]
    return sorted(steps, key=position)


def lines(desk: Desk, steps: Sequence[Step]) -> Iterator[Text]:
    for _, group in itertools.groupby(steps, lambda step: step.at.replace(second=0, microsecond=0)):
        together = list(group)
        yield (Moment(together[0].at),)
        yield from (("• ", *_describe(desk, step)) for step in together)


def handoff(desk: Desk, passed: Handoff) -> Text:
    source, target = layout.name_of(desk, passed.source), layout.name_of(desk, passed.target)
    why = _code(desk.words, "why", passed.why)
    return desk.words("step_handoff", source=source, target=target, why=why)


def _describe(desk: Desk, step: Step) -> Text:
    match step:
        case Handoff():
            return handoff(desk, step)
        case Event():
            return _event(desk, step)
        case ModelCall():
            read = step.input_tokens + step.cache_read_tokens + step.cache_write_tokens
            tier = tier_of(desk.config, step.model)
            return desk.words(
                "step_call",
                agent=layout.name_of(desk, step.agent),
                model=f"{step.model} ({tier})" if tier else step.model,
                read=f"{read:,}",
                written=f"{step.output_tokens:,}",
                cost=Unit.DOLLARS.show(step.cost_usd),
            )


def _event(desk: Desk, event: Event) -> Text:
    """In its own wording if it has any, and otherwise from its kind and codes."""
    words = desk.words
    codes = {name: _code(words, name, value) for name, value in event.codes.items()}
    known: dict[str, Span | Text] = {}
    if event.agent:
        known |= {"agent": layout.name_of(desk, event.agent), "team": desk.agent(event.agent).team}
    if source := event.codes.get("source"):
        known["source"] = layout.name_of(desk, source)
    by = [words("step_by", who=Mention(event.actor))] if event.actor else []
    with contextlib.suppress(KeyError):
        return joined(" · ", [words(f"event_{event.kind}", **codes | known), *by])
    details = [(f"{_spaced(name)}: ", *value) for name, value in codes.items()]
    agent = [known["agent"]] if event.agent else []
    return joined(" · ", [_spaced(event.kind).capitalize(), *agent, *details, *by])


def _code(words: Words, name: str, value: object) -> Text:
    if name in _PEOPLE and value:
        return (Mention(str(value)),)
    key = f"{name}_{value}" if name in ("reason", "priority") else f"code_{name}_{value}"
    if key in words.templates:
        return (words.templates[key],)
    listed = value if isinstance(value, list) else [value]
    return (clipped(", ".join(map(str, listed)), 100),)


def _spaced(code: str) -> str:
    return code.replace("_", " ")
