"""Moving a session: into a direct message, or to another team."""

from agents.config.keys import Priority
from agents.config.registry import ORCHESTRATOR, Agent
from agents.session.handoff import Why
from agents.session.turn import Reason
from bot.desk.core import copies, placement
from bot.desk.core.case import Case, owner_of
from bot.desk.support import cards, escalations, sharing
from bot.domain import events
from bot.domain import session as states
from bot.domain.places import Place
from bot.domain.session import Ending
from bot.store.tables import Handoff, Role, Stage
from bot.views.content import Line, Mention, Quote


async def reroute(
    case: Case,
    to: Agent,
    actor: str,
    direct: Place | None,
    note: str = "",
    *,
    to_staff: bool = False,
    share: bool = False,
) -> None:
    """A person says that the request is another team's.

    Its staff get it if staff have it or `to_staff`. Otherwise its agent answers the last question.
    `share` says that the requester chose this knowing that those staff will see the conversation.
    """
    session, source = case.session, case.agent
    await case.reopen(actor, afresh=False)
    await case.emit(events.Rerouting(source.id, to.id, actor))
    if (review := await case.escalation()) and review.is_review:
        await escalations.hand_back(case, review, Ending.MOVED, actor)
    handoff = {"source": source.id, "target": to.id, "why": Why.REROUTED, "turn": session.turns}
    case.work.db.add(Handoff(session_id=session.id, at=case.work.now, **handoff))
    case.record("rerouted", actor=actor, agent=to.id, source=source.id)
    if direct and not session.direct:
        await placement.go_direct(case, direct)
    by_requester = actor == session.requester
    if session.with_staff or to_staff:
        await _carry(case, to, by_requester=by_requester)
        if share:
            await sharing.everything(case, to)
        await _to_staff(case, to, actor, note, share=share)
    else:
        # Only the requester may take their words out of a private team.
        await _to_agent(case, to, ask_again=by_requester or not source.config.private)


async def _to_staff(case: Case, to: Agent, actor: str, note: str, *, share: bool) -> None:
    old = await case.escalation()
    if old and old.team == to.id:
        if share:
            await sharing.confirm(case, old, "shared_all")
        return
    if old:
        await escalations.end(case, old, Ending.MOVED, actor)
    reason, priority = (
        (Reason(old.reason), old.priority) if old else (Reason.ASKED, Priority.NORMAL)
    )
    new = await escalations.open_for(case, to, reason, priority)
    if note:
        cards.under(case, new, Line(case.desk.words("moved_note", who=Mention(actor))), Quote(note))
    await escalations.announce(case, new)


async def _carry(case: Case, team: Agent, *, by_requester: bool) -> None:
    """Give the team's agent what its staff will need."""
    if by_requester:
        for message in sharing.last_question(case.desk, await case.messages()):
            if message.private_to or not team.config.private:
                case.file(message, team)
    if team.config.private:
        await _make_private(case, team)


async def _make_private(case: Case, team: Agent) -> None:
    """Take what was said away from the agents and the card that had it by mistake."""
    for message in await case.messages():
        if message.stage is Stage.WITHHELD and message.author == case.session.requester:
            case.file(message, team)
        elif message.agent and not message.private_to:
            message.agent, message.visibility = team.id, message.visibility.owned_by(team.id)
            if message.role is not Role.AGENT:
                await copies.revise_copies(case, message.id, None)
    _forget_public_notes(case)


async def _to_agent(case: Case, to: Agent, *, ask_again: bool) -> None:
    messages = await case.messages() if ask_again else []
    turns = {message.turn for message in sharing.last_question(case.desk, messages)}
    for message in messages:
        if message.stage is Stage.REMEMBERED and message.turn in turns:
            message.stage = Stage.PENDING if message.role is Role.REQUESTER else Stage.PAST
            message.agent, message.addressed = None, True
            message.visibility = message.visibility.owned_by(owner_of(to) or message.private_to)
    if to.config.private:
        _forget_public_notes(case)
    await case.cancel_replies()
    case.give_to(to)
    case.apply(states.redirect(case.state, chosen=bool(turns)))
    case.session.passing = None
    case.touch()
    case.wake()
    if not any(message.stage is Stage.PENDING for message in messages):
        case.say(Line(case.words("rerouted", agent=to.config.name)))


def _forget_public_notes(case: Case) -> None:
    with case.notes() as board:
        for agent_id in {ORCHESTRATOR, case.session.agent}:
            if not case.desk.agent(agent_id).config.private:
                board.wipe(agent_id)
