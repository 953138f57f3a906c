"""Staff's corrections as test cases, run against two desk folders to see what differs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from agents.config.registry import ORCHESTRATOR
from agents.routing import privacy
from agents.routing.expertise import Expertise
from bot.desk.curation import recording
from bot.domain import scrubbing
from bot.domain.visibility import Anyone, may_see
from bot.store.learning import Correction
from bot.store.tables import Message, Session
from bot.views.wording import Wording


class SavedCase(NamedTuple):
    text: str
    agent: str
    private: bool


@dataclass(frozen=True, slots=True)
class Handling:
    agent: str
    article: str | None


@dataclass(frozen=True, slots=True)
class Change:
    """Safe to print: of a private case it holds neither the words nor the articles."""

    text: str | None
    expected: str
    live: Handling
    edited: Handling

    @property
    def effect(self) -> str:
        was, will_be = (handling.agent == self.expected for handling in (self.live, self.edited))
        return "changed" if was == will_be else "fixed" if will_be else "broken"


async def read(db: AsyncSession) -> list[SavedCase]:
    rows = await db.execute(
        select(Message, Correction.agent, Session)
        .join_from(Correction, Message)
        .join(Session, Session.id == Correction.session_id)
        .where(Message.text != "")
        .order_by(Message.id)
    )
    return [
        SavedCase(
            message.text, agent, not may_see(Anyone(), message.visibility.join(session.visibility))
        )
        for message, agent, session in rows
    ]


async def handle(expertise: Expertise, wording: Wording, text: str) -> Handling:
    """Where a first message goes with no model, and the article that it finds there."""
    sensitive = wording.heard("sensitive").scatter_in(text)
    agent = await privacy.screen(
        expertise, text, ORCHESTRATOR, sensitive=sensitive, trust=privacy.Trust.WHEN_LEANING
    )
    agent = agent or (await expertise.route(text)).agent
    article = await recording.nearest(expertise, agent, text)
    return Handling(agent, article.path if article else None)


def changes(
    cases: Sequence[SavedCase], live: Sequence[Handling], edited: Sequence[Handling]
) -> list[Change]:
    return [
        Change(None, case.agent, Handling(before.agent, None), Handling(after.agent, None))
        if case.private
        else Change(scrubbing.scrub(case.text), case.agent, before, after)
        for case, before, after in zip(cases, live, edited, strict=True)
        if before != after
    ]
