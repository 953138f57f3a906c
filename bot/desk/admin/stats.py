"""`/desk stats`: the report's main figures, in chat."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from sqlalchemy.ext.asyncio import AsyncSession

from bot.desk.admin import arguments, layout
from bot.desk.admin.reports import MOST_DAYS, periods
from bot.desk.admin.viewers import Asked
from bot.desk.core.desk import Desk, Refused
from bot.store import figures
from bot.store.figures import Period, Times
from bot.views.content import Aside, Content, Heading, Text
from bot.views.units import Unit, share

T = TypeVar("T")

USUAL_DAYS = 7


async def command(desk: Desk, asked: Asked) -> Content:
    words, days = desk.words, _days(desk, asked.text)
    period = periods.last(desk.config, days, desk.clock())

    async def read(query: Callable[[AsyncSession, Period], Awaitable[T]]) -> T:
        async with desk.reading() as db:
            return await query(db, period)

    requests, escalations, cost = await asyncio.gather(
        read(figures.requests), read(figures.escalations), read(figures.cost)
    )

    def outcome(count: int) -> Text:
        part = Unit.SHARE.show(share(count, requests.total))
        return (f"{count:,} ({part})" if count else "0",)

    def timing(times: Times) -> Text:
        if not times.measured:
            return words("stats_nothing")
        median, slow = Unit.SECONDS.show(times.median), Unit.SECONDS.show(times.slow)
        return words("stats_times", median=median, slow=slow)

    outcomes = layout.facts(
        words,
        requests=(f"{requests.total:,}",),
        unfinished=outcome(requests.unfinished),
        solved=outcome(requests.solved),
        silent=outcome(requests.silent),
        escalated=outcome(requests.escalated),
        reopened=outcome(requests.reopened),
    )
    each = Unit.DOLLARS.show(share(cost, requests.total))
    service = layout.facts(
        words,
        first_answer=timing(requests.first_answer),
        claim=timing(escalations.claim),
        resolution=timing(escalations.resolution),
        missed=words(
            "stats_missed",
            claim=f"{escalations.missed_claim:,}",
            resolve=f"{escalations.missed_resolution:,}",
        ),
        ratings=words("stats_ratings", good=f"{requests.good:,}", bad=f"{requests.bad:,}"),
        cost=words("stats_cost", total=Unit.DOLLARS.show(cost), each=each),
    )
    title = words.plain("stats_today" if days == 1 else "stats_title", days=days)
    note = Aside(words("stats_note", days=desk.config.retention_days))
    return Content((Heading(title), outcomes, service, note))


def _days(desk: Desk, typed: str) -> int:
    if not typed:
        return USUAL_DAYS
    found = re.fullmatch(r"(\d{1,4}) ?(?:d|days?)?", arguments.bare(typed))
    if found is None or not 1 <= int(found[1]) <= MOST_DAYS:
        raise Refused(desk.words("stats_days", most=MOST_DAYS))
    return int(found[1])
