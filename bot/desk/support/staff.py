"""The buttons on an escalation's card."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator

from agents.config.keys import Priority
from bot.desk.core import case as cases
from bot.desk.core import disclosure, people, placement, targets
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk, Refused
from bot.desk.support import cards, deadlines, escalations, transfers
from bot.domain import secrets, visibility
from bot.domain.commands import Command
from bot.domain.session import Ending
from bot.store.tables import Escalation, Role, Session
from bot.views import forms
from bot.views.content import (
    Content,
    Form,
    Line,
    Mention,
    Persona,
    Prose,
    Question,
    Quote,
    line,
)

SUGGEST = "suggest"


async def claim(desk: Desk, command: Command) -> None:
    async with working_on(desk, command, anyone=True) as (case, escalation):
        if escalation.claimer:
            raise Refused(desk.words("claimed_already", who=Mention(escalation.claimer)))
        await escalations.claim(case, escalation, command.actor.person, command.actor.person)


async def release(desk: Desk, command: Command) -> None:
    async with working_on(desk, command) as (case, escalation):
        if escalation.claimer:
            await escalations.release(case, escalation, command.actor.person)


async def resolve(desk: Desk, command: Command) -> Content | None:
    async with working_on(desk, command) as (case, escalation):
        await escalations.finish(case, Ending.RESOLVED, command.actor.person)
        told = Line(case.words("resolved", who=Mention(command.actor.person)))
        case.say(told, escalations.rating_buttons(case))
        offer = await cards.offer_to_save(case, escalation)
    return Content((Line(desk.words("article_offer")), *offer)) if offer else None


async def reassign(desk: Desk, command: Command) -> Form | None:
    session, seen = await permitted(desk, command, anyone=True)
    if command.answers is None:
        return forms.ask(desk.words, "reassign", "who", person=True)
    who, team = command.answers["who"], desk.agent(seen.team)
    if who == session.requester or who not in await people.staff(
        desk, command.actor.platform, team
    ):
        raise Refused(desk.words("not_staff", who=Mention(who), team=team.team))
    async with working_on(desk, command, anyone=True) as (case, escalation):
        if escalation.claimer != who:
            await escalations.claim(case, escalation, who, command.actor.person)
            told = desk.words("reassigned", by=Mention(command.actor.person), who=Mention(who))
            cards.under(case, escalation, Line(told))
    return None


async def move(desk: Desk, command: Command) -> Form | None:
    session, seen = await permitted(desk, command)
    teams = {t.id: t for t in await people.teams_for(desk, session) if t.id != seen.team}
    if not teams or (command.answers and command.answers["team"] not in teams):
        raise Refused(desk.words("no_such_team"))
    if command.answers is None:
        choices = tuple((team.id, team.team) for team in teams.values())
        why = Question("note", desk.words.plain("move_note_label"), optional=True)
        return forms.ask(desk.words, "move", "team", why, choices=choices)
    to, note = teams[command.answers["team"]], secrets.mask(command.answers.get("note", ""))
    direct = await placement.direct_place(desk, session, to)
    async with working_on(desk, command) as (case, _):
        await transfers.reroute(case, to, command.actor.person, direct, note)
    return None


async def hand_back(desk: Desk, command: Command) -> Form | None:
    if command.answers is None:
        await permitted(desk, command)
        return forms.ask(desk.words, "hand_back", "note", optional=True)
    async with working_on(desk, command) as (case, escalation):
        await escalations.hand_back(case, escalation, Ending.HANDED_BACK, command.actor.person)
        with case.notes() as board:
            note = secrets.mask(command.answers.get("note", ""))
            board.note(case.agent, "staff_note", note, owner=Role.STAFF)
            board.note(case.agent, "status", "handed back by staff")
        who, agent = Mention(command.actor.person), case.agent.config.name
        case.say(Line(case.words("handed_back", who=who, agent=agent)))
    return None


async def priority(desk: Desk, command: Command) -> Form | None:
    if command.answers is None:
        _, seen = await permitted(desk, command, anyone=True)
        choices = tuple((level.value, desk.words.plain(f"priority_{level}")) for level in Priority)
        return forms.ask(desk.words, "priority", "priority", initial=seen.priority, choices=choices)
    async with working_on(desk, command, anyone=True) as (case, escalation):
        level = Priority(command.answers["priority"])
        await escalations.prioritise(case, escalation, level, command.actor.person)
    return None


async def reply(desk: Desk, command: Command) -> Form | None:
    """Answer from the card. The button's value may carry a suggested draft after the id."""
    if command.answers is None:
        session, _ = await permitted(desk, command)
        to = Line(desk.words("reply_to", who=Mention(session.requester), id=session.id))
        form = forms.ask(desk.words, "reply", "text", initial=command.text)
        return dataclasses.replace(form, intro=(to,))
    text = command.answers["text"]
    if secrets.mask(text) != text:
        raise Refused(desk.words("secret_in_reply"))
    author = await people.person(desk, command.actor.platform, command.actor.person)
    if author is None:
        raise Refused(desk.words("try_again"))
    async with working_on(desk, command) as (case, escalation):
        if escalation.claimer is None:
            await escalations.claim(case, escalation, command.actor.person, command.actor.person)
        deadlines.expect_claimer(desk, escalation, case.work.now)
        case.touch()
        if escalation.private and case.session.direct and case.session.parent_id is None:
            # An answer typed at the top level must not go to whichever request is there.
            await placement.take_direct(case, dataclasses.replace(case.place, thread=""))
        label = visibility.said(direct=case.session.direct, to_team=escalation.team)
        message = case.remember(Role.STAFF, command.actor.person, text, case.agent, label)
        await case.work.db.flush()
        case.say(Prose(text), persona=Persona(author.name, author.avatar))
        told = Line(desk.words("replied", who=Mention(command.actor.person)))
        cards.under(case, escalation, told, Quote(text), message_id=message.id)
        case.record("staff_replied", actor=command.actor.person, agent=escalation.team)
    return None


