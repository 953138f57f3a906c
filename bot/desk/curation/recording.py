"""Noting, as a session goes along, what the desk can learn from later."""

from collections.abc import Sequence

from sqlalchemy import delete, select, update
from sqlalchemy.dialects.postgresql import insert

from agents.routing.expertise import Expertise
from agents.session.turn import Reason
from bot.desk.core import disclosure, recognition
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk
from bot.domain import events, visibility
from bot.store.learning import Citation, Correction, Gap, Lack
from bot.store.tables import Message, Role
from knowledge.articles import Article
from knowledge.search import followups

NEAREST = "nearest_article"

_FOR_WANT_OF_AN_ANSWER = (
    Reason.ASKED,
    Reason.SIGNALLED,
    Reason.CHECKS,
    Reason.NO_OWNER,
    Reason.DID_NOT_WORK,
    Reason.DISCARDED,
)


def question(desk: Desk, messages: Sequence[Message]) -> Message | None:
    """What the requester last asked that makes sense alone, or else what they began with."""
    wording = desk.wording
    said = [
        m for m in messages if m.role is Role.REQUESTER and recognition.has_topic(wording, m.text)
    ]

    def stands_alone(message: Message) -> bool:
        text = message.text
        gives_up = recognition.wants_person(desk, text) or recognition.is_done(wording, text)
        failed = wording.heard("did_not_work").occur_in(text)
        return not (gives_up or failed or followups.leans_back(text))

    return next(filter(stands_alone, reversed(said)), said[0] if said else None)


async def nearest(expertise: Expertise, agent_id: str, text: str) -> Article | None:
    """The article, open to everyone who may use the agent, that search takes for an answer."""
    scope = expertise.registry.scope(expertise.registry.agents[agent_id], frozenset())
    found = await expertise.search(scope, text, limit=1)
    return found.passages[0].article if found.convincing else None


async def on_unanswered(case: Case, event: events.Unanswered) -> None:
    latest = [m for m in await case.messages() if m.turn == case.session.turns]
    await _gap(case, question(case.desk, latest), event.agent, Lack.UNANSWERED)


async def on_escalated(case: Case, event: events.Escalated) -> None:
    if event.reason in _FOR_WANT_OF_AN_ANSWER:
        await _gap(case, await _asked(case, event.team), event.team, Lack.ESCALATED)


async def on_rated(case: Case, event: events.Rated) -> None:
    """A rating can be changed, and the latest counts."""
    earlier = delete(Gap).where(Gap.session_id == case.session.id, Gap.lack == Lack.RATED)
    await case.work.db.execute(earlier)
    asked = question(case.desk, await case.messages())
    if asked and asked.agent and event.rating < 0:
        await _gap(case, asked, asked.agent, Lack.RATED)


async def on_rerouting(case: Case, event: events.Rerouting) -> None:
    """A question put to the wrong team is no gap of that team's. Staff's word on it is kept."""
    if event.source == event.target or not (asked := await _asked(case, event.source)):
        return
    await case.work.db.execute(delete(Gap).where(Gap.message_id == asked.id))
    if event.actor == case.session.requester:
        return
    was_read = bool(disclosure.messages([asked], visibility.Staff(event.source)))
    # Nothing may teach the router to send what looks private to a team that is not.
    teaches = case.desk.agent(event.target).config.private or not case.session.private_to
    verdict = {"agent": event.target, "teaches": teaches and was_read}
    row = insert(Correction).values(message_id=asked.id, session_id=case.session.id, **verdict)
    await case.work.db.execute(row.on_conflict_do_update("pk_corrections", set_=verdict))


async def on_cited(case: Case, event: events.Cited) -> None:
    """A citation is filed under the team that keeps the article, whoever answered from it."""
    articles = {(s.get("team", event.agent), s["path"], s["version"]): s for s in event.sources}
    case.work.db.add_all(
        Citation(
            session_id=case.session.id,
            message_id=event.message_id,
            at=case.work.now,
            agent=team,
            path=path,
            version=version,
            title=source["title"],
            restricted=case.session.restricted,
        )
        for (team, path, version), source in articles.items()
    )


async def note_nearest(desk: Desk, key: str, _crashes: int) -> None:
    """Record the article that failed a question, so that a later one can be told from it."""
    ours = Gap.message_id == int(key)
    async with desk.reading() as db:
        gaps = (await db.execute(select(Gap.agent, Message.text).join(Message).where(ours))).all()
    for agent, text in dict.fromkeys(gaps):
        if agent in desk.registry.agents and (
            article := await nearest(desk.expertise, agent, text)
        ):
            async with desk.reading() as db:
                await db.execute(
                    update(Gap).where(ours, Gap.agent == agent).values(nearest=article.version)
                )


async def _asked(case: Case, team: str) -> Message | None:
    """Whether staff may see it is decided when the gaps are shown."""
    return question(case.desk, disclosure.messages(await case.messages(), visibility.Model(team)))


async def _gap(case: Case, asked: Message | None, agent_id: str, lack: Lack) -> None:
    if asked is None or agent_id not in case.desk.registry.agents:
        return
    found = {"agent": agent_id, "at": case.work.now, "nearest": None}
    row = insert(Gap).values(message_id=asked.id, lack=lack, session_id=case.session.id, **found)
    await case.work.db.execute(row.on_conflict_do_update("pk_gaps", set_=found))
    case.work.enqueue(NEAREST, asked.id)
