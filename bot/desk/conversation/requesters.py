"""The buttons that requesters press."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator

from sqlalchemy import delete

from agents.session.handoff import brief
from agents.session.turn import Reason
from bot.desk.core import case as cases
from bot.desk.core import people, placement, targets
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk, Refused
from bot.desk.runs import engine
from bot.desk.runs import flow as flows
from bot.desk.support import escalations, sharing, transfers
from bot.domain import events
from bot.domain import session as states
from bot.domain.commands import Command, Verb
from bot.domain.places import Place
from bot.domain.session import Ending, Status
from bot.store import queries
from bot.store.tables import Escalation, Session, Stage, Thread
from bot.views import forms
from bot.views.content import Aside, Content, Form, Line, Mention, Part, Quote, line


async def solved(desk: Desk, command: Command) -> None:
    async with _own(desk, command) as case:
        if case.session.status is Status.CLOSED:
            raise Refused(case.words("already_closed"))
        await case.cancel_replies()
        for flow in await flows.under_way(case):
            if flow.single_call and flows.awaits_a_person(flow.tasks[0]):
                await engine.cancel(case, flow, command.actor.person)
        await escalations.finish(case, Ending.SOLVED, command.actor.person)
        case.say(Line(case.words("solved")), escalations.rating_buttons(case))


async def person(desk: Desk, command: Command) -> None:
    async with _own(desk, command) as case:
        if escalation := await case.escalation():
            who = Mention(escalation.claimer) if escalation.claimer else None
            told = case.words("already_claimed", who=who) if who else None
            raise Refused(told or case.words("already_escalated", team=case.agent.team))
        await case.reopen(command.actor.person, afresh=False)
        if any(message.stage is Stage.PENDING for message in await case.messages()):
            case.wake()  # to be screened, and only then passed on
        escalation = await escalations.open_for(case, case.agent, Reason.ASKED)
        await escalations.announce(case, escalation)


async def withdraw(desk: Desk, command: Command) -> None:
    async with _own(desk, command) as case:
        escalation = await _shown_for(case, command)
        await escalations.hand_back(case, escalation, Ending.WITHDRAWN, command.actor.person)
        case.say(Line(case.words("withdrawn", team=case.desk.agent(escalation.team).team)))


async def share(desk: Desk, command: Command) -> None:
    """Let the team that the button names see the conversation, or only its latest question."""
    async with _own(desk, command) as case:
        escalation = await _shown_for(case, command)
        team = desk.agent(escalation.team)
        if command.verb is Verb.SHARE_ALL:
            await sharing.everything(case, team)
            await sharing.confirm(case, escalation, "shared_all")
        else:
            await sharing.one_question(case, team, command.details[-1])
            await sharing.confirm(case, escalation, "shared_latest")


async def accept(desk: Desk, command: Command) -> Content:
    async with _own(desk, command) as case:
        if case.session.status is Status.OFFERED:
            for message in await case.messages():
                message.addressed = True
            case.apply(states.accept(case.state))
            case.wake()
        return line(case.words("offer_taken"))


async def new_request(desk: Desk, command: Command) -> None:
    """Free the top level of a direct message. A request that is with staff stays open."""
    async with _own(desk, command) as case:
        session = case.session
        top = Place(session.platform, session.conversation, direct=True)
        current = await cases.bound_to(case.work, top)
        if current:
            await placement.step_aside(current)
            if current.session.status is Status.OPEN:
                current.apply(states.close(current.state, Ending.CLOSED), command.actor.person)
        here = (Thread.platform == top.platform) & (Thread.conversation == session.conversation)
        await case.work.db.execute(delete(Thread).where(here, Thread.thread == ""))
        lane = f"{session.id}:{top.conversation}"
        case.work.post(top, line(case.words("new_request")), lane=lane)


async def rate(desk: Desk, command: Command) -> Content:
    async with _own(desk, command) as case:
        rating = case.session.rating = 1 if command.verb is Verb.RATE_GOOD else -1
        case.record("rated", actor=command.actor.person, rating=rating)
        await case.emit(events.Rated(rating))
        return line(case.words("rated"))


async def wrong_team(desk: Desk, command: Command) -> Form | None:
    """The form says what would move, and to whom. It is refused if that has changed since."""
    session = await _movable(desk, command)
    if command.answers:
        await _move(desk, command, session, command.answers["team"], command.details)
        return None
    words = desk.wording.words(session.locale)
    teams = [team for team in await people.teams_for(desk, session) if team.id != session.agent]
    if not teams:
        raise Refused(words("no_such_team"))
    async with desk.reading() as db:
        messages = await queries.current_messages(db, session.id)
    intro: list[Part] = [Line(words("team_will_see"))] if _would_share(session, command) else []
    if command.actor.person == session.requester:
        asked = sharing.last_question(desk, messages)[-3:]
        quotes = [Quote(brief(message.text)) for message in asked if message.text]
        intro += [Aside(words("asked_last")), *quotes] if quotes else []
    choices = tuple((team.id, sharing.team_label(words, team)) for team in teams)
    form = forms.ask(words, "wrong_team", "team", choices=choices)
    return dataclasses.replace(form, intro=tuple(intro), details=_standing(session))


async def pick_team(desk: Desk, command: Command) -> None:
    """A button that names a team."""
    session = await _movable(desk, command)
    turn, _, team = command.text.partition("/")
    await _move(desk, command, session, team, (turn,))


async def _move(
    desk: Desk, command: Command, session: Session, team_id: str, shown_for: tuple[str, ...]
) -> None:
    team = next((t for t in await people.teams_for(desk, session) if t.id == team_id), None)
    if team is None:
        raise Refused(desk.wording.words(session.locale)("no_such_team"))
    direct = await placement.direct_place(desk, session, team)
    async with cases.opened(desk, session.id) as case:
        if shown_for != _standing(case.session)[: len(shown_for)]:
            raise Refused(case.words("stale_button"))  # it would move something else
        # A form from 0.1.0 has no details, and did not say who would see the conversation.
        share = bool(shown_for) and _would_share(case.session, command)
        to_staff = command.verb is Verb.REACH_TEAM
        await transfers.reroute(
            case, team, command.actor.person, direct, to_staff=to_staff, share=share
        )


def _standing(session: Session) -> tuple[str, str]:
    return str(session.turns), "staff" if session.with_staff else "agent"


def _would_share(session: Session, command: Command) -> bool:
    """Whether the choice is the requester's, and comes with the words that staff will see it."""
    if command.actor.person != session.requester or command.verb is Verb.PASS_ON:
        return False
    return session.with_staff or command.verb is Verb.REACH_TEAM


async def _shown_for(case: Case, command: Command) -> Escalation:
    escalation = await case.escalation()
    if escalation is None or not command.shown_for(escalation.token):
        raise Refused(case.words("stale_button"))
    return escalation


async def _movable(desk: Desk, command: Command) -> Session:
    """The session, if the person is its requester or on the staff of the team that has it."""
    session = await targets.row(desk, Session, command)
    if command.actor.person != session.requester:
        staff = await people.staff(desk, session.platform, desk.holder(session))
        if command.actor.person not in staff or session.direct:
            raise Refused(desk.words("only_requester"))
    return session


@contextlib.asynccontextmanager
async def _own(desk: Desk, command: Command) -> AsyncIterator[Case]:
    session = await targets.row(desk, Session, command)
    if command.actor.person != session.requester:
        raise Refused(desk.words("only_requester"))
    async with cases.opened(desk, session.id) as case:
        case.apply(states.address(case.state))
        yield case
