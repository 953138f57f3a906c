"""Suggest a reply: a cited draft that only the member of staff who asked for it sees."""

import contextlib

from agents.conversation import answering
from agents.llm.model import Model, ModelFailed
from agents.session.blackboard import Blackboard
from agents.session.handoff import Packet
from agents.session.turn import Answer, Trail, Turn
from bot.desk.core import accounts, disclosure, people, transcripts
from bot.desk.core import case as cases
from bot.desk.core.desk import Desk, Refused
from bot.domain.places import Place
from bot.store import queries
from bot.store.tables import Escalation, Role, Session
from bot.views import markdown, sources
from bot.views.content import LONGEST_EDITABLE, Aside, Button, Buttons, Line, Part, Prose
from bot.views.wording import Words

_BRIEF = Packet(
    objective="A member of staff has this request. Draft the reply that they could send next, "
    "from the passages. Give no signal."
)


async def run(desk: Desk, key: str, attempts: int) -> None:
    session_id, _, person = key.partition(":")
    with contextlib.suppress(Refused):
        session = await cases.peek(desk, int(session_id))
        trail = Trail(desk.agent(session.agent))
        async with desk.reading() as db:
            gauges = await queries.gauges(db, person, desk.clock())
        claude = desk.claude_within(gauges.spent_today)
        allowed = trail.agent.is_open_to(await people.identities(desk, session.platform, person))
        answer = None if attempts or not allowed else await _draft(desk, claude, session, trail)
        async with cases.opened(desk, session.id) as case:
            escalation = await case.escalation()
            if escalation and escalation.team == trail.agent.id:
                channel = Place(session.platform, escalation.channel)
                case.say(*_shown(desk.words, escalation, answer), place=channel, only_for=person)
            await accounts.account(case.work, session.id, trail, gauges)


async def _draft(desk: Desk, claude: Model | None, session: Session, trail: Trail) -> Answer | None:
    """Drawn only from what the card may show, and from articles that everyone may read."""
    agent, nobody = trail.agent, frozenset[str]()
    async with desk.reading() as db:
        messages = disclosure.readable(await queries.current_messages(db, session.id), agent.id)

    asked = "\n".join([m.text for m in messages if m.role is Role.REQUESTER][-4:])
    if claude:
        history = [
            transcripts.said(m)
            for m in messages
            if not (session.restricted and m.role is Role.AGENT)
        ]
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
        edit = Button(words.plain("button_use_draft"), "reply", f"{escalation.id}:{text}")
        parts.append(Buttons((edit,)))
    return parts
