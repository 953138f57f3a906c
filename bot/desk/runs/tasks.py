"""A task's job: read it, perform it, and commit if nothing has changed."""

import contextlib
import dataclasses
import datetime
import functools
from typing import Any, NamedTuple

from sqlalchemy import select

from agents import tracing
from agents.config.keys import PricedModel
from agents.session.handoff import brief
from agents.session.turn import Propose, Reason, Trail
from agents.tools.calls import Call
from bot.desk.core import case as cases
from bot.desk.core import disclosure, jobs, people, placement
from bot.desk.core.case import Case, owner_of
from bot.desk.core.desk import Desk, Refused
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
from bot.desk.support import cards, escalations, sharing
from bot.domain import events, visibility
from bot.domain.places import Place
from bot.domain.session import Ending
from bot.domain.visibility import (
    DIRECT,
    OPEN,
    RESTRICTED,
    Anyone,
    Staff,
    Viewer,
    Visibility,
    may_see,
)
from bot.store import queries
from bot.store.queue import Later
from bot.store.tables import (
    Artifact,
    Escalation,
    Event,
    Message,
    Post,
    Progress,
    Role,
    Sending,
    Session,
    Task,
    new_token,
)
from bot.views.content import Line, Link, Quote, Strong

RESUME = "resume"
LONGEST_ON_A_CARD = 500  # characters; a card cuts off the rest
LONGEST_SHOWN = 6000  # characters of arguments; an approver must see all of them


class _Done(NamedTuple):
    outcome: Outcome
    direct: Place | None  # the requester's direct messages, if they are needed
    moves: bool  # the session must go there
    approvers: frozenset[str]


async def run(desk: Desk, key: str, crashes: int) -> None:
    with contextlib.suppress(Refused):  # the session has been erased
        flow, task = await flows.peek(desk, int(key))
        if task.progress not in (Progress.READY, Progress.CALLING):
            return
        session = await cases.peek(desk, task.session_id)
        about = {"desk.session": session.id, "desk.task": task.id, "desk.step": step_of(task).kind}
        with tracing.span("task", about, parent=session.trace):
            performer = await _read(desk, session, flow, task)
            await jobs.run(
                desk,
                session.id,
                performer.trail,
                performer.gauges,
                think=_think(performer, crashes),
                commit=functools.partial(_commit, performer),
            )


async def on_escalation_ended(case: Case, _: events.EscalationEnded) -> None:
    case.work.enqueue(RESUME, case.session.id)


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
    asked = select(Message).where(Message.session_id == session.id, Message.role == Role.REQUESTER)
    async with desk.reading() as db:
        gauges = await queries.gauges(db, session.requester, desk.clock())
        event = await db.get(Event, flow.run.cause) if flow.run.cause else None
        escalation = await db.get(Escalation, event.codes.get("escalation", 0)) if event else None
        this_turn = Message.turn <= flow.run.turn if event else Message.turn == flow.run.turn
        said = (await db.scalars(asked.where(this_turn).order_by(Message.id).limit(20))).all()
    viewer = (
        _subscriber(desk, session, task, escalation)
        if event
        else visibility.Model(task.agent or "")
    )
    text = "\n".join(message.text for message in disclosure.messages(said, viewer))
    if event and said and not text:
        text = desk.words.plain("not_shared")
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
    trail = Trail(desk.agent(task.agent))
    return Performer(desk, session, flow, task, given, audience, gauges, trail)


def _subscriber(desk: Desk, session: Session, task: Task, escalation: Escalation | None) -> Viewer:
    """A subscription is told no more than a card would show where its result goes."""
    if escalation is None:
        return Anyone()
    theirs = desk.channel_of(desk.agent(task.agent), session.platform)
    goes_elsewhere = step_of(task).task and theirs != escalation.channel
    return Anyone() if goes_elsewhere else Staff(escalation.team)


async def _think(performer: Performer, crashes: int) -> _Done | None:
    """Perform the task, and look up whatever its commit will need."""
    desk, session, trail = performer.desk, performer.session, performer.trail
    if (outcome := await _perform(performer, crashes)) is None:
        return None
    if isinstance(outcome, Propose):
        trail.discreet |= desk.registry.catalogue.tools[outcome.call.tool].private_data
    moves = not performer.flow.silent and visibility.must_go_direct(
        DIRECT if trail.discreet else OPEN,
        in_direct=session.direct,
        overheard=performer.audience.overheard,
    )
    direct, approvers = None, frozenset[str]()
    if moves or isinstance(outcome, NeedsPerson):
        direct = await desk.platforms[session.platform].directory.direct(session.requester)
    if isinstance(outcome, NeedsApproval):
        approvers = await people.expand(desk, session.platform, outcome.approvers)
    return _Done(outcome, direct, moves, approvers - {session.requester})


