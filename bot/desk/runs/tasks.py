"""A task's job: read it, perform it, and commit if nothing has changed."""

import contextlib
import dataclasses
import datetime
from typing import Any

from sqlalchemy import select

from agents import tracing
from agents.config.keys import PricedModel
from agents.session.handoff import brief
from agents.session.turn import Propose, Reason, Trail
from agents.tools.calls import Call
from bot.desk.core import accounts, people, placement
from bot.desk.core import case as cases
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk, Refused
from bot.desk.core.work import RESUME
from bot.desk.runs import engine
from bot.desk.runs import flow as flows
from bot.desk.runs import posts as showing
from bot.desk.runs.flow import Flow, step_of
from bot.desk.runs.performing import (
    Failed,
    Finished,
    NeedsApproval,
    NeedsPerson,
    Outcome,
    Performer,
    Planned,
    Staffed,
    Waits,
)
from bot.desk.support import cards, escalations
from bot.domain.places import Place
from bot.store import queries
from bot.store.queue import Later
from bot.store.tables import (
    Artifact,
    Ending,
    Escalation,
    Event,
    Message,
    Post,
    Progress,
    Role,
    Sending,
    Session,
    Task,
)
from bot.views.content import Line, Link, Quote, Strong

CRASHES_BEFORE_A_PERSON = 3
LONGEST_ON_A_CARD = 500  # characters; a card cuts off the rest
LONGEST_SHOWN = 6000  # characters of arguments; an approver must see all of them


async def run(desk: Desk, key: str, crashes: int) -> None:
    with contextlib.suppress(Refused):  # the session has been erased
        flow, task = await flows.peek(desk, int(key))
        if task.progress not in (Progress.READY, Progress.CALLING):
            return
        session = await cases.peek(desk, task.session_id)
        about = {"desk.session": session.id, "desk.task": task.id, "desk.step": step_of(task).kind}
        with tracing.span("task", about, parent=session.trace):
            performer = await _read(desk, session, flow, task)
            if outcome := await _perform(performer, crashes):
                await _commit(performer, outcome)


async def resume(desk: Desk, key: str, _attempts: int) -> None:
    """An escalation has ended, or a task's has begun. What was waiting for that goes on."""
    with contextlib.suppress(Refused):
        session = await cases.peek(desk, int(key))
        async with cases.opened(desk, session.id) as case:
            for flow in await flows.under_way(case):
                await engine.advance(case, flow)
        async with desk.reading() as db:
            seen = await db.scalar(select(Task).where(Task.child_id == session.id))
        if seen:
            async with flows.opened(desk, seen) as (case, flow, task):
                await _take_back(case, flow, task)


async def _read(desk: Desk, session: Session, flow: Flow, task: Task) -> Performer:
    audience = await people.audience(desk, cases.place_of(session), session.requester)
    asked = select(Message.text).where(Message.session_id == session.id, ~Message.private)
    asked = asked.where(Message.role == Role.REQUESTER, Message.turn.is_not(None))
    async with desk.reading() as db:
        gauges = await queries.gauges(db, session.requester, desk.clock())
        event = await db.get(Event, flow.run.cause) if flow.run.cause else None
        escalation = await db.get(Escalation, event.codes.get("escalation", 0)) if event else None
        this_turn = Message.turn <= flow.run.turn if event else Message.turn == flow.run.turn
        said = (await db.scalars(asked.where(this_turn).order_by(Message.id).limit(20))).all()
    # A subscription is told no more than a card would show.
    sealed = event is not None and (escalation.sealed if escalation else session.direct)
    if event and session.direct and step_of(task).task:  # its result goes to its own team
        theirs = desk.channel_of(desk.agent(task.agent or ""), session.platform)
        sealed |= escalation is None or escalation.channel != theirs
    text = "" if sealed else "\n".join(said)
    given: dict[str, dict[str, Any]] = {
        "request": {
            "id": session.id,
            "requester": session.requester,
            "name": audience.person.name if audience.person else "",
            "text": text,
            "summary": brief(text)[:200],
        },
        "event": {**event.codes, "agent": event.agent, "id": event.id} if event else {},
    }
    trail = Trail(desk.agent(task.agent or ""), discreet=audience.overheard)
    return Performer(desk, session, flow, task, given, audience, gauges, trail)


