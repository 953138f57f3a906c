"""The tokens and the time that are left for a task."""

import asyncio
from dataclasses import dataclass

from agents.config.keys import Limits
from agents.session.handoff import Packet


@dataclass(slots=True)
class Budget:
    tokens: int  # in and out, cached or not
    deadline: float  # on the event loop's clock

    @classmethod
    def start(cls, limits: Limits, packet: Packet | None = None) -> "Budget":
        """From now, so time spent waiting for a person or in a queue does not count."""
        tokens = packet.tokens if packet and packet.tokens is not None else limits.tokens
        seconds = packet.seconds if packet and packet.seconds is not None else limits.seconds
        return cls(tokens, asyncio.get_running_loop().time() + seconds)

    @property
    def seconds(self) -> float:
        return max(0, self.deadline - asyncio.get_running_loop().time())
