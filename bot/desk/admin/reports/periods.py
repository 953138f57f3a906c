"""Periods are whole days in the desk's own time zone, the last of them today."""

import datetime

from agents.config.keys import DeskConfig, Hours
from bot.store.figures import Period


def last(config: DeskConfig, days: int, now: datetime.datetime) -> Period:
    now = now.astimezone((config.hours or Hours()).timezone)
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    return Period([today - datetime.timedelta(days=ago) for ago in reversed(range(days))], now)
