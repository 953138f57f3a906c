"""A turn: read the session, decide with no connection held, and commit if nothing has changed."""

import asyncio
import contextlib
import dataclasses
import datetime
import functools
import time
from collections.abc import Iterator, Sequence

from agents import tracing
from agents.config.registry import ORCHESTRATOR
from agents.session.handoff import Handoff as Passed
from agents.session.handoff import Packet, Why, brief
from agents.session.turn import Done, Elsewhere, Escalate, Trail
from bot.desk.conversation import deciding, snapshots, withholding
from bot.desk.conversation.deciding import Decision, Offer, Relay, Silence
from bot.desk.conversation.replies import Replier
from bot.desk.conversation.snapshots import Snapshot
from bot.desk.core import jobs, metrics, placement
from bot.desk.core import work as works
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk
from bot.desk.core.platform import PlatformError
from bot.domain import session as states
from bot.domain.places import Place
from bot.domain.session import Status
from bot.domain.visibility import RESTRICTED
from bot.store.tables import Handoff, Message, Role, Session, Stage
from bot.views.content import Aside, Buttons, Channel, Line, Quote

# An agent's history is cut from the longer length to the shorter in one go, so that its prompt
# keeps the same start, and stays cached, for many turns in between.
LONGEST_HISTORY, TRIMMED_HISTORY = 24, 12
LONGEST_HISTORY_CHARACTERS = 60_000


async def run(desk: Desk, key: str, crashes: int) -> None:
    while snapshot := await snapshots.read(desk, int(key)):
        await desk.take_in(snapshot.gauges.edition)
        started, about = time.monotonic(), {"desk.session": snapshot.session.id}
        trail = Trail(desk.holder(snapshot.session))
        with (
            _working(desk, snapshot),
            tracing.span("turn", about, parent=_trace(snapshot.session)) as span,
        ):
            if crashes < jobs.CRASHES_BEFORE_A_PERSON:
                think = deciding.decide(desk, snapshot, trail)
            else:
                think = deciding.after_crashes(snapshot, trail)
            commit = functools.partial(_commit, snapshot)
            decision = await jobs.run(
                desk, snapshot.session.id, trail, snapshot.gauges, think=think, commit=commit
            )
            ruling = type(decision.ruling).__name__.lower() if decision else "dropped"
            span.set_attributes({"desk.outcome": ruling, "desk.committed": bool(decision)})
        metrics.turn_took(time.monotonic() - started)
        if decision and (not snapshot.more or isinstance(decision.ruling, Offer | Elsewhere)):
            return


def _trace(session: Session) -> str | None:
    """A turn that was passed from another process continues from the handoff's span."""
    packet = (session.passing or {}).get("packet") or {}
    return packet.get("traceparent") or session.trace


async def _commit(snapshot: Snapshot, case: Case, decision: Decision) -> Decision | None:
    """None if the session has changed since it was read: a person took over, or more was said."""
    if case.session.version != snapshot.session.version:
        case.record("draft_dropped", agent=decision.trail.agent.id)
        return None
    case.outdate()
    case.work.db.add_all([*snapshot.batch, *snapshot.remembered])
    await _apply(case, snapshot, decision)
    return decision


async def _apply(case: Case, snapshot: Snapshot, decision: Decision) -> None:
    session, ruling = case.session, decision.ruling
    if snapshot.author == session.requester:
        session.locale = decision.locale or session.locale
    match ruling:
        case Offer():
            _offer(case)
        case Silence():
            for message in snapshot.batch:
                message.stage = Stage.PAST
            await Replier(case, decision, snapshot.batch).reply()
        case Relay(withhold=True):
            await withholding.withhold(case, snapshot.batch)
        case Elsewhere():
            _pass_on(case, snapshot, decision)
        case _ if decision.direct and snapshot.author != session.requester:
            case.say(Line(case.words("moved_to_direct")))
            await placement.split_off(case, snapshot.batch, decision.direct)
        case _:
            await _answer(case, snapshot, decision)


async def _answer(case: Case, snapshot: Snapshot, decision: Decision) -> None:
    session, ruling, trail = case.session, decision.ruling, decision.trail
    await case.reopen(snapshot.author)
    if not isinstance(ruling, Relay):
        await _relocate(case, snapshot.batch, decision.direct)
        session.turns += 1
    case.apply(states.answer(case.state, solved=isinstance(ruling, Done)))
    session.passing = None
    case.touch()
    if trail.restricted:
        case.include(RESTRICTED)
    for message in snapshot.batch:
        case.file(message, trail.agent)
    snapshot.batch[0].given = dataclasses.asdict(trail.given) if trail.given else None
    _trim([m for m in (*snapshot.remembered, *snapshot.batch) if m.agent == trail.agent.id])
    _hand_over(case, snapshot, decision)
    await Replier(case, decision, snapshot.batch).reply()


