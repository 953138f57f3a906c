"""Delivery: posts leave the outbox in order, at least once, and a duplicate is then deleted."""

import datetime
import logging
import time

from sqlalchemy import ColumnElement, bindparam, func, select, text, update

from bot.desk.core import jobs
from bot.desk.core import work as works
from bot.desk.core.desk import Desk
from bot.desk.core.platform import PlatformError, Throttled, Undeliverable
from bot.domain.places import Place
from bot.store import database, holds, queue
from bot.store.queue import Later
from bot.store.tables import Kind, Post, Sending
from bot.views import content
from bot.views.content import Channel, line

log = logging.getLogger(__name__)

TIDY = "tidy"
TIDY_SECONDS = 30  # long enough for a request that timed out here to have landed there
GIVE_UP = datetime.timedelta(hours=24)
CRASHES_BEFORE_GIVING_UP = 3

_PENDING = (
    select(Post)
    .where(Post.lane == bindparam("lane"), text("posts.state = 'pending'"))
    .order_by(Post.position)
)


async def run(desk: Desk, lane: str, crashes: int) -> None:
    async with desk.reading() as db:
        posts = (await db.scalars(_PENDING, {"lane": lane})).all()
    last_edits = {post.replaces: post for post in posts}
    # Nothing waits behind the refresh of a card.
    for post in sorted(posts, key=lambda post: bool(post.replaces) and post.kind is Kind.COSMETIC):
        if post.replaces and last_edits[post.replaces] is not post:
            await _record(desk, post, state=Sending.CANCELLED, content=None)
        elif not await _deliver(desk, post, last_chance=crashes >= CRASHES_BEFORE_GIVING_UP):
            raise Later(0)


async def tidy(desk: Desk, post_id: str, _crashes: int) -> None:
    """Delete every copy of a post but the one on record."""
    async with desk.reading() as db:
        post = await db.get(Post, post_id)
    if post is None or post.state is Sending.FAILED:
        return
    if post.state is Sending.PENDING:
        raise Later(TIDY_SECONDS)
    platform, place = desk.platforms[post.platform], _place(post)
    try:
        with jobs.outlasting_faults():
            copies = await platform.find(post.id, place, post.at)
            for ref in set(copies) - {post.ref or min(copies, default=None)}:
                await platform.replace(post.id, place, ref, None)
                log.info("duplicate_deleted", extra={"post": post.id})
    except Undeliverable as error:
        log.warning("tidy_failed", extra={"post": post.id, "code": str(error)})


async def _deliver(desk: Desk, post: Post, *, last_chance: bool) -> bool:
    """False if the post was not as it had been read, so that the lane must be read again."""
    try:
        if post.kind is Kind.ALERT:
            await _fan_out(desk, post)
            return True
        place, target = await _address(desk, post)
        if not await _claim(desk, post, place):
            return False
        ref = await _earlier_copy(desk, post, place) or await _send(desk, post, place, target)
    except Throttled as throttled:
        await _hold(desk, post, throttled.seconds)
    except Undeliverable as error:
        await _give_up(desk, post, str(error))
    except PlatformError as error:
        await _failed(desk, post, str(error))
    except Exception as error:
        if not last_chance or isinstance(error, Later) or database.is_outage(error):
            raise
        await _give_up(desk, post, type(error).__name__)
    else:
        await _sent(desk, post, place, ref)
    return True


async def _fan_out(desk: Desk, alert: Post) -> None:
    """Turn an alert into a direct message for each person that its id stands for."""
    try:
        members = await desk.platforms[alert.platform].directory.expand(alert.conversation)
    except Throttled as throttled:  # a limit on reading, which need not hold up other posts
        raise Later(throttled.seconds) from None
    except PlatformError:
        await _record(desk, alert, attempts=alert.attempts + 1)
        alert.attempts += 1
        raise
    if not members:
        raise Undeliverable("nobody")
    shown = content.STORED.validate_python(alert.content)
    async with works.begin(desk) as work:
        unsent = update(Post).where(Post.id == alert.id, Post.state == Sending.PENDING)
        sent = unsent.values(state=Sending.SENT, content=None).returning(Post.id)
        for person in sorted(members) if await work.db.scalar(sent) else ():
            # Someone who is named and is in a group too hears once.
            if await work.first_time(f"alert:{alert.lane.partition(':')[0]}:{person}"):
                work.tell(alert.platform, person, shown, alert.session_id)
                if alert.session_id:
                    work.record("alerted", session=alert.session_id, contact=person)


async def _address(desk: Desk, post: Post) -> tuple[Place, str | None]:
    """Where the post goes, and the ref of the post that it replaces."""
    if not (related := post.under or post.replaces):
        return _place(post), None
    async with desk.reading() as db:
        other = await db.get(Post, related)
    if other is None or not other.ref:
        raise Undeliverable("no_original")
    if post.under:
        return Place(other.platform, other.conversation, other.ref), None
    return _place(other), other.ref


