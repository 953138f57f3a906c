"""The buttons that requesters press."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator

from sqlalchemy import delete

from agents.session.handoff import brief
from agents.session.turn import Reason
from bot.desk.conversation import replies
from bot.desk.core import case as cases
from bot.desk.core import people, placement
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk, Refused
from bot.desk.curation import noting
from bot.desk.runs import engine
from bot.desk.runs import flow as flows
from bot.desk.support import escalations, transfers
from bot.domain.inputs import Action
from bot.domain.places import Place
from bot.store import queries
from bot.store.tables import Ending, Message, Progress, Session, Stage, Status, Thread
from bot.views import forms
from bot.views.content import Content, Form, Line, Mention, Quote, line


async def solved(desk: Desk, action: Action) -> None:
    async with _own(desk, action) as case:
        if case.session.status is Status.CLOSED:
            raise Refused(case.words("already_closed"))
        await case.cancel_replies()
        for flow in await flows.under_way(case):
            if flow.single_call and flow.tasks[0].progress is Progress.WAITING:
                await engine.cancel(case, flow, action.person)
        await escalations.finish(case, Ending.SOLVED, action.person)
        case.say(Line(case.words("solved")), escalations.rating_buttons(case))


async def person(desk: Desk, action: Action) -> None:
    async with _own(desk, action) as case:
        if escalation := await case.escalation():
            who = Mention(escalation.claimer) if escalation.claimer else None
            told = case.words("already_claimed", who=who) if who else None
            raise Refused(told or case.words("already_escalated", team=case.agent.team))
        if case.session.status is Status.CLOSED:
            await case.reopen(action.person, afresh=False)
        if any(message.stage is Stage.PENDING for message in await case.messages()):
            case.wake()  # to be screened, and only then passed on
        sealed = replies.is_unsure_of_team(case, case.agent)
        escalation = await escalations.open_for(case, case.agent, Reason.ASKED, sealed=sealed)
        escalations.announce(case, escalation)


async def withdraw(desk: Desk, action: Action) -> None:
    async with _own(desk, action) as case:
        escalation = await case.escalation()
        if escalation is None:
            raise Refused(case.words("stale_button"))
        await escalations.end(case, escalation, Ending.WITHDRAWN, action.person)
        case.become(Status.OPEN)
        case.say(Line(case.words("withdrawn", team=case.agent.team)))


async def accept(desk: Desk, action: Action) -> Content:
    async with _own(desk, action) as case:
        if case.session.status is Status.OFFERED:
            for message in await case.messages():
                message.addressed = True
            case.become(Status.OPEN)
            case.wake()
        return line(case.words("offer_taken"))


async def new_request(desk: Desk, action: Action) -> None:
    """Free the top level of a direct message. A request that is with staff stays open."""
    async with _own(desk, action) as case:
        session = case.session
        top = Place(session.platform, session.conversation, direct=True)
        current = await cases.bound_to(case.work, top)
        if current:
            await placement.step_aside(current)
            if current.session.status is Status.OPEN:
                current.close(current.session.ending or Ending.CLOSED, action.person)
        here = (Thread.platform == top.platform) & (Thread.conversation == session.conversation)
        await case.work.db.execute(delete(Thread).where(here, Thread.thread == ""))
        case.work.post(
            top, line(case.words("new_request")), lane=f"{session.id}:{top.conversation}"
        )


async def rate(desk: Desk, action: Action) -> Content:
    async with _own(desk, action) as case:
        case.session.rating = 1 if action.name == "rate_good" else -1
        case.record("rated", actor=action.person, rating=case.session.rating)
        await noting.rated(case)
        return line(case.words("rated"))


async def wrong_team(desk: Desk, action: Action) -> Form | None:
    session = await _movable(desk, action)
    if action.answers:
        await _move(desk, session, action.answers["team"], action.person)
        return None
    words = desk.wording.words(session.locale)
    teams = [team for team in await people.teams_for(desk, session) if team.id != session.agent]
    if not teams:
        raise Refused(words("no_such_team"))
    choices = tuple((team.id, escalations.team_label(words, team)) for team in teams)
    async with desk.reading() as db:
        asked = transfers.last_question(desk, await queries.current_messages(db, session.id))
    # The button may be an old one, so show what would move.
    intro = tuple(Quote(brief(message.text)) for message in asked[-3:] if message.text)
    return dataclasses.replace(forms.ask(words, "wrong_team", "team", choices=choices), intro=intro)


async def pick_team(desk: Desk, action: Action) -> None:
    session = await _movable(desk, action)
    turn, _, team = action.extra.partition("/")
    if turn != str(session.turns):  # it would move a later message than the one it stands under
        raise Refused(desk.wording.words(session.locale)("stale_button"))
    await _move(desk, session, team, action.person, to_staff=action.name == "reach_team")


async def share(desk: Desk, action: Action) -> None:
    """Pass on what was withheld from staff because it looked private."""
    async with cases.opened(desk, action.id) as case:
        withheld = await _withheld(case, action.person)
        if not case.session.with_staff:
            raise Refused(case.words("stale_button"))
        for message in withheld:
            case.file(message, case.agent)
        await replies.relay(case, withheld)


async def ask_privately(desk: Desk, action: Action) -> None:
    """Make a new request of what was withheld, in the requester's direct messages."""
    direct = await desk.platforms[action.platform].directory.direct(action.person)
    async with cases.opened(desk, action.id) as case:
        await placement.split_off(case, await _withheld(case, action.person), direct)


async def _withheld(case: Case, author: str) -> list[Message]:
    messages = await case.messages()
    if withheld := [m for m in messages if m.stage is Stage.WITHHELD and m.author == author]:
        return withheld
    raise Refused(case.words("stale_button"))


async def _move(
    desk: Desk, session: Session, team_id: str, actor: str, *, to_staff: bool = False
) -> None:
    team = next(
        (team for team in await people.teams_for(desk, session) if team.id == team_id), None
    )
    if team is None:
        raise Refused(desk.wording.words(session.locale)("no_such_team"))
    direct = await placement.direct_place(desk, session, team)
    async with cases.opened(desk, session.id) as case:
        await transfers.reroute(case, team, actor, direct, to_staff=to_staff)


async def _movable(desk: Desk, action: Action) -> Session:
    """The session, if the person is its requester or on the staff of the team that has it."""
    session = await cases.peek(desk, action.id)
    if action.person != session.requester:
        staff = await people.staff(desk, session.platform, desk.agent(session.agent))
        if action.person not in staff or session.direct:
            raise Refused(desk.words("only_requester"))
    return session


@contextlib.asynccontextmanager
async def _own(desk: Desk, action: Action) -> AsyncIterator[Case]:
    async with cases.opened(desk, action.id) as case:
        if action.person != case.session.requester:
            raise Refused(desk.words("only_requester"))
        case.session.quiet = False
        yield case
