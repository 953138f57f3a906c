"""A message that is edited or deleted in the chat is edited or deleted here. It starts no turn."""

from sqlalchemy import select, update

from bot.desk import cards, moves, secrets
from bot.desk import case as cases
from bot.desk import work as works
from bot.desk.case import Case
from bot.desk.content import Aside, Content, Place, Quote
from bot.desk.desk import Desk
from bot.desk.inputs import Revision
from bot.store.tables import Handoff, Message, Stage


async def apply(desk: Desk, revision: Revision) -> None:
    stored = select(Message).where(
        Message.platform == revision.platform,
        Message.conversation == revision.conversation,
        Message.ref == revision.ref,
    )
    async with works.begin(desk) as work:
        session_id = await work.db.scalar(stored.with_only_columns(Message.session_id))
        case = await cases.lock(work, session_id) if session_id else None
        if (message := await work.db.scalar(stored)) is None:
            return
        unanswered = message.stage is Stage.PENDING
        typed = (revision.text or "").replace("\0", "")
        message.text = secrets.mask(typed)
        message.files = [f for f in message.files or () if f["url"] in revision.file_urls] or None
        if revision.text is None:
            # The empty row stays, so that a late repeat of the event cannot bring the text back.
            message.stage, message.agent = Stage.PAST, None
        if case is None:
            return
        case.session.version += 1  # a draft under way was written from the old text
        case.record("deleted" if revision.text is None else "edited", actor=message.author)
        if message.text != typed:
            place = Place(message.platform, message.conversation, message.thread)
            case.warn_of_secret(place, revision.ref, message.author)
        if not unanswered:
            await _forget_derived(case, message, deleted=revision.text is None)


async def _forget_derived(case: Case, message: Message, *, deleted: bool) -> None:
    """Notes, packets, cards and copies may repeat the old words."""
    with case.notes() as board:
        board.wipe()
    handoffs = update(Handoff).where(Handoff.session_id == case.session.id)
    await case.work.db.execute(handoffs.values(packet=None))
    intro = Aside(case.words("edited_copy"))
    copy = None if deleted else Content((intro, Quote(message.text)))
    await moves.revise_copies(case, message.id, copy)
    if escalation := await case.escalation():
        await cards.refresh(case, escalation)
