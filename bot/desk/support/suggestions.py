"""Suggest a reply: a cited draft that only the member of staff who asked for it sees."""

import contextlib

from agents.conversation import answering
from agents.llm.model import Model, ModelFailed
from agents.session.blackboard import Blackboard
from agents.session.handoff import Packet
from agents.session.turn import Answer, Trail, Turn
from bot.desk.core import disclosure, jobs, people, transcripts
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk
from bot.domain.commands import value_of
from bot.domain.places import Place
from bot.domain.visibility import Staff
from bot.store import queries
from bot.store.tables import Escalation, Role, Session
from bot.views import markdown, sources
from bot.views.content import LONGEST_EDITABLE, Aside, Button, Buttons, Line, Part, Prose
from bot.views.wording import Words

_BRIEF = Packet(
    objective="A member of staff has this request. Draft the reply that they could send next, "
    "from the passages. Give no signal."
)


async def run(desk: Desk, key: str, crashes: int) -> None:
    session_id, _, person = key.partition(":")
    async with desk.reading() as db:
        session = await db.get(Session, int(session_id))
        gauges = await queries.gauges(db, person, desk.clock())
    if session is None:
        return
    trail = Trail(desk.holder(session))

    async def think() -> Answer | None:
        readers = await people.identities(desk, session.platform, person)
        if crashes or not trail.agent.is_open_to(readers):
            return None
        return await _draft(desk, desk.claude_within(gauges.spent_today), session, trail)

    async def commit(case: Case, answer: Answer | None) -> None:
        escalation = await case.escalation()
        if escalation and escalation.team == trail.agent.id:
            channel = Place(session.platform, escalation.channel)
            case.say(*_shown(desk.words, escalation, answer), place=channel, only_for=person)

    await jobs.run(desk, session.id, trail, gauges, think=think(), commit=commit)


async def _draft(desk: Desk, claude: Model | None, session: Session, trail: Trail) -> Answer | None:
    """Drawn only from what the card may show, and from articles that everyone may read."""
    agent, nobody = trail.agent, frozenset[str]()
    async with desk.reading() as db:
        messages = disclosure.messages(
            await queries.current_messages(db, session.id), Staff(agent.id)
        )

    asked = "\n".join([m.text for m in messages if m.role is Role.REQUESTER][-4:])
    if claude:
        history = [transcripts.said(message) for message in messages]
        turn = Turn(
            asked,
            {},
            {agent.id: history},
            Blackboard(),
            nobody,
            nobody,
            transcripts.today(desk, None),
        )
        with contextlib.suppress(ModelFailed):
            outcome = await answering.answer(claude, desk.expertise, [], turn, trail, _BRIEF)
            if isinstance(outcome, Answer) and outcome.cited:
                return outcome
    found = await desk.expertise.search(desk.registry.scope(agent, nobody), asked)
    if not found.convincing:
        return None
    best = (await desk.expertise.matches(found))[0].passage
    return Answer(best.text, [best])


def _shown(words: Words, escalation: Escalation, answer: Answer | None) -> list[Part]:
    if answer is None:
        return [Line(words("no_draft"))]
    named = sources.named(words, map(sources.record, answer.cited))
    text = markdown.split(answer.text)[0]
    parts: list[Part] = [
        Aside(words("draft", id=escalation.session_id)),
        Prose(text),
        Aside(words("sources", sources=named)),
    ]
    if len(text) <= LONGEST_EDITABLE:
        edit = Button(
            words.plain("button_use_draft"), "reply", value_of(escalation.target, text=text)
        )
        parts.append(Buttons((edit,)))
    return parts