async def suggest(desk: Desk, command: Command) -> Content:
    async with working_on(desk, command) as (case, escalation):
        if not disclosure.messages(await case.messages(), visibility.Staff(escalation.team)):
            raise Refused(desk.words("sealed_no_draft"))
        case.work.enqueue(SUGGEST, f"{case.session.id}:{command.actor.person}")
    return line(desk.words("drafting"))


@contextlib.asynccontextmanager
async def working_on(
    desk: Desk, command: Command, *, anyone: bool = False
) -> AsyncIterator[tuple[Case, Escalation]]:
    """Permission is looked up first, since that may call the platform; then the row is locked."""
    session, seen = await permitted(desk, command, anyone=anyone)
    async with cases.opened(desk, session.id) as case:
        escalation = await case.work.db.get_one(Escalation, seen.id)
        _check_state(desk, escalation, command.actor.person, anyone=anyone)
        yield case, escalation


async def permitted(
    desk: Desk, command: Command, *, anyone: bool = False
) -> tuple[Session, Escalation]:
    """Refuses all but the team's staff and, unless `anyone` of them may, all but the claimer."""
    escalation = await targets.row(desk, Escalation, command)
    session = await cases.peek(desk, escalation.session_id)
    team = desk.agent(escalation.team)
    staff = await people.staff_of(desk, session.platform, escalation)
    if command.actor.person not in staff:
        raise Refused(desk.words("only_staff", team=team.team))
    if command.actor.person == session.requester:
        raise Refused(desk.words("own_request"))
    _check_state(desk, escalation, command.actor.person, anyone=anyone)
    return session, escalation


def _check_state(desk: Desk, escalation: Escalation, person: str, *, anyone: bool) -> None:
    if escalation.ending:
        raise Refused(desk.words("escalation_over"))
    if escalation.claimer and escalation.claimer != person and not anyone:
        raise Refused(desk.words("only_claimer", who=Mention(escalation.claimer)))
