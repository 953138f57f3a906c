"""Slack's rate limits. It publishes the steady rates; the bursts are this sandbox's choice."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from bot.sandbox.errors import ApiError


@dataclass(frozen=True)
class Rate:
    per_minute: int
    burst: int


TIER_1 = Rate(1, burst=10)
TIER_2 = Rate(20, burst=20)
TIER_3 = Rate(50, burst=50)
TIER_4 = Rate(100, burst=100)
SPECIAL = Rate(600, burst=300)
PER_CHANNEL = Rate(60, burst=10)


class Limiter:
    def __init__(self, clock: Callable[[], float], enabled: bool) -> None:
        self.enabled = enabled
        self._clock = clock
        self._busy_until: dict[Hashable, float] = {}

    def spend(self, key: Hashable, rate: Rate) -> None:
        if not self.enabled:
            return
        now, interval = self._clock(), 60 / rate.per_minute
        busy_until = max(self._busy_until.get(key, now), now)
        wait = round(busy_until - now - (rate.burst - 1) * interval, 3)
        if wait > 0:
            raise ApiError("ratelimited", status=429, retry_after=math.ceil(wait))
        self._busy_until[key] = busy_until + interval
