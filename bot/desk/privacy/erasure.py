"""Forgetting: retention for everyone, and erasing one person."""

from sqlalchemy import func, select

from bot.desk.conversation import edits
from bot.desk.core import people
from bot.desk.core import work as works
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk, Refused
from bot.desk.core.work import Work
from bot.desk.support import escalations
from bot.domain.commands import Command
from bot.domain.inputs import SlashCommand
from bot.domain.places import Place
from bot.store import personal
from bot.store.tables import Escalation, Message, Post, Role, Sending, Session
from bot.views.content import Buttons, Content, Line, Mention, line


async def sweep_retention(desk: Desk) -> None:
    purged = personal.PURGE_BATCH
    while purged == personal.PURGE_BATCH:
        async with works.begin(desk) as work:
            purged = await personal.purge(work.db, work.now, desk.config.retention_days)


async def erase_command(desk: Desk, given: SlashCommand) -> Content:
    who = await _named(desk, given)
    async with desk.reading() as db:
        count = await db.scalar(select(func.count()).where(Session.requester == who)) or 0
    told = Line(desk.words("erase_confirm", who=Mention(who), count=count))
    return Content((told, Buttons((desk.words.button("erase", who, "danger"),))))


async def export_command(desk: Desk, given: SlashCommand) -> Content:
    return line(desk.words("export_how", id=await _named(desk, given)))


async def confirm(desk: Desk, command: Command) -> Content:
    who = await _named(
        desk, SlashCommand(command.actor.platform, command.actor.person, command.text)
    )
    count = await erase(desk, who, command.actor.person)
    return line(desk.words("erased", who=Mention(who), count=count))


async def erase(desk: Desk, person: str, actor: str | None) -> int:
    """Returns how many requests of the person's own there were."""
    async with works.begin(desk) as work:
        await _leave_others_sessions(work, person)
        own = select(Session).where(Session.requester == person).order_by(Session.id)
        sessions = (await work.db.scalars(own.with_for_update())).all()
        await _take_down_cards(work, person)
        await work.db.flush()
        await personal.erase(work.db, person, work.now)
        work.record("erased", actor=None if actor == person else actor, sessions=len(sessions))
    return len(sessions)


async def _named(desk: Desk, given: SlashCommand) -> str:
    await people.require_admin(desk, given.platform, given.person)
    who = given.text.strip()
    if len(who.split()) != 1 or not desk.platforms[given.platform].owns(who):
        raise Refused(desk.words("erase_who"))
    return who


async def _leave_others_sessions(work: Work, person: str) -> None:
    """What they had claimed returns to the queue, and what they wrote leaves the notes."""
    claimed = select(Escalation.session_id).where(
        Escalation.claimer == person, Escalation.ending.is_(None)
    )
    wrote = select(Message.session_id).where(Message.author == person, Message.role != Role.AGENT)
    others = select(Session).where(
        Session.requester != person, Session.id.in_(claimed.union(wrote))
    )
    for session in await work.db.scalars(
        others.order_by(Session.id).with_for_update(key_share=True)
    ):
        case = Case(work, session)
        for message in await case.messages():
            if message.author == person and message.role is Role.REQUESTER:
                await edits.forget(case, message)
        if (escalation := await case.escalation()) and escalation.claimer == person:
            await escalations.release(case, escalation, personal.NOBODY)


async def _take_down_cards(work: Work, person: str) -> None:
    """What went to staff and approvers holds the desk's own copies of the person's words."""
    cards = (
        select(Post)
        .join(Session)
        .where(Session.requester == person, Post.conversation != Session.conversation)
        .where((Post.thread == "") | Post.under.is_not(None))
        .where(Post.state == Sending.SENT, Post.ref.is_not(None))
    )
    for post in (await work.db.scalars(cards.order_by(Post.position.desc()))).all():
        # The original's row is about to go, so a bare copy of it is what gets deleted.
        place = Place(post.platform, post.conversation, post.thread)
        kept = work.post(place, None, lane=post.conversation, state=Sending.SENT, ref=post.ref)
        work.post(place, None, lane=post.conversation, replaces=kept.id)
