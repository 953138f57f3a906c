"""The buttons on an escalation's card."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator

from agents.config.keys import Priority
from bot.desk.core import case as cases
from bot.desk.core import people, placement
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk, Refused
from bot.desk.core.platform import PlatformError
from bot.desk.support import cards, deadlines, escalations, transfers
from bot.domain import secrets
from bot.domain.inputs import Action
from bot.store.tables import Ending, Escalation, Role, Session, Status
from bot.views import forms
from bot.views.content import Content, Form, Line, Mention, Persona, Prose, Question, Quote, line

SUGGEST = "suggest"


async def claim(desk: Desk, action: Action) -> None:
    async with working_on(desk, action, anyone=True) as (case, escalation):
        if escalation.claimer:
            raise Refused(desk.words("claimed_already", who=Mention(escalation.claimer)))
        await escalations.claim(case, escalation, action.person, action.person)


async def release(desk: Desk, action: Action) -> None:
    async with working_on(desk, action) as (case, escalation):
        if escalation.claimer:
            await escalations.release(case, escalation, action.person)


async def resolve(desk: Desk, action: Action) -> Content | None:
    async with working_on(desk, action) as (case, escalation):
        await escalations.finish(case, Ending.RESOLVED, action.person)
        told = Line(case.words("resolved", who=Mention(action.person)))
        case.say(told, escalations.rating_buttons(case))
        offer = await cards.offer_to_save(case, escalation)
    return Content((Line(desk.words("article_offer")), *offer)) if offer else None


async def reassign(desk: Desk, action: Action) -> Form | None:
    session, seen = await permitted(desk, action, anyone=True)
    if action.answers is None:
        return forms.ask(desk.words, "reassign", "who", person=True)
    who, team = action.answers["who"], desk.agent(seen.team)
    if who == session.requester or who not in await people.staff(desk, action.platform, team):
        raise Refused(desk.words("not_staff", who=Mention(who), team=team.team))
    async with working_on(desk, action, anyone=True) as (case, escalation):
        if escalation.claimer != who:
            await escalations.claim(case, escalation, who, action.person)
            told = desk.words("reassigned", by=Mention(action.person), who=Mention(who))
            cards.under(case, escalation, Line(told))
    return None


async def move(desk: Desk, action: Action) -> Form | None:
    session, seen = await permitted(desk, action)
    teams = {t.id: t for t in await people.teams_for(desk, session) if t.id != seen.team}
    if not teams or (action.answers and action.answers["team"] not in teams):
        raise Refused(desk.words("no_such_team"))
    if action.answers is None:
        choices = tuple((team.id, team.team) for team in teams.values())
        why = Question("note", desk.words.plain("move_note_label"), optional=True)
        return forms.ask(desk.words, "move", "team", why, choices=choices)
    to, note = teams[action.answers["team"]], secrets.mask(action.answers.get("note", ""))
    direct = await placement.direct_place(desk, session, to)
    async with working_on(desk, action) as (case, _):
        await transfers.reroute(case, to, action.person, direct, note)
    return None


async def hand_back(desk: Desk, action: Action) -> Form | None:
    if action.answers is None:
        await permitted(desk, action)
        return forms.ask(desk.words, "hand_back", "note", optional=True)
    async with working_on(desk, action) as (case, escalation):
        await escalations.end(case, escalation, Ending.HANDED_BACK, action.person)
        with case.notes() as board:
            note = secrets.mask(action.answers.get("note", ""))
            board.note(case.agent, "staff_note", note, owner=Role.STAFF)
            board.note(case.agent, "status", "handed back by staff")
        case.session.quiet = False
        case.become(Status.OPEN)
        who, agent = Mention(action.person), case.agent.config.name
        case.say(Line(case.words("handed_back", who=who, agent=agent)))
    return None


async def priority(desk: Desk, action: Action) -> Form | None:
    if action.answers is None:
        _, seen = await permitted(desk, action, anyone=True)
        choices = tuple((level.value, desk.words.plain(f"priority_{level}")) for level in Priority)
        return forms.ask(desk.words, "priority", "priority", initial=seen.priority, choices=choices)
    async with working_on(desk, action, anyone=True) as (case, escalation):
        level = Priority(action.answers["priority"])
        await escalations.prioritise(case, escalation, level, action.person)
    return None


async def reply(desk: Desk, action: Action) -> Form | None:
    """Answer from the card. The button's value may carry a suggested draft after the id."""
    if action.answers is None:
        await permitted(desk, action)
        return forms.ask(desk.words, "reply", "text", initial=action.extra)
    text = action.answers["text"]
    if secrets.mask(text) != text:
        raise Refused(desk.words("secret_in_reply"))
    author = await people.person(desk, action.platform, action.person)
    if author is None:
        raise Refused(desk.words("try_again"))
    async with working_on(desk, action) as (case, escalation):
        if escalation.claimer is None:
            await escalations.claim(case, escalation, action.person, action.person)
        deadlines.expect_claimer(desk, escalation, case.work.now)
        case.touch()
        if escalation.private and case.session.direct and case.session.parent_id is None:
            # An answer typed at the top level must not go to whichever request is there.
            await placement.take_direct(case, dataclasses.replace(case.place, thread=""))
        message = case.remember(Role.STAFF, action.person, text, case.agent)
        await case.work.db.flush()
        case.say(Prose(text), persona=Persona(author.name, author.avatar))
        told = Line(desk.words("replied", who=Mention(action.person)))
        cards.under(case, escalation, told, Quote(text), message_id=message.id)
        case.record("staff_replied", actor=action.person, agent=escalation.team)
    return None


async def suggest(desk: Desk, action: Action) -> Content:
    async with working_on(desk, action) as (case, escalation):
        if escalation.sealed:
            raise Refused(desk.words("sealed_no_draft"))
        case.work.enqueue(SUGGEST, f"{case.session.id}:{action.person}")
    return line(desk.words("drafting"))


@contextlib.asynccontextmanager
async def working_on(
    desk: Desk, action: Action, *, anyone: bool = False
) -> AsyncIterator[tuple[Case, Escalation]]:
    """Permission is looked up first, since that may call the platform; then the row is locked."""
    session, seen = await permitted(desk, action, anyone=anyone)
    async with cases.opened(desk, session.id) as case:
        escalation = await case.work.db.get_one(Escalation, seen.id)
        _check_state(desk, escalation, action.person, anyone=anyone)
        yield case, escalation


async def permitted(
    desk: Desk, action: Action, *, anyone: bool = False
) -> tuple[Session, Escalation]:
    """Refuses all but the team's staff and, unless `anyone` of them may, all but the claimer."""
    async with desk.reading() as db:
        escalation = await db.get(Escalation, action.id)
    if escalation is None:
        raise Refused(desk.words("gone"))
    session = await cases.peek(desk, escalation.session_id)
    team = desk.agent(escalation.team)
    try:
        with people.insisting():
            staff = await people.staff_of(desk, session.platform, escalation)
    except PlatformError:
        raise Refused(desk.words("try_again")) from None
    if action.person not in staff:
        raise Refused(desk.words("only_staff", team=team.team))
    if action.person == session.requester:
        raise Refused(desk.words("own_request"))
    _check_state(desk, escalation, action.person, anyone=anyone)
    return session, escalation


def _check_state(desk: Desk, escalation: Escalation, person: str, *, anyone: bool) -> None:
    if escalation.ending:
        raise Refused(desk.words("escalation_over"))
    if escalation.claimer and escalation.claimer != person and not anyone:
        raise Refused(desk.words("only_claimer", who=Mention(escalation.claimer)))
