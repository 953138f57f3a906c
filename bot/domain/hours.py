"""Working time. A team with no hours is always at work."""

import datetime
import functools
import itertools
from collections.abc import Container, Iterator
from typing import get_args

from agents.config.keys import Hours, Weekday

_DAY = datetime.timedelta(days=1)
_WEEKDAYS = get_args(Weekday)


def shifts(
    hours: Hours, after: datetime.datetime
) -> Iterator[tuple[datetime.datetime, datetime.datetime]]:
    """The start and end of each shift that ends after a moment.

    They are in UTC, because arithmetic within a zone would overlook a clock change.
    """

    def moment(day: datetime.date, time: datetime.time) -> datetime.datetime:
        return datetime.datetime.combine(day, time, hours.timezone).astimezone(datetime.UTC)

    today = after.astimezone(hours.timezone).date()
    for day in (today + offset * _DAY for offset in itertools.count(-1)):
        off = day in hours.closed or day in _holidays(hours.holidays)
        if _WEEKDAYS[day.weekday()] in hours.days and not off:
            end = moment(day if hours.end > hours.start else day + _DAY, hours.end)
            if end > after:
                yield moment(day, hours.start), end


def next_at_work(hours: Hours | None, now: datetime.datetime) -> datetime.datetime:
    """`now` if the team is at work, and otherwise when it is back."""
    return max(now, next(shifts(hours, now))[0]) if hours else now


def after(
    hours: Hours | None, now: datetime.datetime, working: datetime.timedelta
) -> datetime.datetime:
    """When this much working time will have passed."""
    if hours is None:
        return now + working
    remaining = shifts(hours, now)
    while True:
        start, end = next(remaining)
        start = max(start, now)
        if start + working <= end:
            return start + working
        working -= end - start


@functools.cache
def _holidays(region: str | None) -> Container[datetime.date]:
    if region is None:
        return ()
    import holidays

    country, _, subdivision = region.partition("-")
    return holidays.country_holidays(country, subdiv=subdivision or None)
