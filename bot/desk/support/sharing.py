"""A direct message is private until its author sends it on: asking them, and doing as they say."""

from collections.abc import Sequence

from sqlalchemy import select

from agents.config.registry import ORCHESTRATOR, Agent
from bot.desk.core import disclosure, recognition
from bot.desk.core.case import Case, owner_of
from bot.desk.core.desk import Desk
from bot.desk.support import cards
from bot.domain import visibility
from bot.domain.commands import value_of
from bot.domain.visibility import Staff
from bot.store.tables import Escalation, Message, Post, Role, Sending, Stage
from bot.views.content import Aside, Button, Buttons, Line, Mention, Part, Quote, clipped
from bot.views.wording import Words

MOST_TEAM_BUTTONS = 20
QUOTED_CHARACTERS = 200


async def tell(
    case: Case, escalation: Escalation, *notice: Part, below: Sequence[Part] = ()
) -> None:
    """Say that a team has the request and, if it cannot see it all, offer the choice of sharing."""
    messages = await case.messages()
    if not _is_anything_unshared(case, escalation, messages):
        escalation.told_by = case.say(*notice, *below).id
    elif _is_a_guess(case, escalation):
        menu = Line(case.words("pick_team")), Buttons(team_buttons(case, "pick_team"))
        case.say(*notice, *menu, *below)
    else:
        escalation.told_by = case.say(*notice, *_offer(case, escalation, messages), *below).id


async def team_told_of(case: Case, ref: str) -> str | None:
    """The team that has the request, if the requester knew so when they wrote this message."""
    escalation = await case.escalation()
    if escalation is None or escalation.told_by is None:
        return None
    if not escalation.told_by:
        return escalation.team
    notice = await case.work.db.get(Post, escalation.told_by)
    if notice is None or notice.state is not Sending.SENT:
        return None
    try:  # a message that is read back after an outage may be older than the notice
        return escalation.team if float(ref) > float(notice.ref or 0) else None
    except ValueError:
        return escalation.team


async def everything(case: Case, team: Agent) -> None:
    """The requester has chosen to let the team see this conversation."""
    for message in await _all_messages(case):
        set_aside = message.agent is None and message.stage is not Stage.PENDING
        if not set_aside and message.private_to in (None, team.id):
            message.visibility = message.visibility.shared(team.id)
    case.session.visibility = case.session.visibility.shared(team.id)


async def one_question(case: Case, team: Agent, message_id: str) -> None:
    """The requester has chosen to let the team see the message that the offer quoted."""
    for message in await _all_messages(case):
        if str(message.id) == message_id and message.private_to in (None, team.id):
            message.visibility = message.visibility.shared(team.id)
            message.agent = team.id


async def confirm(case: Case, escalation: Escalation, key: str) -> None:
    """Show the team what has just been shared, and tell the requester so."""
    escalation.told_by = ""
    case.record("shared", actor=case.session.requester, agent=escalation.team)
    await cards.refresh(case, escalation)
    await cards.rest_of_draft(case, escalation)
    if escalation.claimer:  # an edit of the card would not notify them
        shared = case.desk.words("shared_now", who=Mention(escalation.claimer))
        cards.under(case, escalation, Line(shared))
    told: list[Part] = [Line(case.words(key, team=case.desk.agent(escalation.team).team))]
    if any(m.private_to not in (None, escalation.team) for m in await case.messages()):
        told.append(Aside(case.words("shared_but_private")))
    case.say(*told)


async def relay(case: Case, added: Sequence[Message]) -> None:
    """What the requester adds while staff have the thread updates the card and reaches them."""
    escalation = await case.escalation()
    assert escalation
    seen = disclosure.messages(added, Staff(escalation.team))
    for message in seen if case.session.direct or escalation.claimer else ():
        parts = _relayed(case.desk.words, escalation, message)
        cards.under(case, escalation, *parts, message_id=message.id, has_words=True)
    if len(seen) < len(added):
        team = case.desk.agent(escalation.team).team
        await tell(case, escalation, Line(case.words("already_escalated", team=team)))
    await cards.refresh(case, escalation)


