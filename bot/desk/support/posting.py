"""An agent's reply: posted at once or, in draft mode, held for its staff."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agents.config.registry import Agent
from agents.session.turn import Reason
from bot.desk.core.case import Case, owner_of
from bot.desk.support import cards, escalations
from bot.domain import events
from bot.store.learning import HeldReply
from bot.store.tables import Role
from bot.views import content
from bot.views.content import Content, Part, Persona


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    sources: Sequence[dict[str, Any]]
    first: Sequence[Part]
    last: Sequence[Part]  # notes, and then buttons
    codes: Mapping[str, Any] = field(default_factory=dict)  # none unless it is an answer


async def post(case: Case, agent: Agent, reply: Reply) -> None:
    label = case.session.visibility.owned_by(owner_of(agent))
    message = case.remember(Role.AGENT, agent.id, reply.text, agent, label)
    message.sources = list(reply.sources) or None
    await case.work.db.flush()
    await case.emit(events.Cited(message.id, agent.id, reply.sources))
    persona = Persona(agent.config.name, agent.config.icon)
    case.speak(reply.text, persona, reply.first, reply.last, message_id=message.id)
    if reply.codes:
        answered(case, agent, **reply.codes)


def answered(case: Case, agent: Agent, **codes: Any) -> None:
    case.session.answered_at = case.session.answered_at or case.work.now
    case.record("answered", agent=agent.id, **codes)


async def hold(case: Case, agent: Agent, reply: Reply, answers: int) -> None:
    """A review is an escalation, so it has the queue, the reminders and the privacy rules."""
    if case.session.restricted:  # no card may show such a reply, so nobody could check it
        escalation = await escalations.open_for(case, agent, Reason.UNREVIEWABLE)
        await escalations.announce(case, escalation)
        return
    held = HeldReply(
        session_id=case.session.id,
        answers=answers,
        text=reply.text,
        sources=list(reply.sources),
        first=_stored(reply.first),
        last=_stored(reply.last),
        codes=dict(reply.codes),
    )
    escalation = await escalations.open_for(case, agent, Reason.REVIEW, held=held)
    await cards.rest_of_draft(case, escalation)
    await escalations.announce(case, escalation)


def restored(held: HeldReply) -> Reply:
    first, last = (content.STORED.validate_python(kept).parts for kept in (held.first, held.last))
    return Reply(held.text, held.sources, first, last, held.codes)


def _stored(parts: Sequence[Part]) -> dict[str, Any]:
    return dict(content.STORED.dump_python(Content(tuple(parts)), mode="json"))