async def _perform(performer: Performer, crashes: int) -> Outcome | None:
    desk, task = performer.desk, performer.task
    if crashes >= CRASHES_BEFORE_A_PERSON and task.progress is not Progress.CALLING:
        return NeedsPerson(performer.flow.title(task), Reason.CRASHED)
    if task.call is None:
        return await performer.perform()
    call = Call(**task.call)
    if task.progress is Progress.CALLING:
        return performer.unknown(call)  # an earlier attempt sent it and never came back
    config = desk.registry.catalogue.tools.get(call.tool)
    if config and not config.read_only:
        # Committed before the call, so that no later attempt can make it again.
        async with flows.opened(desk, task) as (case, _, locked):
            if locked.version != task.version:
                return None
            engine.move(case, locked, Progress.CALLING)
        task.version = locked.version
    return await performer.send(call)


async def _commit(performer: Performer, outcome: Outcome) -> None:
    desk, session, trail = performer.desk, performer.session, performer.trail
    if isinstance(outcome, Propose):
        trail.discreet |= desk.registry.catalogue.tools[outcome.call.tool].private_data
    moving = trail.discreet and not (session.direct or performer.flow.silent)
    direct = None
    if moving or isinstance(outcome, NeedsPerson):
        direct = await desk.platforms[session.platform].directory.direct(session.requester)
    async with flows.opened(desk, performer.task) as (case, flow, task):
        if task.version == performer.task.version:
            if moving and direct and not case.session.direct:
                await placement.go_direct(case, direct)
            _charge(case, flow, task, trail)
            while trail.artifacts:  # stored now, since the run's outcome may deliver one
                made = dataclasses.asdict(trail.artifacts.pop())
                await case.work.db.merge(Artifact(session_id=session.id, **made))
            await _apply(case, flow, task, outcome, direct)
            await engine.advance(case, flow)
        await accounts.account(case.work, session.id, trail, performer.gauges)


def _charge(case: Case, flow: Flow, task: Task, trail: Trail) -> None:
    large: PricedModel = case.desk.config.tiers.large
    for _, usage in trail.usage:
        task.tokens += usage.tokens
        task.cost_usd += usage.cost_usd
        task.large_cost_usd += usage.cost_on(large)
    if not flow.silent:
        case.involve(trail.agent)
        case.session.restricted |= trail.restricted


async def _apply(
    case: Case, flow: Flow, task: Task, outcome: Outcome, direct: Place | None
) -> None:
    step = step_of(task)
    match outcome:
        case Finished(values, tainted):
            task.tainted = tainted
            engine.move(case, task, Progress.DONE, **values)
            if step.link:
                await _show_link(case, flow, task)
        case Failed(why, code):
            engine.move(case, task, Progress.FAILED, why=why, code=code)
        case Planned(steps):
            inherited = any(need.tainted for need in flow.cited(task))
            await engine.add(case, flow, steps, plan=task.name)
            for part in flow.parts(task):
                part.tainted = inherited
            engine.move(case, task, Progress.PENDING)
        case Staffed(agent):
            task.step = {**task.step, "agent": agent.id, "skill": None}
            task.agent, task.private = agent.id, agent.config.private
            engine.move(case, task, Progress.READY)
        case Propose(call):
            await propose(case, flow, task, call)
        case NeedsApproval(text):
            await _ask_approval(case, flow, task, text, step.approvers)
        case NeedsPerson():
            assert direct
            await _give_to_staff(case, flow, task, outcome, direct)
        case Waits() if step.ask:
            _wait(case, task)
            showing.ask_for_answers(case, flow, task)
        case Waits():
            engine.move(case, task, Progress.WAITING)
            await check_awaited(case, flow, task)


async def propose(case: Case, flow: Flow, task: Task, call: Call) -> None:
    """Commit the exact call. It is made by a later job, once it has any approval that it needs."""
    task.call = dataclasses.asdict(call)
    if not call.needs_approval:
        engine.move(case, task, Progress.READY)
    elif len(showing.arguments_shown(task.call)) > LONGEST_SHOWN:
        engine.move(case, task, Progress.FAILED, why="too_long")
    else:
        await _ask_approval(case, flow, task, "", call.approvers)


