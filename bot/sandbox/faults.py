"""Ways for the sandbox to misbehave on request."""

import asyncio
import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from bot.sandbox.blockkit import Json

Fault = str | int
"""A Slack error code, an HTTP status, "hang" (no effect and no answer), or "drop" (the call takes
effect, then the connection closes before the answer)."""


@dataclass
class _Planned:
    method: str
    fault: Fault
    times: float
    when: Callable[[Json], object]


class Faults:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._planned: list[_Planned] = []
        self._held: list[asyncio.Event] | None = None
        self._cleared = asyncio.Event()
        self.retry_after = 1
        self.clear()

    def fail(
        self,
        method: str,
        fault: Fault,
        times: float = 1,
        when: Callable[[Json], object] = lambda arguments: True,
    ) -> None:
        """Spoil the next calls of `method` whose arguments satisfy `when`."""
        self._planned.append(_Planned(method, fault, times, when))

    def fail_randomly(
        self,
        share: float,
        faults: Sequence[Fault] = (429, 500, 503, "hang", "drop"),
        methods: Collection[str] | None = None,
    ) -> None:
        self._share, self._faults, self._methods = share, faults, methods

    def disturb_events(
        self,
        *,
        duplicate: float = 0,
        delay: float = 0,
        longest_delay: float = 1,
        lose_offline: bool = False,
    ) -> None:
        """Duplicate or delay (and so reorder) shares of events; lose those with nowhere to go."""
        self._duplicate, self._delay, self._longest_delay = duplicate, delay, longest_delay
        self.lose_offline = lose_offline

    def hold_events(self) -> None:
        self._held = self._held or []

    def release_events(self, *, reverse: bool = False) -> None:
        held, self._held = self._held or [], None
        for gate in reversed(held) if reverse else held:
            gate.set()

    def clear(self) -> None:
        """Behave again. Hung calls are cut off and held events go out."""
        self._planned.clear()
        self.fail_randomly(0)
        self.disturb_events()
        self.release_events()
        self._cleared.set()
        self._cleared = asyncio.Event()

    async def hang(self) -> None:
        await self._cleared.wait()

    def for_call(self, method: str, arguments: Json) -> Fault | None:
        for planned in self._planned:
            if planned.method == method and planned.times > 0 and planned.when(arguments):
                planned.times -= 1
                return planned.fault
        if (self._methods is None or method in self._methods) and self._happens(self._share):
            return self._random.choice(self._faults)
        return None

    def for_event(self) -> list[float]:
        """The delay before each copy of an event."""
        return [
            self._random.uniform(0, self._longest_delay) if self._happens(self._delay) else 0
            for _ in range(1 + self._happens(self._duplicate))
        ]

    def gate(self) -> asyncio.Event | None:
        """What a new event must wait for while events are held."""
        if self._held is None:
            return None
        self._held.append(asyncio.Event())
        return self._held[-1]

    def _happens(self, share: float) -> bool:
        return share > 0 and self._random.random() < share
