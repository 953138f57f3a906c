"""A message that is edited or deleted in the chat is edited or deleted here. It starts no turn."""

from sqlalchemy import select, update

from bot.desk.conversation import screening
from bot.desk.core import case as cases
from bot.desk.core import copies
from bot.desk.core import work as works
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk
from bot.desk.support import cards
from bot.domain import secrets
from bot.domain.inputs import Revision
from bot.domain.places import Place
from bot.store import personal
from bot.store.tables import Handoff, Message, Role, Session, Stage
from bot.views.content import Aside, Content, Quote


async def apply(desk: Desk, revision: Revision) -> None:
    stored = select(Message).where(
        Message.platform == revision.platform,
        Message.conversation == revision.conversation,
        Message.ref == revision.ref,
    )
    typed = revision.text or ""
    async with desk.reading() as db:
        session = await db.scalar(
            select(Session).where(
                Session.id == stored.with_only_columns(Message.session_id).scalar_subquery()
            )
        )
    is_private = bool(session and await screening.private_team(desk, secrets.mask(typed), session))
    async with works.begin(desk) as work:
        case = await cases.lock(work, session.id) if session else None
        message = await work.db.scalar(stored)
        if message is None or message.author == personal.NOBODY:  # an edit must not undo erasure
            return
        message.text = secrets.mask(typed)
        message.files = [f for f in message.files or () if f["url"] in revision.file_urls] or None
        if case is None:
            return
        case.record("deleted" if revision.text is None else "edited", actor=message.author)
        if message.text != typed:
            place = Place(message.platform, message.conversation, message.thread)
            case.warn_of_secret(place, revision.ref, message.author)
        if revision.text is None:
            await forget(case, message)
        elif message.agent and not message.private_to and is_private:
            message.stage, message.agent = Stage.PAST, None
            message.visibility = message.visibility.withheld()
            await _rederive(case, message, None)
        else:
            copy = Content((Aside(case.words("edited_copy")), Quote(message.text)))
            await _rederive(case, message, copy)


async def forget(case: Case, message: Message) -> None:
    """The empty row stays, so that a late repeat of the event cannot bring the text back."""
    message.text, message.files, message.stage, message.agent = "", None, Stage.PAST, None
    for reply in await case.messages():
        if reply.role is Role.AGENT and reply.turn == message.turn:
            reply.stage = Stage.PAST  # it may repeat the words
    await _rederive(case, message, None)


async def _rederive(case: Case, message: Message, copy: Content | None) -> None:
    """A draft under way, notes, packets, cards and copies may all repeat the old words."""
    case.outdate()
    if case.session.passing:
        case.session.passing = case.session.passing | {"packet": None}
    if message.turn is None:
        return
    with case.notes() as board:
        board.wipe()
    handoffs = update(Handoff).where(Handoff.session_id == case.session.id)
    await case.work.db.execute(handoffs.values(packet=None))
    await copies.revise_copies(case, message.id, copy)
    if escalation := await case.escalation():
        await cards.refresh(case, escalation)
