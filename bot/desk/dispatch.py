"""Every command, by its verb."""

import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

import psycopg
import sqlalchemy.exc

from bot.desk.admin import commands
from bot.desk.conversation import requesters, splits, withholding
from bot.desk.core.desk import Desk, Refused
from bot.desk.core.platform import PlatformError
from bot.desk.curation import articles, recall
from bot.desk.privacy import erasure
from bot.desk.runs import buttons, starting
from bot.desk.support import incidents, reviews, staff
from bot.domain.commands import Command, Verb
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
Handler = Callable[[Desk, Command], Awaitable[Form | Content | None]]

BUTTONS: dict[Verb, Handler] = {
    Verb.SOLVED: requesters.solved,
    Verb.PERSON: requesters.person,
    Verb.WITHDRAW: requesters.withdraw,
    Verb.ACCEPT: requesters.accept,
    Verb.NEW_REQUEST: requesters.new_request,
    Verb.RATE_GOOD: requesters.rate,
    Verb.RATE_BAD: requesters.rate,
    Verb.PICK_TEAM: requesters.pick_team,
    Verb.REACH_TEAM: requesters.pick_team,
    Verb.PASS_ON: requesters.pick_team,
    Verb.SHARE_ALL: requesters.share,
    Verb.SHARE_LATEST: requesters.share,
    Verb.SHARE: withholding.share,
    Verb.ASK_PRIVATELY: withholding.ask_privately,
    Verb.CLAIM: staff.claim,
    Verb.RELEASE: staff.release,
    Verb.RESOLVE: staff.resolve,
    Verb.SUGGEST: staff.suggest,
    Verb.SEND_HELD: reviews.send,
    Verb.DISCARD_HELD: reviews.discard,
    Verb.LET_STAND: recall.let_stand,
    Verb.APPROVE: buttons.decide,
    Verb.DECLINE: buttons.decide,
    Verb.CANCEL_RUN: buttons.cancel,
    Verb.ALL_CLEAR: incidents.all_clear,
    Verb.ERASE: erasure.confirm,
    Verb.COMMAND: commands.press,
    Verb.CLAIM_FROM_QUEUE: commands.claim_from_queue,
}

# A platform may have to open these before it knows what they hold.
FORMS: dict[Verb, Handler] = {
    Verb.WRONG_TEAM: requesters.wrong_team,
    Verb.CHOOSE_TEAM: requesters.wrong_team,
    Verb.REASSIGN: staff.reassign,
    Verb.MOVE: staff.move,
    Verb.HAND_BACK: staff.hand_back,
    Verb.PRIORITY: staff.priority,
    Verb.REPLY: staff.reply,
    Verb.EDIT_HELD: reviews.edit,
    Verb.SAVE_ARTICLE: articles.save,
    Verb.EDIT_ARTICLE: articles.edit,
    Verb.REMOVE_ARTICLE: articles.remove,
    Verb.RECALL: recall.send,
    Verb.ANSWER: buttons.answer,
    Verb.ACT: starting.act,
    Verb.SPLIT: splits.confirm,
    Verb.DECLARE: incidents.declare,
    Verb.INCIDENT_UPDATE: incidents.update,
}


async def perform(desk: Desk, command: Command) -> Form | Content | None:
    return await (BUTTONS | FORMS)[command.verb](desk, command)


async def explained(desk: Desk, attempt: Awaitable[T]) -> T | Content:
    """The result of a click or a command or, since nothing retries one, why there is none."""
    try:
        return await attempt
    except Refused as refusal:
        return line(refusal.text)
    except _PASSING as error:
        log.warning("interaction_failed", extra={"code": type(error).__name__})
        return line(desk.words("try_again"))
