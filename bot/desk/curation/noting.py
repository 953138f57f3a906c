"""Noting, as a session goes along, what the desk can learn from later."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import delete
from sqlalchemy.dialects.postgresql import insert

from agents.config.registry import Agent
from agents.routing.expertise import Expertise
from agents.session.turn import Reason
from bot.desk.core import disclosure, recognition
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk
from bot.store.learning import Citation, Correction, Gap, Lack
from bot.store.tables import Escalation, Message, Role
from knowledge.articles import Article
from knowledge.search import followups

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


async def unanswered(case: Case, agent: Agent, batch: Sequence[Message]) -> None:
    await _gap(case, question(case.desk, batch), agent.id, Lack.UNANSWERED)


async def escalated(case: Case, escalation: Escalation) -> None:
    if escalation.reason in _FOR_WANT_OF_AN_ANSWER and not escalation.sealed:
        await _gap(case, await _asked(case, escalation.team), escalation.team, Lack.ESCALATED)


async def rated(case: Case) -> None:
    """A rating can be changed, and the latest counts."""
    earlier = delete(Gap).where(Gap.session_id == case.session.id, Gap.lack == Lack.RATED)
    await case.work.db.execute(earlier)
    asked = question(case.desk, await case.messages())
    if asked and asked.agent and case.session.rating == -1:
        await _gap(case, asked, asked.agent, Lack.RATED)


async def rerouted(case: Case, to: Agent, actor: str) -> None:
    """A question put to the wrong team is no gap of that team's. Staff's word on it is kept."""
    source, escalation = case.agent, await case.escalation()
    if source.id == to.id or not (asked := await _asked(case, source.id)):
        return
    await case.work.db.execute(delete(Gap).where(Gap.message_id == asked.id))
    if actor == case.session.requester or (escalation and escalation.sealed):
        return
    # Nothing may teach the router to send what looks private to a team that is not.
    verdict = {"agent": to.id, "teaches": to.config.private or not case.session.private_to}
    row = insert(Correction).values(message_id=asked.id, session_id=case.session.id, **verdict)
    await case.work.db.execute(row.on_conflict_do_update("pk_corrections", set_=verdict))


def cited(case: Case, reply: Message, agent: str, sources: Iterable[Mapping[str, Any]]) -> None:
    """A citation is filed under the team that keeps the article, whoever answered from it."""
    articles = {(s.get("team", agent), s["path"], s["version"]): s for s in sources}
    case.work.db.add_all(
        Citation(
            session_id=case.session.id,
            message_id=reply.id,
            at=case.work.now,
            agent=team,
            path=path,
            version=version,
            title=source["title"],
            restricted=case.session.restricted,
        )
        for (team, path, version), source in articles.items()
    )


async def _asked(case: Case, team: str) -> Message | None:
    return question(case.desk, disclosure.readable(await case.messages(), team))


async def _gap(case: Case, asked: Message | None, agent_id: str, lack: Lack) -> None:
    if asked is None or agent_id not in case.desk.registry.agents:
        return
    article = await nearest(case.desk.expertise, agent_id, asked.text)
    found = {"agent": agent_id, "at": case.work.now, "nearest": article and article.version}
    row = insert(Gap).values(message_id=asked.id, lack=lack, session_id=case.session.id, **found)
    await case.work.db.execute(row.on_conflict_do_update("pk_gaps", set_=found))
