"""Waiting for the sandbox to change, without polling."""

import asyncio
from collections.abc import Callable, Hashable
from typing import TypeVar

T = TypeVar("T")


class Changes:
    def __init__(self) -> None:
        self.count = 0
        self._next: dict[Hashable, asyncio.Event] = {}

    def announce(self, topic: Hashable = None) -> None:
        self.count += 1
        for key in {None, topic}:
            if event := self._next.pop(key, None):
                event.set()

    async def until(self, predicate: Callable[[], T | None], topic: Hashable = None) -> T:
        """With a topic, only its changes wake the waiter, so a thousand waiters stay cheap."""
        while not (result := predicate()):
            await self._next.setdefault(topic, asyncio.Event()).wait()
        return result

    async def after(self, count: int) -> int:
        await self.until(lambda: self.count > count)
        return self.count
