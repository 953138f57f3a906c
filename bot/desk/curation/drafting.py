"""The first draft of an article, from a question and what staff replied to it."""

import asyncio
import contextlib
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel
from sqlalchemy import select

from agents.conversation import prompting
from agents.llm.model import Model, ModelFailed, Prompt
from agents.session.turn import Trail
from bot.desk.core import case as cases
from bot.desk.core import disclosure, jobs, people
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk, Refused
from bot.desk.curation import recording
from bot.domain import scrubbing
from bot.domain.commands import value_of
from bot.domain.places import Place
from bot.domain.visibility import Staff
from bot.store import queries
from bot.store.tables import Escalation, Message, Role, Session
from bot.views.content import LONGEST_EDITABLE, Button, Buttons, Line, clipped

WRITE = "write_article"
LONGEST_TITLE, LONGEST_TEXT = 150, 3000  # the most that a form's field holds
PLAIN = "plain"  # in a button's value, in place of the model's draft
MOST_LOOKED_UP = 20

_GREETING = re.compile(
    rf"^(?:(?:hi|hello|hey|dear|thanks),? )?{re.escape(scrubbing.NAME)}[,.!:]\s*", re.I | re.M
)


class Draft(BaseModel):
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class Exchange:
    """A question and staff's replies, already without personal details."""

    question: str
    replies: str
    names: Sequence[str]
    private: bool

    @property
    def draft(self) -> Draft:
        """Code cannot tell what in a private question identifies its author, so it uses none."""
        title = "" if self.private else clipped(self.question, LONGEST_TITLE)
        return Draft(title=title, text=self.replies[:LONGEST_TEXT])


async def exchange(desk: Desk, session: Session, escalation: Escalation) -> Exchange:
    said = select(Message).where(Message.session_id == session.id).order_by(Message.id)
    async with desk.reading() as db:
        everything = (await db.scalars(said.where(Message.at <= escalation.closed_at))).all()
    messages = disclosure.messages(everything, Staff(escalation.team))
    replies = disclosure.staff_replies(messages, escalation)
    if not replies:
        raise Refused(desk.words("article_nothing"))
    before = list(itertools.takewhile(lambda message: message is not replies[0], messages))
    asked = recording.question(desk, before)
    names = await _names(desk, session, messages)
    return Exchange(
        scrubbing.scrub(asked.text if asked else "", names),
        "\n\n".join(_ungreeted(scrubbing.scrub(reply.text, names)) for reply in replies),
        names,
        private=bool(session.private_to),
    )


async def run(desk: Desk, key: str, crashes: int) -> None:
    """A model takes longer than a click may, so its draft comes as a note with a button."""
    escalation_id, _, person = key.partition(":")
    async with desk.reading() as db:
        escalation = await db.get(Escalation, int(escalation_id))
        gauges = await queries.gauges(db, person, desk.clock())
    if escalation is None:
        return
    trail, claude = Trail(desk.agent(escalation.team)), desk.claude_within(gauges.spent_today)

    async def think() -> str:
        if crashes or not claude:
            return PLAIN
        session = await cases.peek(desk, escalation.session_id)
        return await _written(desk, claude, await exchange(desk, session, escalation), trail)

    async def commit(case: Case, draft: str) -> None:
        label = desk.words.plain("button_review_article")
        review = Button(label, "save_article", value_of(escalation.target, text=draft), "primary")
        ready = Line(desk.words("article_ready", id=case.session.id))
        channel = Place(case.session.platform, escalation.channel)
        case.say(ready, Buttons((review,)), place=channel, only_for=person)

    with contextlib.suppress(Refused):
        await jobs.run(desk, escalation.session_id, trail, gauges, think=think(), commit=commit)


async def _written(desk: Desk, claude: Model, given: Exchange, trail: Trail) -> str:
    """The title on one line and then the text, short enough to travel in a button."""
    agent = trail.agent
    sections = (
        prompting.section("message", given.question),
        prompting.section("notes", given.replies),
    )
    try:
        draft = await claude.ask(
            Prompt(prompting.text("article"), (), "\n".join(sections)),
            Draft,
            model=getattr(desk.config.tiers, agent.config.tier),
            seconds=desk.config.limits.model_seconds,
            spent=lambda usage: trail.usage.append((agent.id, usage)),
        )
    except ModelFailed as failure:
        trail.model_failure = failure.code
        return PLAIN
    title, text = (scrubbing.scrub(part, given.names) for part in (draft.title, draft.text))
    packed = f"{clipped(title, LONGEST_TITLE)}\n{text}"
    return packed if text.strip() and len(packed) <= LONGEST_EDITABLE else PLAIN


async def _names(desk: Desk, session: Session, messages: Sequence[Message]) -> list[str]:
    """The ids and names of those who wrote or were mentioned."""
    human = [message for message in messages if message.role in (Role.REQUESTER, Role.STAFF)]
    mentioned = (id for message in human for id in scrubbing.MENTION.findall(message.text))
    authors = dict.fromkeys([session.requester, *(message.author for message in human)])
    ids = list(authors | dict.fromkeys(desk.ids_on(session.platform, mentioned)))[:MOST_LOOKED_UP]
    found = await asyncio.gather(*(people.person(desk, session.platform, id) for id in ids))
    if found[0] is None:  # or else the requester's name would stay in
        raise Refused(desk.words("try_again"))
    return [*ids, *(person.name for person in found if person)]


def _ungreeted(reply: str) -> str:
    rest = _GREETING.sub("", reply)
    return rest if rest == reply else rest[:1].upper() + rest[1:]