def _pass_on(case: Case, snapshot: Snapshot, decision: Decision) -> None:
    """The message stays unanswered, for the process that runs its agent. That has a deadline."""
    session, trail = case.session, decision.trail
    case.apply(states.accept(case.state))
    _hand_over(case, snapshot, decision)
    wait = datetime.timedelta(seconds=case.desk.config.limits.seconds)
    passing = {"until": (case.work.now + wait).timestamp()} | (session.passing or {})
    if trail.handoffs:
        passing |= {"visited": trail.visited, "packet": trail.handoffs[-1].packet.model_dump()}
    session.passing = passing
    session.due_at = datetime.datetime.fromtimestamp(passing["until"], datetime.UTC)
    case.work.enqueue(works.PASSED_TURN, session.id, agent=trail.agent.id)


def _offer(case: Case) -> None:
    session = case.session
    note = Line(case.words("offer")), Buttons((case.button("accept", style="primary"),))
    case.whisper(*note, place=case.place, ref=session.thread, to=session.requester)
    case.record("offered")


async def _relocate(case: Case, batch: Sequence[Message], direct: Place | None) -> None:
    """When the answer goes somewhere other than the question, leave a pointer in both places."""
    asked = batch[-1]
    if direct:
        await placement.go_direct(case, direct)
    elif asked.conversation == case.session.conversation:
        return
    elif not (case.session.chosen or case.session.parent_id):
        thread = Place(asked.platform, asked.conversation, asked.thread)
        case.say(Line(case.words("moved_to_direct")), place=thread)
    if asked.text:
        intro = Aside(case.words("you_asked", channel=Channel(asked.conversation)))
        case.say(intro, Quote(brief(asked.text)), message_id=asked.id)


def _trim(history: Sequence[Message]) -> None:
    size = sum(len(message.text) for message in history)
    if len(history) > LONGEST_HISTORY or size > LONGEST_HISTORY_CHARACTERS:
        keep = min(TRIMMED_HISTORY, len(history) // 2) | 1  # odd, so it starts with a question
        for message in history[:-keep]:
            message.stage = Stage.PAST


def _hand_over(case: Case, snapshot: Snapshot, decision: Decision) -> None:
    """Write the blackboard, the signals and the handoffs, and give the thread to its new owner."""
    trail, board, agent = decision.trail, decision.blackboard, decision.trail.agent
    done, escalated = isinstance(decision.ruling, Done), isinstance(decision.ruling, Escalate)
    if not isinstance(decision.ruling, Relay):
        board.note(agent, "status", "done" if done else "escalated" if escalated else "active")
    own = (m for m in (*snapshot.remembered, *snapshot.batch) if m.agent == agent.id)
    asked = [message.text for message in own if message.role is Role.REQUESTER and message.text]
    if trail.handoffs and snapshot.text:
        board.note(agent, "intent", trail.handoffs[-1].packet.objective[:200])
    elif asked and not board.get(agent.id, "intent"):
        board.note(agent, "intent", brief(asked[0])[:200])
    if done and not board.get(agent.id, "summary"):
        board.note(agent, "summary", brief(" ".join(asked)))
    case.session.blackboard = board.stored()
    for handoff in trail.handoffs:
        case.give_to(case.desk.agent(handoff.target))
    case.give_to(agent)
    handoffs = list(trail.handoffs)
    # A private specialist keeps the thread, in case what comes next is an afterthought.
    if done and agent.id != ORCHESTRATOR and not agent.config.private:
        case.give_to(case.desk.registry.orchestrator)
        result = Packet(objective=board.get(agent.id, "summary"))
        handoffs.append(Passed(agent.id, ORCHESTRATOR, Why.DONE, result))
    _record(case, trail, handoffs)


def _record(case: Case, trail: Trail, handoffs: Sequence[Passed]) -> None:
    for agent, signal in trail.signals:
        case.record("signal", agent=agent, signal=signal)
    case.work.db.add_all(
        Handoff(
            session_id=case.session.id,
            at=case.work.now,
            turn=case.session.turns,
            source=handoff.source,
            target=handoff.target,
            why=handoff.why,
            packet=handoff.packet.model_dump(),
        )
        for handoff in handoffs
    )


@contextlib.contextmanager
def _working(desk: Desk, snapshot: Snapshot) -> Iterator[None]:
    """Show the working indicator for as long as the turn lasts, without ever waiting for it."""
    message, over = snapshot.batch[-1], asyncio.Event()
    platform = desk.platforms[message.platform]
    place = Place(message.platform, message.conversation, message.thread)

    async def indicate(ref: str) -> None:
        with contextlib.suppress(PlatformError):
            await platform.indicate(place, ref, working=True)
            await over.wait()
            await platform.indicate(place, ref, working=False)

    if message.ref and snapshot.addressed and snapshot.session.status is Status.OPEN:
        desk.meanwhile(indicate(message.ref))
    try:
        yield
    finally:
        over.set()
