"""A message that looks private while another team has the thread waits for its author's choice."""

import contextlib
from collections.abc import Sequence

from bot.desk.core import case as cases
from bot.desk.core import placement, targets
from bot.desk.core.case import Case
from bot.desk.core.desk import Desk, Refused
from bot.desk.support import sharing
from bot.domain import events
from bot.domain.commands import Command
from bot.domain.places import Place
from bot.store import queries
from bot.store.tables import Message, Session, Stage
from bot.views.content import Aside, Buttons, Channel, Line

RELEASE = "release_withheld"


async def withhold(case: Case, batch: Sequence[Message]) -> None:
    escalation, last = await case.escalation(), batch[-1]
    assert escalation
    for message in batch:
        message.stage, message.visibility = Stage.WITHHELD, message.visibility.withheld()
    told = Line(case.words("withheld", team=case.agent.team))
    share = case.button("share", escalation.token, last.id)
    buttons = Buttons((case.button("ask_privately"), share))
    case.say(told, buttons, only_for=last.author)
    if not case.session.direct:  # a note in a channel is easily missed, and does not last
        where = Aside(case.words("withheld_where", channel=Channel(last.conversation)))
        case.say(told, where, buttons, place=Place(last.platform, last.author, direct=True))


async def share(desk: Desk, command: Command) -> None:
    """Pass on what the button was shown for, to the team that it named."""
    session = await targets.row(desk, Session, command)
    async with cases.opened(desk, session.id) as case:
        withheld, escalation = await _withheld(case, command.actor.person), await case.escalation()
        if last := command.details[1:]:
            withheld = [m for m in withheld if last[0].isdecimal() and m.id <= int(last[0])]
        if not (escalation and withheld and command.shown_for(escalation.token)):
            raise Refused(case.words("stale_button"))
        for message in withheld:
            case.file(message, case.agent)
            message.visibility = message.visibility.shared(escalation.team)
            case.include(message.visibility)
        await sharing.relay(case, withheld)


async def ask_privately(desk: Desk, command: Command) -> None:
    """Make a new request of what was withheld, in its author's direct messages."""
    session = await targets.row(desk, Session, command)
    await _split_off(desk, session, command.actor.person)


async def on_escalation_ended(case: Case, _: events.EscalationEnded) -> None:
    if any(message.stage is Stage.WITHHELD for message in await case.messages()):
        case.work.enqueue(RELEASE, case.session.id)


async def release(desk: Desk, key: str, _crashes: int) -> None:
    """With no team left to share it with, what was withheld is answered in private."""
    async with desk.reading() as db:
        session = await db.get(Session, int(key))
        messages = await queries.current_messages(db, int(key))
    if session and not session.with_staff:
        for author in {message.author for message in messages if message.stage is Stage.WITHHELD}:
            with contextlib.suppress(Refused):  # they have chosen meanwhile
                await _split_off(desk, session, author)


async def _split_off(desk: Desk, session: Session, author: str) -> None:
    direct = await desk.platforms[session.platform].directory.direct(author)
    async with cases.opened(desk, session.id) as case:
        await placement.split_off(case, await _withheld(case, author), direct)


async def _withheld(case: Case, author: str) -> list[Message]:
    messages = await case.messages()
    if withheld := [m for m in messages if m.stage is Stage.WITHHELD and m.author == author]:
        return withheld
    raise Refused(case.words("stale_button"))
