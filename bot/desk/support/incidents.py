"""Known outages: declaring one, updating those who asked about it, and noticing a likely one."""

import datetime
from collections.abc import Sequence

from sqlalchemy import Row, func, select

from agents.routing.expertise import SAME_TOPIC
from agents.session.handoff import brief
from bot.desk.core import case as cases
from bot.desk.core import disclosure, people, targets
from bot.desk.core import work as works
from bot.desk.core.desk import Desk, Refused
from bot.domain import secrets
from bot.domain.commands import Command
from bot.domain.inputs import SlashCommand
from bot.domain.places import Place
from bot.domain.session import Status
from bot.domain.visibility import Anyone
from bot.store import queries
from bot.store.tables import Incident, Message, Session
from bot.views import forms
from bot.views.content import Buttons, Content, Form, Line, Moment, Part, Quote, line

LONGEST = 1000
BURST_PEOPLE, BURST_MINUTES = 5, 15
MOST_COMPARED = 60


async def typed(desk: Desk, given: SlashCommand) -> Content:
    """`incident`, `incident TITLE`, `incident update [N] TEXT` and `incident clear [N] [TEXT]`."""
    await _permit(desk, given.platform, given.person)
    verb, _, rest = given.text.partition(" ")
    if verb.lower() in ("", "list", "help"):
        return await _listing(desk)
    if verb.lower() not in ("update", "clear", "resolve", "end"):
        return await _declare(desk, given.person, given.text)
    number, _, text = rest.strip().partition(" ")
    if not (number.isdecimal() and len(number) < 10):
        async with desk.reading() as db:
            unresolved = await queries.open_incidents(db)
        number, text = str(unresolved[0].id) if len(unresolved) == 1 else "0", rest
    return await _announce(desk, given.person, int(number), text, over=verb.lower() != "update")


async def declare(desk: Desk, command: Command) -> Form | Content:
    await _permit(desk, command.actor.platform, command.actor.person)
    if command.answers is None:
        return forms.ask(desk.words, "declare", "text")
    return await _declare(desk, command.actor.person, command.answers["text"])


async def update(desk: Desk, command: Command) -> Form | Content:
    await _permit(desk, command.actor.platform, command.actor.person)
    incident = await targets.row(desk, Incident, command, "incident_unknown")
    if command.answers is None:
        return forms.ask(desk.words, "incident_update", "text")
    return await _announce(
        desk, command.actor.person, incident.id, command.answers["text"], over=False
    )


async def all_clear(desk: Desk, command: Command) -> Content:
    await _permit(desk, command.actor.platform, command.actor.person)
    incident = await targets.row(desk, Incident, command, "incident_unknown")
    return await _announce(desk, command.actor.person, incident.id, "", over=True)


async def sweep_bursts(desk: Desk) -> None:
    """Suggest an incident to a team when several people have just asked it much the same."""
    now = desk.clock()
    first = select(func.min(Message.id)).where(Message.session_id == Session.id).correlate(Session)
    recent = (
        select(Session.requester, Session.agent, Session.platform, Message)
        .join(Message, Message.id == first.scalar_subquery())
        .where(Session.opened_at > now - datetime.timedelta(minutes=BURST_MINUTES))
        .where(Session.private_to.is_(None), Session.incident_id.is_(None), Session.turns > 0)
        .order_by(Session.id.desc())
    )
    async with desk.reading() as db:
        asked = (await db.execute(recent.limit(MOST_COMPARED))).all()
        known = [incident.title for incident in await queries.open_incidents(db)]
    # A burst that is still going on includes one of the latest questions.
    for latest in asked[:BURST_PEOPLE] if len(asked) >= BURST_PEOPLE else ():
        scores = await desk.expertise.similarity(
            latest.Message.text, [*(row.Message.text for row in asked), *known]
        )
        alike = [row for row, score in zip(asked, scores, strict=False) if score >= SAME_TOPIC]
        declared = any(score >= SAME_TOPIC for score in scores[len(asked) :])
        if len({row.requester for row in alike}) >= BURST_PEOPLE and not declared:
            await _suggest(desk, alike)


async def _suggest(desk: Desk, alike: Sequence[Row[str, str, str, Message]]) -> None:
    words, team, platform = desk.words, desk.agent(alike[-1].agent), alike[-1].platform
    count = len({row.requester for row in alike})
    async with works.begin(desk) as work:
        if await work.first_time(f"burst:{team.id}:{work.now:%F %H}"):
            public = disclosure.messages((row.Message for row in alike), Anyone())
            example = [Quote(brief(message.text)[:200]) for message in public[-1:]]
            told = Line(words("burst", count=count, minutes=BURST_MINUTES))
            shown = Content((told, *example, Buttons((words.button("declare", "", "primary"),))))
            work.post(Place(platform, desk.channel_of(team, platform)), shown)


async def _permit(desk: Desk, platform: str, person: str) -> None:
    if not (
        await people.is_admin(desk, platform, person)
        or await people.teams_of(desk, platform, person)
    ):
        raise Refused(desk.words("only_staff_or_admins"))


def _checked(desk: Desk, text: str) -> str:
    if len(text) > LONGEST:
        raise Refused(desk.words("incident_too_long", limit=LONGEST))
    return secrets.mask(text.strip())


async def _declare(desk: Desk, actor: str, title: str) -> Content:
    async with works.begin(desk) as work:
        incident = Incident(title=_checked(desk, title), opened_at=work.now)
        work.db.add(incident)
        await work.db.flush()
        work.record("incident_declared", actor=actor, incident=incident.id)
    told = desk.words("incident_declared", id=incident.id, title=incident.title)
    return Content((Line(told), _buttons(desk, incident)))


async def _announce(desk: Desk, actor: str, number: int, text: str, *, over: bool) -> Content:
    text = _checked(desk, text)
    if not (text or over):
        raise Refused(desk.words("incident_usage"))
    async with works.begin(desk) as work:
        incident = await work.db.get(Incident, number, with_for_update={"key_share": True})
        if incident is None or incident.closed_at:
            raise Refused(desk.words("incident_unknown"))
        incident.latest, incident.closed_at = text, work.now if over else None
        work.record(
            "incident_cleared" if over else "incident_updated", actor=actor, incident=number
        )
        told = select(Session).where(Session.incident_id == number).order_by(Session.id)
        sessions = (await work.db.scalars(told.with_for_update(key_share=True))).all()
        for case in (cases.Case(work, session) for session in sessions):
            key = "incident_all_clear" if over else "incident_update"
            case.say(Line(case.words(key, title=incident.title, text=text)))
            if over:
                case.session.incident_id = None
            if over and case.session.status is Status.OPEN:
                case.touch()
    return line(desk.words("incident_sent", count=len(sessions)))


async def _listing(desk: Desk) -> Content:
    words, parts = desk.words, list[Part]()
    async with desk.reading() as db:
        for incident in (await queries.open_incidents(db))[:20]:
            count = await db.scalar(select(func.count()).where(Session.incident_id == incident.id))
            age = Moment(incident.opened_at, relative=True)
            row = words(
                "incident_row", id=incident.id, title=incident.title, age=age, count=count or 0
            )
            parts += Line(row), _buttons(desk, incident)
    return Content((*(parts or [Line(words("incident_none"))]), Line(words("incident_usage"))))


def _buttons(desk: Desk, incident: Incident) -> Buttons:
    return Buttons(
        tuple(desk.words.button(n, incident.target) for n in ("incident_update", "all_clear"))
    )
