"""Posting an escalation's card. It is built from stored rows, so it never waits on a model."""

from collections.abc import Sequence

from bot.desk.core import disclosure
from bot.desk.core.case import Case
from bot.domain import visibility
from bot.domain.places import Place
from bot.domain.session import Ending
from bot.domain.visibility import Staff, may_see
from bot.store.learning import HeldReply
from bot.store.tables import Escalation, Kind, Message, Post, Role
from bot.views import cards, markdown
from bot.views.cards import Reply, Story
from bot.views.content import Buttons, Content, Part, Prose


async def post(case: Case, escalation: Escalation) -> None:
    escalation.card = (await _card(case, escalation, Kind.NOTICE)).id


async def refresh(case: Case, escalation: Escalation) -> None:
    await _card(case, escalation, Kind.COSMETIC, replaces=escalation.card)


def under(case: Case, escalation: Escalation, *parts: Part, **columns: int | bool | None) -> None:
    """Post in the card's thread, which the requester never sees."""
    _send(case, escalation, Content(parts), Kind.NOTICE, under=escalation.card, **columns)


async def draft(case: Case, escalation: Escalation) -> HeldReply | None:
    """The reply that awaits review, if the team may see it."""
    label = case.session.visibility.owned_by(escalation.team if escalation.private else None)
    if escalation.is_review and may_see(Staff(escalation.team), label):
        return await case.work.db.get(HeldReply, escalation.id)
    return None


async def rest_of_draft(case: Case, escalation: Escalation) -> None:
    """What does not fit on the card goes under it."""
    if held := await draft(case, escalation):
        for piece in markdown.split(held.text)[1:]:
            under(case, escalation, Prose(piece), has_words=True)


async def offer_to_save(case: Case, escalation: Escalation) -> list[Part]:
    """The button that makes an article, if staff wrote an answer and it ended the matter."""
    answered = escalation.ending in (Ending.RESOLVED, Ending.SOLVED)
    if answered and disclosure.staff_replies(await case.messages(), escalation):
        return [Buttons((case.desk.words.button("save_article", escalation.target),))]
    return []


async def _card(case: Case, escalation: Escalation, kind: Kind, **columns: str) -> Post:
    about = case.desk.words, case.session, escalation, case.desk.agent(escalation.team).team
    if escalation.ending:
        shown = cards.ended(*about, await offer_to_save(case, escalation))
        return _send(case, escalation, shown, kind, **columns)
    story = await _story(case, escalation, await case.messages())
    shown = cards.live(*about, story)
    return _send(case, escalation, shown, kind, has_words=story.has_words, **columns)


def _send(
    case: Case, escalation: Escalation, shown: Content, kind: Kind, **columns: str | int | None
) -> Post:
    place = Place(case.session.platform, escalation.channel)
    lane = f"{case.session.id}:{escalation.channel}"
    return case.work.post(place, shown, lane=lane, kind=kind, session_id=case.session.id, **columns)


async def _story(case: Case, escalation: Escalation, everything: Sequence[Message]) -> Story:
    team, staff = escalation.team, Staff(escalation.team)
    filed = disclosure.messages(everything, visibility.Model(team))
    if any(message.agent == team and message.role is Role.AGENT for message in filed):
        filed = [message for message in filed if message.agent == team]
    seen, notes = disclosure.messages(filed, staff), disclosure.notes(case.session, staff)
    summaries = " ".join(entry.value for key, entry in notes.items() if key.endswith(".summary"))
    own = notes.get(f"{team}.summary") or notes.get(f"{team}.intent")
    held = await draft(case, escalation)
    return Story(
        said=[m.text for m in seen if m.role is Role.REQUESTER and m.text],
        replies=[
            Reply(case.desk.agent(m.author).config.name, m.text, m.sources or ())
            for m in seen
            if m.role is Role.AGENT
        ],
        summary=own.value if own else summaries,
        facts=disclosure.facts(notes),
        draft=Reply(case.agent.config.name, held.text, held.sources) if held else None,
        is_task=bool(case.session.parent_id and seen and not seen[0].ref),
        changed=any(message.role is Role.TOOL for message in filed),
        restricted=any(m.role is Role.AGENT and m.restricted for m in filed),
        unshared=(escalation.is_review and not held)
        or any(visibility.awaits_sharing(team, message.visibility) for message in filed),
    )
