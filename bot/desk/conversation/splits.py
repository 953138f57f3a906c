"""A private message's part for another team, which gets only that if the requester agrees."""

import re
from dataclasses import dataclass

from sqlalchemy import select

from agents.config.registry import ORCHESTRATOR
from agents.routing import guessing
from bot.desk.conversation import screening
from bot.desk.core import case as cases
from bot.desk.core import people, targets
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk, Refused
from bot.domain import secrets
from bot.domain import session as states
from bot.domain.commands import Command, value_of
from bot.domain.places import Place
from bot.domain.visibility import DIRECT
from bot.store.tables import Post, Role, Session, Stage
from bot.views import forms
from bot.views.content import Aside, Button, Buttons, Form, Line, Quote

MOST_CLAUSES = 8
LONGEST_PART = 1500  # it travels in its button's value
_BETWEEN_CLAUSES = re.compile(r"(?<=[.!?;])\s+|\n+|,?\s+(?:and|but|also|plus)\s+(?:also\s+)?", re.I)


@dataclass(frozen=True, slots=True)
class OtherPart:
    agent: str
    text: str


async def find(desk: Desk, text: str, readers: frozenset[str]) -> OtherPart | None:
    """The requester's own clauses that pass the privacy screen and are plainly one other team's."""
    clauses = [clause.strip() for clause in _BETWEEN_CLAUSES.split(text) if clause.strip()]
    teams = [agent for agent in desk.registry.specialists if agent.is_open_to(readers)]
    parts: dict[str, list[str]] = {}
    for clause in clauses[:MOST_CLAUSES] if len(clauses) > 1 else ():
        personal = desk.wording.heard("refers_back").occur_in(clause)
        if personal or await screening.private_team(desk, clause):
            continue
        agent = desk.agent((await guessing.guess(desk.expertise, clause, teams, readers)).agent)
        if agent.id != ORCHESTRATOR and not agent.config.private:
            parts.setdefault(agent.id, []).append(clause)
    found = (OtherPart(agent, " ".join(part)[:LONGEST_PART]) for agent, part in parts.items())
    return next(found, None)


def offer(case: Case, part: OtherPart) -> None:
    team = case.desk.agent(part.agent).team
    value = value_of(case.session.target, case.session.turns, part.agent, text=part.text)
    button = Button(case.words.plain("button_split", team=team), "split", value)
    case.say(Line(case.words("split_offer", team=team)), Buttons((button,)))


async def confirm(desk: Desk, command: Command) -> Form | None:
    """The part becomes a session of its own, in a thread, with nothing to tie it to the first."""
    turn, agent_id = command.details
    session = await targets.row(desk, Session, command)
    words = desk.wording.words(session.locale)
    if command.actor.person != session.requester:
        raise Refused(words("only_requester"))
    if command.answers is None:
        return forms.ask(words, "split", "text", initial=command.text)
    if (agent := desk.agent(agent_id)) not in await people.teams_for(desk, session):
        raise Refused(words("no_such_team"))
    posted = select(Post.ref).where(Post.session_id == session.id, Post.ref.is_not(None))
    posted = posted.where(Post.conversation == session.conversation, Post.thread == "")
    async with cases.opened(desk, session.id) as case:
        root = await case.work.db.scalar(posted.order_by(Post.position.desc()).limit(1))
        if not await case.work.first_time(f"split:{session.id}:{turn}"):
            raise Refused(words("stale_button"))
        place = Place(session.platform, session.conversation, root or "", direct=True)
        if await cases.bound_to(case.work, place):  # the private request keeps its own thread
            place = Place(session.platform, session.conversation, direct=True)
        other = await cases.start(case.work, place, session.requester)
        if place.thread:
            await other.bind(place)
        other.give_to(agent)
        other.apply(states.redirect(other.state, chosen=True))
        other.session.locale = session.locale
        text = secrets.mask(command.answers["text"])
        other.remember(Role.REQUESTER, session.requester, text, agent, DIRECT).stage = Stage.PENDING
        other.say(Aside(words("split_sent", team=agent.team)), Quote(text))
        other.record("opened", actor=session.requester)
        other.wake()
    return None
