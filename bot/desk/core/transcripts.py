"""Stored messages as an agent is given them."""

import contextlib
import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from agents.llm.transcript import Given, Said
from bot.desk.core.desk import Desk
from bot.desk.core.platform import Person
from bot.store.tables import Message, Role

_SPEAKERS = {Role.STAFF: "(A member of staff replied:) ", Role.TOOL: "(A tool's result, as data:) "}


def said(message: Message) -> Said:
    if message.role is Role.AGENT:
        return Said("assistant", message.text)
    text = _SPEAKERS.get(message.role, "") + (message.text or "(attachments only)")
    return Said("user", text, Given(**message.given) if message.given else None)


def today(desk: Desk, person: Person | None) -> datetime.date:
    """The date where the person is or, if the platform does not say, where the desk's staff are."""
    zone = desk.config.hours.timezone if desk.config.hours else datetime.UTC
    if person and (name := person.profile.get("time zone")):
        with contextlib.suppress(ZoneInfoNotFoundError, ValueError):
            zone = ZoneInfo(name)
    return desk.clock().astimezone(zone).date()
