"""Every button, by name."""

import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

import psycopg
import sqlalchemy.exc

from bot.desk.admin import commands, layout, queue
from bot.desk.conversation import requesters, splits
from bot.desk.core.desk import Desk, Refused
from bot.desk.core.platform import PlatformError
from bot.desk.curation import articles, recall
from bot.desk.privacy import erasure
from bot.desk.runs import buttons, starting
from bot.desk.support import incidents, reviews, staff
from bot.domain.inputs import Action
from bot.views.content import Content, Form, line

log = logging.getLogger(__name__)
T = TypeVar("T")

# The database is down or has no connection to spare, or a look-up on the platform failed.
_PASSING = (
    sqlalchemy.exc.OperationalError,
    sqlalchemy.exc.TimeoutError,
    psycopg.OperationalError,
    PlatformError,
)

# A handler returns a form to fill in, a reply for the person alone, or nothing; or it refuses.
Handler = Callable[[Desk, Action], Awaitable[Form | Content | None]]

BUTTONS: dict[str, Handler] = {
    "solved": requesters.solved,
    "person": requesters.person,
    "withdraw": requesters.withdraw,
    "accept": requesters.accept,
    "new_request": requesters.new_request,
    "rate_good": requesters.rate,
    "rate_bad": requesters.rate,
    "pick_team": requesters.pick_team,
    "reach_team": requesters.pick_team,
    "share": requesters.share,
    "ask_privately": requesters.ask_privately,
    "claim": staff.claim,
    "release": staff.release,
    "resolve": staff.resolve,
    "suggest": staff.suggest,
    "send_held": reviews.send,
    "discard_held": reviews.discard,
    "let_stand": recall.let_stand,
    "approve": buttons.decide,
    "decline": buttons.decide,
    "cancel_run": buttons.cancel,
    "all_clear": incidents.all_clear,
    "erase": erasure.confirm,
    layout.COMMAND: commands.press,
    queue.CLAIM: commands.claim_from_queue,
}

# A platform may have to open these before it knows what they hold.
FORMS: dict[str, Handler] = {
    "wrong_team": requesters.wrong_team,
    "reassign": staff.reassign,
    "move": staff.move,
    "hand_back": staff.hand_back,
    "priority": staff.priority,
    "reply": staff.reply,
    "edit_held": reviews.edit,
    "save_article": articles.save,
    "edit_article": articles.edit,
    "remove_article": articles.remove,
    "recall": recall.send,
    "answer": buttons.answer,
    "act": starting.act,
    "split": splits.confirm,
    "declare": incidents.declare,
    "incident_update": incidents.update,
}


async def perform(desk: Desk, action: Action) -> Form | Content | None:
    return await (BUTTONS | FORMS)[action.name](desk, action)


async def explained(desk: Desk, attempt: Awaitable[T]) -> T | Content:
    """The result of a click or a command or, since nothing retries one, why there is none."""
    try:
        return await attempt
    except Refused as refusal:
        return line(refusal.text)
    except _PASSING as error:
        log.warning("interaction_failed", extra={"code": type(error).__name__})
        return line(desk.words("try_again"))