def last_question(desk: Desk, messages: Sequence[Message]) -> list[Message]:
    """The requester's messages of the latest turn that had a topic."""
    said = [m for m in messages if m.role is Role.REQUESTER and m.stage is Stage.REMEMBERED]
    turns = (m.turn for m in said if _has_topic(desk, m))
    latest = max((turn or 0 for turn in turns), default=None)
    return [message for message in said if message.turn == latest]


def team_buttons(case: Case, action: str) -> tuple[Button, ...]:
    """One for each team that everyone may use."""
    registry = case.desk.registry
    teams = [agent for agent in registry.specialists if not agent.config.audience]
    choices = [*teams[:MOST_TEAM_BUTTONS], registry.orchestrator]
    return tuple(team_button(case, agent, action) for agent in choices)


def team_button(case: Case, agent: Agent, action: str) -> Button:
    value = value_of(case.session.target, text=f"{case.session.turns}/{agent.id}")
    return Button(team_label(case.words, agent), action, value)


def team_label(words: Words, agent: Agent) -> str:
    return words.plain("general_team") if agent.id == ORCHESTRATOR else agent.team


def _offer(case: Case, escalation: Escalation, messages: Sequence[Message]) -> list[Part]:
    """Share it all, share only the question that is quoted, or choose another team."""
    team = case.desk.agent(escalation.team)
    has_some = disclosure.messages(messages, Staff(team.id))
    offer: list[Part] = [
        Line(case.words("share_rest" if has_some else "share_offer", team=team.team))
    ]
    label = case.words.plain("button_share_all", team=team.team)
    aim = value_of(case.session.target, escalation.token)
    buttons = [Button(label, "share_all", aim, "primary")]
    unshared = [m for m in messages if visibility.awaits_sharing(team.id, m.visibility)]
    asked = [m for m in last_question(case.desk, unshared) if _has_topic(case.desk, m)]
    if asked and case.session.direct and not escalation.is_review:
        words = clipped(asked[-1].text, QUOTED_CHARACTERS) or _file_names(asked[-1])
        offer.append(Aside(case.words("latest_question", question=words)))
        buttons.append(case.button("share_latest", escalation.token, asked[-1].id))
    return [*offer, Buttons((*buttons, case.button("choose_team", escalation.token)))]


def _has_topic(desk: Desk, message: Message) -> bool:
    return bool(message.files) or recognition.has_topic(desk.wording, message.text)


def _file_names(message: Message) -> str:
    return ", ".join(file["name"] for file in message.files or ())


def _is_a_guess(case: Case, escalation: Escalation) -> bool:
    """The general team has whatever nobody could place, so the requester is asked whose it is."""
    unplaced = escalation.team == ORCHESTRATOR and bool(case.desk.registry.specialists)
    return unplaced and escalation.told_by is None and not escalation.is_review


def _is_anything_unshared(case: Case, escalation: Escalation, messages: Sequence[Message]) -> bool:
    labels = [m.visibility for m in messages if m.stage is not Stage.WITHHELD]
    if escalation.is_review:
        labels.append(case.session.visibility.owned_by(owner_of(case.agent)))
    return any(visibility.awaits_sharing(escalation.team, label) for label in labels)


async def _all_messages(case: Case) -> Sequence[Message]:
    ours = select(Message).where(Message.session_id == case.session.id)
    return (await case.work.db.scalars(ours)).all()


def _relayed(words: Words, escalation: Escalation, message: Message) -> list[Part]:
    author = Mention(message.author)
    if escalation.claimer:
        intro = words("relayed_to_claimer", who=Mention(escalation.claimer), requester=author)
    else:
        intro = words("relayed", requester=author)
    names = _file_names(message)
    files = [Aside(words("relayed_files", files=names))] if names else []
    return [Line(intro), *([Quote(message.text)] if message.text else []), *files]
