"""The desk's own copies of a stored message, which follow its edits."""

from sqlalchemy import select, text

from bot.desk.core.case import Case
from bot.domain.places import Place
from bot.store.tables import (
    Post,
    Sending,
)
from bot.views.content import Content


async def revise_copies(case: Case, message_id: int, shown: Content | None) -> None:
    """Edit, or with no content delete, the posts that show a stored message."""
    copies = select(Post).where(Post.message_id == message_id, text("posts.message_id IS NOT NULL"))
    for post in (await case.work.db.scalars(copies)).all():
        if shown is None and post.state is Sending.PENDING and not post.attempts:
            post.state, post.content = Sending.CANCELLED, None
        elif post.state in (Sending.PENDING, Sending.SENT):
            place = Place(post.platform, post.conversation, post.thread)
            case.work.post(
                place, shown, lane=post.lane, session_id=post.session_id, replaces=post.id
            )