async def _claim(desk: Desk, post: Post, place: Place) -> bool:
    """Take this attempt, unless another worker or a rate limit is ahead of it."""
    bucket, _ = desk.platforms[post.platform].limit(place, edit=bool(post.replaces))
    held = holds.on(bucket)
    free = (Post.slot <= func.now()) | (Post.slot.is_(None) & ~held)
    claimed = {"attempts": post.attempts + 1, "uncertain": True, "slot": None}
    if await _take(desk, post, free, **claimed):
        post.attempts += 1
        return True
    async with desk.reading() as db:
        slot_of_post = select(Post.slot).where(Post.id == post.id).scalar_subquery()
        slot, now, is_held = (await db.execute(select(slot_of_post, func.now(), held))).one()
    if slot:
        raise Later(max((slot - now).total_seconds(), 0))
    if is_held:
        await _hold(desk, post, 0)
    return False


async def _take(desk: Desk, post: Post, *conditions: ColumnElement[bool], **values: object) -> bool:
    """Whether the post is still this worker's to send. A freeze outdates the answer."""
    asked = time.monotonic()
    taken = await _record(desk, post, Post.state == Sending.PENDING, *conditions, **values)
    return taken and time.monotonic() - asked < queue.GRACE_SECONDS


async def _earlier_copy(desk: Desk, post: Post, place: Place) -> str | None:
    """The ref of an attempt that got through after all."""
    if not post.uncertain or post.replaces or post.only_for:
        return None
    try:
        found = await desk.platforms[post.platform].find(post.id, place, post.at)
    except Throttled as throttled:  # a limit on reading, which need not hold up other posts
        raise Later(throttled.seconds) from None
    if not (found or await _take(desk, post, uncertain=True)):  # a claim may have come meanwhile
        raise Later(0)
    return found[0] if found else None


async def _send(desk: Desk, post: Post, place: Place, target: str | None) -> str | None:
    platform = desk.platforms[post.platform]
    shown = content.STORED.validate_python(post.content) if post.content else None
    if post.replaces and target:
        await platform.replace(post.replaces, place, target, shown)
        return None
    assert shown
    if post.only_for:
        await platform.send(post.id, place, shown, post.only_for)
        return None
    return await platform.send(post.id, place, shown, None)


async def _sent(desk: Desk, post: Post, place: Place, ref: str | None) -> None:
    sent = {"state": Sending.SENT, "ref": ref, "thread": place.thread, "content": None}
    if not post.uncertain and await _record(desk, post, **sent):
        return
    # An earlier attempt, or another worker's, may have left a second copy.
    async with works.begin(desk) as work:
        await work.db.execute(
            update(Post).where(Post.id == post.id, Post.ref.is_(None)).values(sent)
        )
        if ref:
            work.enqueue(TIDY, post.id, delay=TIDY_SECONDS if post.uncertain else 0)


async def _failed(desk: Desk, post: Post, code: str) -> None:
    log.warning("post_failed", extra={"post": post.id, "code": code})
    if not (post.replaces or post.only_for or await _record(desk, post, uncertain=True)):
        # Another worker has taken over, and cannot know that this attempt may have landed.
        async with works.begin(desk) as work:
            work.enqueue(TIDY, post.id, delay=TIDY_SECONDS)
    if desk.clock() - post.at < GIVE_UP:
        raise Later(min(2 ** min(post.attempts, 8) / 4, 60))
    await _give_up(desk, post, code)


async def _hold(desk: Desk, post: Post, seconds: float) -> None:
    """Wait for a rate limit that every replica then knows of. Raises `Later`.

    Each waiting post takes the next free moment. A cosmetic one takes none, and so goes last.
    """
    bucket, spacing = desk.platforms[post.platform].limit(_place(post), edit=bool(post.replaces))
    spacing = 0 if post.kind is Kind.COSMETIC else spacing
    async with desk.reading() as db:
        slot, wait = await holds.join(db, bucket, seconds, spacing)
    await _record(desk, post, uncertain=post.uncertain, slot=slot if spacing else None)
    raise Later(wait)


async def _give_up(desk: Desk, post: Post, code: str) -> None:
    log.warning("post_undeliverable", extra={"post": post.id, "code": code})
    async with works.begin(desk) as work:
        unsent = update(Post).where(Post.id == post.id, Post.state == Sending.PENDING)
        failed = unsent.values(state=Sending.FAILED, content=None).returning(Post.id)
        if not await work.db.scalar(failed):
            return
        if post.replaces or post.only_for or code == "no_original":
            return
        work.record("undeliverable", session=post.session_id, code=code)
        key = "undeliverable" if post.session_id else "undeliverable_notice"
        told = desk.words(key, id=post.session_id or 0, where=Channel(post.conversation), code=code)
        # Once a day for each place, so an admin who cannot be reached sets off no loop.
        once = f"undeliverable:{post.session_id}:{post.conversation}:{work.now.date()}"
        await work.tell_admins(line(told), once=once)


async def _record(
    desk: Desk, post: Post, *conditions: ColumnElement[bool], **values: object
) -> bool:
    """Change a post's row, provided that nobody has made another attempt since."""
    mine = update(Post).where(Post.id == post.id, Post.attempts == post.attempts, *conditions)
    async with desk.reading() as db:
        connection = await db.connection()
        return bool((await connection.execute(mine.values(values))).rowcount)


def _place(post: Post) -> Place:
    return Place(post.platform, post.conversation, post.thread)
