"""Keeping the desk in step with its folder, and telling the admins what is wrong there."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Hashable, Sequence
from pathlib import Path

from agents import folder
from agents.expertise import Expertise
from agents.folder import InvalidDesk
from agents.registry import Registry
from bot.desk import wording
from bot.desk import work as works
from bot.desk.content import Content, Line, Part, Quote
from bot.desk.desk import Desk
from bot.desk.wording import Wording
from knowledge.embedding import VectorCache

log = logging.getLogger(__name__)

LOOK_SECONDS = 2
MOST_LISTED = 10


def read(path: Path) -> tuple[Registry, Wording]:
    """Raises `InvalidDesk`."""
    registry = folder.load(path)
    return registry, wording.load(registry.path, registry.config.language)


class Reloader:
    def __init__(self, desk: Desk, cache: VectorCache, fingerprint: Hashable) -> None:
        self._desk, self._cache, self._fingerprint = desk, cache, fingerprint
        self._learning: asyncio.Task[None] | None = None
        self._told: set[str] = set()

    async def watch(self) -> None:
        try:
            while True:
                started = time.monotonic()
                try:
                    await self.reload()
                    await self._learn()
                except Exception:
                    log.warning("reload_failed", exc_info=True)
                # However large the folder, looking takes a small share of the time.
                await asyncio.sleep(max(LOOK_SECONDS, min(20 * (time.monotonic() - started), 30)))
        finally:
            self._stop_learning()

    async def reload(self) -> None:
        """Take in what has changed. A broken edit leaves the last good desk serving."""
        desk = self._desk
        registry, words = desk.registry, desk.wording
        fingerprint = await asyncio.to_thread(folder.fingerprint, registry.path)
        if fingerprint != self._fingerprint:
            try:
                registry, words = await asyncio.to_thread(read, registry.path)
            except InvalidDesk as invalid:
                # Documents wait too: the edit that broke may be the one that restricts them.
                await self._tell("broken_edit", invalid.mistakes)
                return
        expertise = await Expertise.build(registry, desk.expertise)
        self._fingerprint = fingerprint
        if expertise is not desk.expertise:
            self._stop_learning()
            desk.expertise, desk.wording = expertise, words
            log.info("desk_reloaded", extra={"agents": len(registry.agents)})
        await self._tell("files_skipped", [f"{s.path}: {s.cause}" for s in expertise.skipped])

    async def _learn(self) -> None:
        """Fill in vectors in the background, starting again if a fault stopped that."""
        expertise, task = self._desk.expertise, self._learning
        if task is None or (task.done() and task.exception()):
            self._learning = asyncio.create_task(expertise.learn(self._cache))
        elif not task.done():
            progress = expertise.progress
            log.info("embedding", extra={"done": progress.done, "total": progress.total})
        elif self._desk.config.embedding_model and (why := expertise.progress.keywords_only):
            await self._tell("keywords_only", [why])

    def _stop_learning(self) -> None:
        if self._learning:
            self._learning.cancel()
            self._learning = None

    async def _tell(self, key: str, problems: Sequence[object]) -> None:
        """Once a day for the same problems, whichever replica sees them first."""
        lines = [str(problem) for problem in problems]
        digest = hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()
        if not lines or digest in self._told:
            return
        log.warning(key, extra={"problems": lines[:MOST_LISTED]})
        words = self._desk.words
        parts: list[Part] = [Line(words(key)), *map(Quote, lines[:MOST_LISTED])]
        if len(lines) > MOST_LISTED:
            parts.append(Line(words("more_problems", count=len(lines) - MOST_LISTED)))
        async with works.begin(self._desk) as work:
            await work.tell_admins(Content(tuple(parts)), once=f"{key}:{digest}:{work.now.date()}")
        self._told.add(digest)
