"""The buttons on a held reply's card: Send, Edit and Discard."""

import dataclasses

from agents.session.turn import Reason
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk, Refused
from bot.desk.curation import drafting
from bot.desk.support import cards, escalations, posting, staff
from bot.domain import secrets
from bot.domain.commands import Command
from bot.domain.session import Ending
from bot.store.learning import HeldReply
from bot.store.tables import Escalation, Role, Stage
from bot.views import forms, sources
from bot.views.content import Aside, Form


async def send(desk: Desk, command: Command) -> None:
    async with staff.working_on(desk, command) as (case, escalation):
        await _release(case, escalation, command.actor.person)


async def edit(desk: Desk, command: Command) -> Form | None:
    if command.answers is None:
        async with staff.working_on(desk, command) as (case, escalation):
            held = await _held(case, escalation)
        if len(held.text) > drafting.LONGEST_TEXT:
            raise Refused(desk.words("review_too_long", limit=drafting.LONGEST_TEXT))
        return forms.ask(desk.words, "review", "text", initial=held.text)
    text = command.answers["text"]
    if not text.strip() or secrets.mask(text) != text:
        raise Refused(desk.words("secret_in_reply" if text.strip() else "recall_empty"))
    async with staff.working_on(desk, command) as (case, escalation):
        await _release(case, escalation, command.actor.person, text)
    return None


async def discard(desk: Desk, command: Command) -> None:
    """The review becomes an ordinary escalation, which whoever discarded the reply has claimed."""
    async with staff.working_on(desk, command) as (case, escalation):
        if not escalation.is_review:
            raise Refused(desk.words("stale_button"))
        case.record(
            "reviewed", actor=command.actor.person, agent=escalation.team, verdict="discarded"
        )
        await escalations.take_over(case, escalation, Reason.DISCARDED)
        await escalations.claim(case, escalation, command.actor.person, command.actor.person)


async def _release(case: Case, escalation: Escalation, person: str, text: str = "") -> None:
    held = await _held(case, escalation)
    reply = posting.restored(held)
    edited = bool(text) and text.split() != reply.text.split()
    if edited:  # it is no longer a quotation, nor the agent's word alone
        named = sources.named(case.words, reply.sources)
        notes = [case.words("review_edited", team=case.agent.team)]
        notes += [case.words("sources", sources=named)] if named else []
        reply = dataclasses.replace(reply, text=text, last=(*map(Aside, notes), reply.last[-1]))
    verdict = "edited" if edited else "sent"
    case.record("reviewed", actor=person, agent=escalation.team, verdict=verdict)
    await escalations.hand_back(case, escalation, Ending.HANDED_BACK, person)
    await posting.post(case, case.agent, reply)
    await _answer_the_rest(case, held.answers)


async def _answer_the_rest(case: Case, answered: int) -> None:
    """What the requester added during the review has reached staff, but has had no reply."""
    for message in await case.messages():
        added = message.id > answered and message.role is Role.REQUESTER
        if added and message.stage is Stage.REMEMBERED:
            message.stage, message.agent = Stage.PENDING, None
            case.wake()


async def _held(case: Case, escalation: Escalation) -> HeldReply:
    if held := await cards.draft(case, escalation):
        return held
    raise Refused(case.desk.words("sealed_no_draft" if escalation.is_review else "stale_button"))
