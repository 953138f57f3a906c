"""The questions that the articles did not answer, grouped by meaning and ranked by people."""

import collections
import dataclasses
import datetime
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.ext.asyncio import AsyncSession

from agents.routing import topics
from bot.domain import scrubbing
from bot.domain.visibility import Viewer, may_see
from bot.store.learning import Gap, Lack
from bot.store.tables import Message, Session
from bot.views.content import clipped
from knowledge.search import keywords

MOST_READ, MOST_GROUPS = 200, 15
LONGEST_COMPARED, LONGEST_SHOWN = 300, 140

Similarity = Callable[[str, Sequence[str]], Awaitable[list[float]]]


class Asking(NamedTuple):
    text: str
    agent: str
    author: str
    lack: Lack
    at: datetime.datetime
    nearest: str | None


@dataclass(frozen=True, slots=True)
class Group:
    typical: Asking
    askings: Sequence[Asking]  # newest first

    @property
    def label(self) -> str:
        return clipped(scrubbing.scrub(self.typical.text), LONGEST_SHOWN)

    def people(self, lack: Lack | None = None) -> int:
        return len({asking.author for asking in self.askings if lack in (None, asking.lack)})


async def read(
    db: AsyncSession, viewers: Collection[Viewer], *wanted: ColumnElement[bool]
) -> list[Asking]:
    """The latest gaps whose questions one of the viewers may see."""
    query = (
        select(Gap, Message, Session)
        .join_from(Gap, Message)
        .join(Session, Session.id == Gap.session_id)
        .where(*wanted, Message.text != "")
        .where(Message.openly | (Message.shared_with != []))  # which saves reading the rest
        .order_by(Gap.at.desc(), Gap.message_id.desc())
    )
    askings = []
    for gap, message, session in await db.execute(query.limit(MOST_READ)):
        # Even a question that was asked openly says something of a session that went on to close.
        label = message.visibility.join(dataclasses.replace(session.visibility, openly=True))
        if any(may_see(viewer, label) for viewer in viewers):
            askings.append(
                Asking(message.text, gap.agent, message.author, gap.lack, gap.at, gap.nearest)
            )
    return askings


async def ranked(askings: Sequence[Asking], similarity: Similarity) -> list[Group]:
    groups = [group async for group in _groups(askings, similarity)]
    return sorted(groups, key=lambda group: (group.people(), group.askings[0].at), reverse=True)


async def _groups(askings: Sequence[Asking], similarity: Similarity) -> AsyncIterator[Group]:
    """Comparing every pair is slow, so groups form around the questions likeliest to be common."""
    left = set(askings)
    leaders = (asking for asking in _commonest_first(askings) if asking in left)
    for _, leader in zip(range(MOST_GROUPS), leaders, strict=False):
        rivals = [asking for asking in askings if asking in left and asking.agent == leader.agent]
        texts = list({asking.text for asking in rivals} - {leader.text})
        scores = await similarity(
            leader.text[:LONGEST_COMPARED], [text[:LONGEST_COMPARED] for text in texts]
        )
        alike = {t for t, score in zip(texts, scores, strict=True) if score >= topics.SAME_TOPIC}
        members = [a for a in rivals if a.text in alike or a.text == leader.text]
        left.difference_update(members)
        yield Group(leader, members)


def _commonest_first(askings: Sequence[Asking]) -> list[Asking]:
    """By how many people used a question's words, on average."""
    words = {a.text: set(keywords.words(a.text[:LONGEST_COMPARED])) for a in askings}
    used = {(a.agent, word, a.author) for a in askings for word in words[a.text] - topics.TROUBLE}
    people = collections.Counter((agent, word) for agent, word, _ in used)

    def commonness(asking: Asking) -> float:
        own = words[asking.text] - topics.TROUBLE
        return sum(people[asking.agent, word] for word in own) / (len(own) or 1)

    return sorted(askings, key=commonness, reverse=True)
