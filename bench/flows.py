"""Times what people do besides commands, from the event until the desk has nothing left to do."""

import collections
import itertools
import statistics
import time
from collections.abc import Awaitable
from typing import TypeVar

from tests import planning
from tests.harness import ADMIN, CHRIS, SAM, Office, says

T = TypeVar("T")
_editions = itertools.count()


class Flows:
    def __init__(self, office: Office) -> None:
        self._office = office
        self._times: dict[str, list[float]] = collections.defaultdict(list)

    async def run(self, repeats: int) -> None:
        office = self._office
        for _ in range(repeats):
            for platform in ("Teams", "Slack"):
                office.chat = getattr(office, platform.lower())
                await self._escalation(platform)
            await self._plan()
            await self._upkeep()
        for label, times in self._times.items():
            print(f"{label:<46}{statistics.median(times):>8.0f}{max(times):>8.0f}")

    async def _timed(self, label: str, step: Awaitable[T]) -> T:
        started = time.perf_counter()
        result = await step
        self._times[label].append(1000 * (time.perf_counter() - started))
        return result

    async def _escalation(self, platform: str) -> None:
        office = self._office
        office.claude.respond = lambda request: says("Switch to TCP.")
        asking = office.ask("My VPN keeps dropping", CHRIS)
        thread = await self._timed(f"{platform}: a question", asking)
        pressing = office.click(CHRIS, office.last(thread), "Talk to a person")
        await self._timed(f"{platform}: Talk to a person", pressing)
        for button in ("Claim", "Resolve"):
            await self._timed(
                f"{platform}: {button}", office.click(SAM, office.cards()[-1], button)
            )
        assert (await office.sql("SELECT ending FROM sessions ORDER BY id DESC LIMIT 1"))[0][0]

    async def _plan(self) -> None:
        office = self._office
        tasks = [planning.task(f"part{n}", ("it", "finance")[n % 2]) for n in range(4)]
        done = planning.report("Done.")
        planning.cast(
            office,
            front=planning.PLAN,
            planner={"tasks": tasks},
            Ivy=done,
            Finn=done,
            merger={"reply": "All done."},
        )
        asking = office.ask("Could you sort out these two things for me?", CHRIS)
        assert "All done." in office.last(await self._timed("A plan of four tasks", asking)).shown

    async def _upkeep(self) -> None:
        office = self._office
        edit = {"it/new.md": f"# Gizmos\n\nGizmo {next(_editions)} is in the cupboard."}
        await self._timed("Reloading an edited article", office.edit_desk(edit))
        question = await office.command(ADMIN, f"/desk erase <@{CHRIS}>")
        await self._timed("Erasing a person", office.click(ADMIN, question, "Erase for good"))
        assert not await office.sql("SELECT id FROM sessions WHERE requester = :who", who=CHRIS)