async def _perform(performer: Performer, crashes: int) -> Outcome | None:
    desk, task = performer.desk, performer.task
    if crashes >= jobs.CRASHES_BEFORE_A_PERSON and task.progress is not Progress.CALLING:
        return NeedsPerson(performer.flow.title(task), Reason.CRASHED)
    if task.call is None:
        return await performer.perform()
    call = Call(**task.call)
    if flows.is_unapproved(task):
        return NeedsApproval("", tuple(call.approvers))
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


async def _commit(performer: Performer, case: Case, done: _Done | None) -> None:
    flow, trail = await flows.again(case, performer.task), performer.trail
    task = flow.task(performer.task.id)
    if done is None or task.version != performer.task.version:
        return
    if done.moves and done.direct and not case.session.direct:
        await placement.go_direct(case, done.direct)
    _charge(case, flow, task, trail)
    while trail.artifacts:  # stored now, since the run's outcome may deliver one
        made = dataclasses.asdict(trail.artifacts.pop())
        await case.work.db.merge(Artifact(session_id=case.session.id, **made))
    await _apply(case, flow, task, done)
    await engine.advance(case, flow)


def _charge(case: Case, flow: Flow, task: Task, trail: Trail) -> None:
    large: PricedModel = case.desk.config.tiers.large
    for _, usage in trail.usage:
        task.tokens += usage.tokens
        task.cost_usd += usage.cost_usd
        task.large_cost_usd += usage.cost_on(large)
    if not flow.silent:
        case.include((RESTRICTED if trail.restricted else OPEN).owned_by(owner_of(trail.agent)))


async def _apply(case: Case, flow: Flow, task: Task, done: _Done) -> None:
    step = step_of(task)
    match outcome := done.outcome:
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
            propose(case, flow, task, call)
        case NeedsApproval(_, named) if named and not done.approvers:
            engine.move(case, task, Progress.FAILED, why="no_approver")
        case NeedsApproval(text):
            _ask_approval(case, flow, task, text, done.approvers)
        case NeedsPerson():
            assert done.direct
            await _give_to_staff(case, flow, task, outcome, done.direct)
        case Waits() if step.ask:
            _wait(case, task)
            showing.ask_for_answers(case, flow, task)
        case Waits():
            engine.move(case, task, Progress.WAITING)
            await check_awaited(case, flow, task)


def propose(case: Case, flow: Flow, task: Task, call: Call) -> None:
    """Commit the exact call. It is made by a later job, once it has any approval that it needs."""
    task.call = dataclasses.asdict(call)
    if call.needs_approval and len(showing.arguments_shown(task.call)) > LONGEST_SHOWN:
        engine.move(case, task, Progress.FAILED, why="too_long")
    elif call.needs_approval and not call.approvers:
        _ask_approval(case, flow, task, "", frozenset())
    else:  # its job looks up the approvers, if it has any
        engine.move(case, task, Progress.READY)


async def check_awaited(case: Case, flow: Flow, task: Task) -> None:
    """The event may have come before the task began to wait, so look in the audit trail."""
    since = select(Event).where(Event.session_id == task.session_id, Event.id > flow.run.cause)
    first = since.where(Event.kind == step_of(task).until).order_by(Event.id).limit(1)
    if event := await case.work.db.scalar(first):
        engine.move(case, task, Progress.DONE, **event.codes)


def _ask_approval(case: Case, flow: Flow, task: Task, text: str, approvers: frozenset[str]) -> None:
    """With no approvers, the requester confirms."""
    _wait(case, task)
    case.record("approval_asked", agent=task.agent, task=task.id)
    showing.ask_for_approval(case, flow, task, text, sorted(approvers))


def _wait(case: Case, task: Task) -> None:
    engine.move(case, task, Progress.WAITING)
    task.asking = new_token()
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
    label = _label_of_task(case, flow, task, team.id)
    child.remember(Role.REQUESTER, session.requester, needed.text, team, label)
    escalation = await escalations.open_for(child, team, needed.reason)
    if not flow.silent:
        notice = Line(child.words("task_for_staff", title=Strong(flow.title(task))))
        await sharing.tell(child, escalation, notice)
        case.work.enqueue(RESUME, child.session.id)
    if len(needed.text) > LONGEST_ON_A_CARD and may_see(Staff(team.id), label):
        cards.under(child, escalation, Quote(needed.text), has_words=True)
    engine.move(case, task, Progress.WAITING)
    task.child_id = child.session.id


def _label_of_task(case: Case, flow: Flow, task: Task, team: str) -> Visibility:
    """A form says that its answers go on, and a subscription has only what a card showed."""
    label = dataclasses.replace(case.session.visibility, private_to=None, restricted=False)
    return label if flow.draws_on_request(task) and not flow.silent else label.shared(team)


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
        task.private |= any(reply.private_to for reply in replies)
        task.agent = child.session.agent if task.private else task.agent
        if child.session.private_to and not flow.silent:
            case.include(OPEN.owned_by(owner_of(child.agent)))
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
