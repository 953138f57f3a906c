"""`/desk show`: one session's state, notes, handoffs and timeline."""

import collections
from collections.abc import Iterator, Mapping

from agents.session.blackboard import Entry
from bot.desk.admin import arguments, layout, timeline
from bot.desk.admin.layout import Page
from bot.desk.admin.timeline import History
from bot.desk.admin.viewers import Asked, Viewer
from bot.desk.core import disclosure
from bot.desk.core.desk import Desk, Refused
from bot.store.tables import Session
from bot.views.content import Aside, Content, Heading, Mention, Moment, Part, Text, clipped, joined
from bot.views.units import Unit

STEPS = 30
MOST_NOTES, MOST_HANDOFFS = 30, 8


async def command(desk: Desk, asked: Asked) -> Content:
    words = desk.words
    typed, number = arguments.page(asked.text)
    if not typed:
        raise arguments.usage(desk, "show")
    session = await arguments.session(desk, asked, typed)
    if not asked.viewer.may_read(session):
        if not asked.viewer.admin:
            raise Refused(words("only_admins"))
        return Content((layout.private_request(words, session), Aside(words("private_note"))))
    history = await timeline.read(desk, session)
    steps = timeline.ordered(history)
    page = Page.nearest(number, len(steps), STEPS)
    lines = timeline.lines(desk, steps[page.start : page.end])
    return Content(
        (
            Heading(words.plain("show_title", id=session.id)),
            *(_overview(desk, asked.viewer, session, history) if page.number == 1 else ()),
            layout.titled(words.plain("show_timeline"), lines),
            *page.footer(words, f"show {session.target}"),
        )
    )


def _overview(desk: Desk, viewer: Viewer, session: Session, history: History) -> Iterator[Part]:
    words = desk.words
    latest = history.escalations[-1] if history.escalations else None
    status = [layout.status(words, session)]
    if session.ending:
        status.append(words(f"code_ending_{session.ending}"))
    if latest and session.with_staff:
        status += [(Mention(latest.claimer),)] if latest.claimer else []
        status.append(words(f"priority_{latest.priority}"))
    cost = Unit.DOLLARS.show(sum(call.cost_usd for call in history.calls))
    yield layout.facts(
        words,
        requester=(Mention(session.requester),),
        status=joined(" · ", status),
        agent=(layout.name_of(desk, session.agent),),
        opened=(Moment(session.opened_at),),
        where=layout.where(words, session),
        usage=words("show_usage", turns=session.turns, calls=len(history.calls), cost=cost),
    )
    yield from _task_costs(desk, history)
    derived = any(disclosure.derived(session, role) for role in viewer.roles)
    if not derived:
        yield Aside(words("show_restricted" if session.restricted else "show_sealed"))
    if notes := list(_notes(desk, disclosure.notes(session, *viewer.roles)))[:MOST_NOTES]:
        yield layout.titled(words.plain("show_blackboard"), notes)
    if handoffs := list(_handoffs(desk, history, withheld=not derived))[-MOST_HANDOFFS:]:
        yield layout.titled(words.plain("show_handoffs"), handoffs)


def _task_costs(desk: Desk, history: History) -> Iterator[Part]:
    costs: dict[str, float] = collections.defaultdict(float)
    for task in history.tasks:
        costs[desk.agent(task.agent or "").config.name] += task.cost_usd
    if total := sum(costs.values()):
        words, large = desk.words, sum(task.large_cost_usd for task in history.tasks)
        each = [words("run_agent_cost", agent=n, cost=f"{c:.4f}") for n, c in costs.items() if c]
        agents = joined(", ", each)
        yield Aside(words("run_cost", agents=agents, total=f"{total:.4f}", large=f"{large:.4f}"))


def _notes(desk: Desk, entries: Mapping[str, Entry]) -> Iterator[Text]:
    for key, entry in sorted(entries.items()):
        value = entry.value
        if isinstance(value, Mapping):
            value = ", ".join(f"{name} = {fact}" for name, fact in value.items())
        value = clipped(str(value), 400)
        yield desk.words("show_note", key=key, version=entry.version, value=value)


def _handoffs(desk: Desk, history: History, *, withheld: bool) -> Iterator[Text]:
    for handoff in history.handoffs:
        row = ("• ", *timeline.handoff(desk, handoff))
        objective = None if withheld else (handoff.packet or {}).get("objective")
        if objective:
            row = desk.words("show_objective", handoff=row, text=clipped(objective, 200))
        yield row