async def check_awaited(case: Case, flow: Flow, task: Task) -> None:
    """The event may have come before the task began to wait, so look in the audit trail."""
    since = select(Event).where(Event.session_id == task.session_id, Event.id > flow.run.cause)
    first = since.where(Event.kind == step_of(task).until).order_by(Event.id).limit(1)
    if event := await case.work.db.scalar(first):
        engine.move(case, task, Progress.DONE, **event.codes)


async def _ask_approval(
    case: Case, flow: Flow, task: Task, text: str, named: tuple[str, ...]
) -> None:
    session = case.session
    approvers = await people.expand(case.desk, session.platform, named) - {session.requester}
    if named and not approvers:
        engine.move(case, task, Progress.FAILED, why="no_approver")
        return
    _wait(case, task)
    case.record("approval_asked", agent=task.agent, task=task.id)
    showing.ask_for_approval(case, flow, task, text, sorted(approvers))


def _wait(case: Case, task: Task) -> None:
    engine.move(case, task, Progress.WAITING)
    task.due_at = case.work.now + datetime.timedelta(hours=case.desk.config.timers.approval_hours)


async def _give_to_staff(
    case: Case, flow: Flow, task: Task, needed: NeedsPerson, direct: Place
) -> None:
    """A child session, which holds this task's words and nothing else of the request."""
    session, team = case.session, case.desk.agent(task.agent or "")
    child = await cases.start(case.work, direct, session.requester, parent=session.id)
    child.session.locale, child.session.trace = session.locale, session.trace
    # Checking on a subscription's call must not set off that call again.
    unknown = flow.silent and needed.reason is Reason.UNKNOWN_RESULT
    child.session.depth = flows.LONGEST_CHAIN if unknown else flow.run.depth
    child.remember(Role.REQUESTER, session.requester, needed.text, team)
    if not flow.silent:
        child.say(Line(child.words("task_for_staff", title=Strong(flow.title(task)))))
        case.work.enqueue(RESUME, child.session.id)
    sealed = (
        session.direct and flow.run.source == flows.PLAN and not task.plan
    )  # no team was chosen
    escalation = await escalations.open_for(child, team, needed.reason, sealed=sealed)
    if sealed:
        escalations.ask_for_team(child)
    elif len(needed.text) > LONGEST_ON_A_CARD:
        cards.under(child, escalation, Quote(needed.text))
    engine.move(case, task, Progress.WAITING)
    task.child_id = child.session.id


async def _into_thread(child: Case) -> None:
    """Once the requester has been told of it, a child session goes on under that note."""
    session = child.session
    posts = select(Post).where(Post.session_id == session.id).order_by(Post.position)
    note = await child.work.db.scalar(posts.where(Post.conversation == session.conversation))
    if note and note.state is Sending.PENDING:
        raise Later(1)
    if note and note.ref and not session.thread:
        await child.bind(Place(session.platform, session.conversation, note.ref, direct=True))


async def _take_back(case: Case, flow: Flow, task: Task) -> None:
    child = await cases.lock(case.work, task.child_id or 0)
    if task.progress is not Progress.WAITING or child is None:
        return
    if child.session.with_staff:
        await _into_thread(child)
        return
    if child.session.ending in (Ending.RESOLVED, Ending.SOLVED):
        replies = [m for m in await child.messages() if m.role is Role.STAFF]
        task.private |= any(reply.private for reply in replies)
        task.agent = child.session.agent if task.private else task.agent
        if child.session.private_to and not flow.silent:
            case.involve(child.agent)
        # What staff wrote in a direct message is not repeated in a channel.
        shown = replies and (case.session.direct or flow.silent)
        engine.move(
            case,
            task,
            Progress.DONE,
            summary=brief(replies[-1].text) if shown else case.words.plain("task_by_staff"),
        )
    else:
        engine.move(case, task, Progress.FAILED, why="unresolved")
    await engine.advance(case, flow)


async def _show_link(case: Case, flow: Flow, task: Task) -> None:
    url = str(task.result.get("url") or task.result["summary"]).strip()
    label = str(task.result.get("id") or case.words.plain("run_link_label"))[:100]
    if not url.startswith(("https://", "http://")) or len(url) > 1000:
        return
    case.say(Line(case.words("run_link", link=Link(url, label))))
    cause = await case.work.db.get(Event, flow.run.cause or 0)
    if cause and (
        escalation := await case.work.db.get(Escalation, cause.codes.get("escalation", 0))
    ):
        escalation.link = {"url": url, "label": label}
        await cards.refresh(case, escalation)
