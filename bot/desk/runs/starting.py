"""The ways in which a run starts: a request, a proposed call, a button, a command or an event."""

import contextlib
from typing import Any

from sqlalchemy import select

from agents.config.registry import Agent
from agents.config.runbooks import id_of
from agents.config.steps import Runbook, Step
from agents.routing import phrases
from agents.tools.calls import Call, Caller, Spec
from bot.desk.core import case as cases
from bot.desk.core import people, placement, targets
from bot.desk.core import work as works
from bot.desk.core.case import Case, owner_of
from bot.desk.core.desk import Desk, Refused
from bot.desk.runs import engine, posts, tasks
from bot.desk.runs import flow as flows
from bot.desk.runs.flow import BUTTON, LONGEST_CHAIN, PLAN, PROPOSED, step_of
from bot.domain import secrets
from bot.domain.commands import Command
from bot.domain.inputs import SlashCommand
from bot.store.tables import Event, Progress, Role, Run, Session
from bot.views.content import Content, Form, Line, Question, Strong, line


def startable(desk: Desk, identities: frozenset[str]) -> dict[str, Runbook]:
    return {
        id: runbook
        for id, runbook in desk.registry.runbooks.items()
        if not runbook.on and (not runbook.audience or not identities.isdisjoint(runbook.audience))
    }


def matching(desk: Desk, text: str, identities: frozenset[str]) -> str | None:
    for id, runbook in startable(desk, identities).items():
        unless = phrases.compiled(runbook.unless)
        if phrases.compiled(runbook.phrases).occur_in(text, unless=unless):
            return id
    return None


def needs_discretion(desk: Desk, runbook: Runbook) -> bool:
    agents = [desk.agent(step.agent or "") for step in runbook.steps.values()]
    return bool(runbook.audience) or any(a.config.private or a.config.audience for a in agents)


async def runbook(case: Case, id: str) -> None:
    """Asking again while it is under way shows where it stands, and starts no second one."""
    if under_way := [flow for flow in await flows.under_way(case) if flow.run.source == id]:
        (flow,) = under_way
        posts.remove_checklist(case, flow)
    else:
        chosen = case.desk.registry.runbooks[id]
        flow = await engine.start(case, id, chosen.name, chosen.steps)
    await engine.advance(case, flow)


async def plan(case: Case) -> None:
    step = Step(plan="{request.text}", title=case.words.plain("plan_title"))
    await engine.advance(
        case, await engine.start(case, PLAN, case.words.plain("plan_name"), {"plan": step})
    )


async def proposed(case: Case, agent: Agent, call: Call) -> None:
    step = _tool_step(case.desk, agent, call.tool, call.arguments)
    if await _is_pending(case, step):
        return
    told = case.words.plain("tool_proposed", title=step.title)
    case.remember(
        Role.AGENT, agent.id, told, agent, case.session.visibility.owned_by(owner_of(agent))
    )
    flow = await engine.start(case, PROPOSED, step.title, {"call": step})
    tasks.propose(case, flow, flow.tasks[0], call)
    await engine.advance(case, flow)


async def act(desk: Desk, command: Command) -> Form | None:
    """The button on an article that describes an action: a form for the tool, with no model."""
    agent_id, tool = command.details
    session, agent = await targets.row(desk, Session, command), desk.agent(agent_id)
    if command.actor.person != session.requester:
        raise Refused(desk.words("only_requester"))
    identities = await people.identities(desk, session.platform, session.requester)
    caller = Caller(agent, session.requester, identities, frozenset({tool}))
    specs = await desk.gateway.offered(desk.registry, caller)
    words = desk.wording.words(session.locale)
    if not specs or session.with_staff:
        raise Refused(words("stale_button"))
    questions = _questions(specs[0])
    if command.answers is None:
        return Form(specs[0].config.label or tool, words.plain("form_submit"), questions)
    arguments = {q.name: secrets.mask(command.answers.get(q.name, "").strip()) for q in questions}
    async with cases.opened(desk, session.id) as case:
        await case.reopen(command.actor.person, afresh=False)
        step = _tool_step(desk, agent, tool, arguments)
        if not await _is_pending(case, step):
            await engine.advance(case, await engine.start(case, BUTTON, step.title, {"call": step}))
    return None


async def typed(desk: Desk, given: SlashCommand) -> Content:
    """`run NAME` starts a runbook in the person's direct messages."""
    place = await desk.platforms[given.platform].directory.direct(given.person)
    audience = await people.audience(desk, place, given.person)
    runbooks = {} if audience.outsider else startable(desk, audience.requester)
    id = id_of(given.text)
    if id not in runbooks:
        names = ", ".join(f"{id} ({runbook.name})" for id, runbook in runbooks.items())
        raise Refused(desk.words("run_usage", names=names) if names else desk.words("run_none"))
    async with works.begin(desk) as work:
        case = await cases.start(work, place, given.person)
        case.session.locale = audience.person.locale if audience.person else None
        await placement.take_direct(case, place)
        case.record("opened", actor=given.person)
        await runbook(case, id)
    return line(case.words("run_started", name=runbooks[id].name))


async def on_event(desk: Desk, key: str, _attempts: int) -> None:
    """Start the event's subscribers, once each, and wake the runs that were waiting for it."""
    async with desk.reading() as db:
        event = await db.get(Event, int(key))
    if event is None or event.session_id is None:
        return
    with contextlib.suppress(Refused):
        async with cases.opened(desk, event.session_id) as case:
            for flow in await flows.under_way(case, subscriptions=True):
                for task in flow.tasks:
                    if task.progress is Progress.WAITING and step_of(task).until:
                        await tasks.check_awaited(case, flow, task)
                        await engine.advance(case, flow)
            await _subscribe(case, event)


async def _subscribe(case: Case, event: Event) -> None:
    depth = max(case.session.depth, event.codes.get("depth", 0)) + 1
    if case.session.private_to or case.agent.config.audience or depth > LONGEST_CHAIN:
        return
    started = set(await case.work.db.scalars(select(Run.source).where(Run.cause == event.id)))
    for id, subscriber in case.desk.registry.runbooks.items():
        if subscriber.on == event.kind and id not in started:
            flow = await engine.start(
                case, id, subscriber.name, subscriber.steps, cause=event.id, depth=depth
            )
            await engine.advance(case, flow)


async def _is_pending(case: Case, step: Step) -> bool:
    """If the same call is under way, say so, in place of a second card that would run it twice."""
    calls = (step_of(flow.tasks[0]) for flow in await flows.under_way(case) if flow.single_call)
    if pending := any((c.tool, c.arguments) == (step.tool, step.arguments) for c in calls):
        case.say(Line(case.words("tool_pending", title=Strong(step.title))))
    return pending


def _tool_step(desk: Desk, agent: Agent, tool: str, arguments: dict[str, Any]) -> Step:
    title = desk.registry.catalogue.tools[tool].label or tool.replace("_", " ").capitalize()
    return Step(title=title, tool=tool, agent=agent.id, arguments=dict(arguments))


def _questions(spec: Spec) -> tuple[Question, ...]:
    questions = []
    for name, field in spec.schema.get("properties", {}).items():
        choices = ["Yes", "No"] if field.get("type") == "boolean" else field.get("enum", ())
        questions.append(
            Question(
                name,
                field.get("description") or name.replace("_", " ").capitalize(),
                choices=tuple((str(choice), str(choice)) for choice in choices),
                optional=name not in spec.schema.get("required", ()),
            )
        )
    return tuple(questions)
