"""A requester's receipt: who received their words, and when those will be erased."""

import datetime
from collections.abc import Iterable

from sqlalchemy import func, select, union
from sqlalchemy.ext.asyncio import AsyncSession

from bot.desk.core.desk import Desk, Refused
from bot.domain import visibility
from bot.domain.inputs import SlashCommand
from bot.domain.session import Status
from bot.store.tables import Escalation, Event, Handoff, Message, ModelCall, Post, Sending, Session
from bot.views.content import (
    Content,
    Heading,
    Line,
    Mention,
    Moment,
    Part,
    Span,
    Strong,
    Text,
    joined,
)
from bot.views.wording import Words

MOST_SHOWN = 8

_READ_THE_CARD = ("claimed", "staff_replied", "reviewed")


async def command(desk: Desk, given: SlashCommand) -> Content:
    """`receipt` covers the latest requests, and `receipt N` any one of them."""
    own = select(Session).where(Session.requester == given.person, Session.status != Status.OFFERED)
    number = given.text.strip("# ")
    if number:
        own = own.where(
            Session.id == (int(number) if number.isdecimal() and len(number) < 19 else 0)
        )
    async with desk.reading() as db:
        sessions = (await db.scalars(own.order_by(Session.id.desc()).limit(MOST_SHOWN))).all()
        if not sessions:
            raise Refused(desk.words("receipt_unknown" if number else "receipt_none"))
        words = desk.wording.words(sessions[0].locale)
        parts: list[Part] = [Line(await _receipt(desk, words, db, s)) for s in sessions]
        total = await db.scalar(select(func.count()).select_from(own.subquery())) or 0
    if total > len(sessions):
        parts.append(Line(words("receipt_older", count=total - len(sessions))))
    return Content((Heading(words.plain("receipt_title")), *parts))


async def _receipt(desk: Desk, words: Words, db: AsyncSession, session: Session) -> Text:
    def listed(spans: Iterable[Span]) -> Text:
        return joined(", ", dict.fromkeys(spans)) or words("receipt_nobody")

    id = session.id
    agents = await db.scalars(
        union(
            select(Message.agent).where(Message.session_id == id),
            select(ModelCall.agent).where(ModelCall.session_id == id),
            select(Handoff.target).where(Handoff.session_id == id),
        )
    )
    events = (
        await db.scalars(select(Event).where(Event.session_id == id).order_by(Event.id))
    ).all()
    providers = list(await db.scalars(select(ModelCall.provider).where(ModelCall.session_id == id)))
    # A call that failed is not billed, but its words were still sent.
    providers += [event.codes["provider"] for event in events if "provider" in event.codes]
    channels, people = await _posted_to(desk, db, session)
    # Those who took the request read its card, and an approver was sent one of their own.
    staff = [
        e.codes.get("claimer") or e.actor for e in events if channels and e.kind in _READ_THE_CARD
    ]
    staff += people
    tools = [event.codes["tool"] for event in events if event.kind == "tool_called"]
    days = desk.config.retention_days
    erased = Moment(session.active_at + datetime.timedelta(days=days))
    lines = [
        words("receipt_session", id=Strong(str(id)), when=Moment(session.opened_at)),
        words(
            "receipt_agents",
            agents=listed(desk.agent(a).config.name for a in sorted(filter(None, agents))),
        ),
        words(
            "receipt_staff", staff=listed(Mention(s) for s in staff if s and s != session.requester)
        ),
        words(
            "receipt_card",
            channels=listed(words.plain("receipt_channel", team=team) for team in channels),
        ),
        words("receipt_lookers", who=listed(await _lookers(desk, words, db, session))),
        words("receipt_model", providers=listed(providers)),
        *([words("receipt_tools", tools=listed(tools))] if tools else []),
        words("receipt_erased_later", days=days)
        if session.with_staff
        else words("receipt_erased", when=erased),
    ]
    return joined("\n", lines)


async def _posted_to(desk: Desk, db: AsyncSession, session: Session) -> tuple[list[str], list[str]]:
    """The teams in whose channels, and the people in whose chats, the words were posted."""
    ours = select(Escalation).where(Escalation.session_id == session.id)
    by_card = {escalation.card: escalation.team for escalation in await db.scalars(ours)}
    by_channel = {
        channel: agent.id
        for agent in reversed([*desk.registry.agents.values()])
        for channel in agent.config.escalation_channel
    }
    sent = select(Post).where(
        Post.session_id == session.id, Post.has_words, Post.state == Sending.SENT
    )
    teams, people = [], []
    for post in await db.scalars(sent.order_by(Post.position)):
        card = post.replaces or post.under or post.id
        if team := by_card.get(card) or by_channel.get(post.conversation):
            teams.append(desk.agent(team).team)
        else:
            people.append(post.conversation)
    return teams, people


async def _lookers(desk: Desk, words: Words, db: AsyncSession, session: Session) -> list[str]:
    """Who can still look some of it up, with `/desk`."""
    said = select(Message).where(
        Message.session_id == session.id, Message.author == session.requester
    )
    labels = {message.visibility for message in await db.scalars(said)}
    escalated = select(Escalation.team).where(Escalation.session_id == session.id)
    teams = {session.agent, *await db.scalars(escalated)}
    viewers: dict[visibility.Viewer, str] = {
        visibility.Staff(team): words.plain("receipt_team", team=desk.agent(team).team)
        for team in sorted(teams)
    }
    viewers[visibility.Admin()] = words.plain("receipt_admins")
    lookers = []
    for viewer, who in viewers.items():
        follows = visibility.may_follow(viewer, session.visibility)
        reads = any(visibility.may_see(viewer, label) for label in labels)
        if reads and (follows or viewer != visibility.Admin()):
            lookers.append(who)
        elif follows:
            lookers.append(words.plain("receipt_no_words", who=who))
    return lookers
