"""`/desk queue`: the escalations under way, most pressing first."""

from sqlalchemy import case, func, select, true

from agents.config.keys import Priority
from bot.desk.admin import arguments, layout
from bot.desk.admin.layout import Page
from bot.desk.admin.viewers import Asked, Viewer
from bot.desk.core.desk import Desk
from bot.domain.places import Place
from bot.store import figures
from bot.store.tables import Escalation, Post, Session
from bot.views import cards
from bot.views.content import (
    Aside,
    Button,
    Content,
    Heading,
    Line,
    Mention,
    Moment,
    Part,
    Strong,
    Text,
    ThreadLink,
    joined,
)

CLAIM = "claim_from_queue"
_RANK = case({level: rank for rank, level in enumerate(Priority)}, value=Escalation.priority)


async def command(desk: Desk, asked: Asked) -> Content:
    rest, number = arguments.page(asked.text)
    if rest:
        raise arguments.usage(desk, "queue")
    return Content(tuple(await listing(desk, asked.viewer, number)))


async def listing(desk: Desk, viewer: Viewer, number: int = 1, claim: str = CLAIM) -> list[Part]:
    """Staff see their teams' escalations as the cards show them, and admins see every team's."""
    words = desk.words
    ours = Escalation.team.in_(viewer.teams)
    live = Escalation.ending.is_(None), true() if viewer.admin else ours
    legible = func.coalesce(ours | (~Escalation.private & viewer.readable), False)
    # The others come last, by age, so that their place does not give away their priority.
    order = (
        ~legible,
        Escalation.claimer.is_not(None),
        Escalation.claimer != viewer.person,
        case((legible, _RANK)),
        Escalation.opened_at,
        Escalation.id,
    )
    card = select(Post.ref).where(Post.id == Escalation.card).scalar_subquery()
    async with desk.reading() as db:
        backlog = await figures.backlog(db, desk.clock(), None if viewer.admin else viewer.teams)
        page = Page.nearest(number, backlog.waiting + backlog.claimed)
        wanted = select(Escalation, Session, legible, card).join(Session).where(*live)
        found = await db.execute(wanted.order_by(*order).offset(page.start).limit(page.size))
    rows = [
        Line(
            _row(desk, escalation, session, ref), _button(desk, viewer, escalation, session, claim)
        )
        if shown
        else layout.private_request(words, session)
        for escalation, session, shown, ref in found
    ]
    summary = (
        Aside(words("digest_counts", **backlog._asdict())) if rows else Line(words("queue_none"))
    )
    return [Heading(words.plain("queue_title")), summary, *rows, *page.footer(words, "queue")]


def _row(desk: Desk, escalation: Escalation, session: Session, card: str | None) -> Text:
    words = desk.words
    due = escalation.resolve_by if escalation.claimer else escalation.claim_by
    step = "resolve" if escalation.claimer else "claim"
    target = words(f"queue_{step}_{'late' if due < desk.clock() else 'by'}", when=Moment(due))
    place = Place(session.platform, escalation.channel, card or "")
    link = [ThreadLink(place, words.plain("queue_card"))] if card else []
    return words(
        "queue_row",
        id=Strong(str(session.id)),
        priority=words(f"priority_{escalation.priority}"),
        requester=Mention(session.requester),
        team=desk.agent(escalation.team).team,
        age=Moment(escalation.opened_at, relative=True),
        details=joined(" · ", [cards.status(words, escalation), target, *link]),
    )


def _button(
    desk: Desk, viewer: Viewer, escalation: Escalation, session: Session, claim: str
) -> Button | None:
    may_claim = escalation.team in viewer.teams and session.requester != viewer.person
    if may_claim and not escalation.claimer:
        return Button(desk.words.plain("button_claim"), claim, str(escalation.target), "primary")
    if viewer.may_read(session):
        return layout.button(desk.words, "show", f"show {session.target}")
    return None
