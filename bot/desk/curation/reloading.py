"""Keeping the desk in step with its folder, and telling the admins what is wrong there."""

import asyncio
import contextlib
import hashlib
import logging
import time
from collections.abc import Hashable, Sequence
from pathlib import Path

from agents.config import folder, salvage
from agents.config.folder import InvalidDesk
from agents.config.registry import Registry
from agents.routing.expertise import Expertise
from bot.desk.core import work as works
from bot.desk.core.desk import Desk
from bot.desk.curation import lessons, recall, renaming
from bot.desk.curation.lessons import Lessons, SavedFolder
from bot.store import renames
from bot.views import wording
from bot.views.content import Content, Line, Part, Quote
from bot.views.wording import Wording
from knowledge.search.embedding import VectorCache

log = logging.getLogger(__name__)

LOOK_SECONDS = 2
LESSON_SECONDS = 5
MOST_LISTED = 10


def read(path: Path) -> tuple[Registry, Wording]:
    """Raises `InvalidDesk`."""
    registry = folder.load(path)
    return registry, wording.load(registry.path, registry.config.language)


class Reloader:
    def __init__(
        self, desk: Desk, cache: VectorCache, fingerprint: Hashable, saved_folder: SavedFolder
    ) -> None:
        self._desk, self._cache, self._fingerprint = desk, cache, fingerprint
        self._learning: asyncio.Task[None] | None = None
        self._told: set[str] = set()
        self._saved_folder, self._lessons, self._edition = saved_folder, Lessons(), 0
        self._folder = desk.registry  # as last read with no mistake, and without the lessons
        self._serving, self._wording = desk.registry, desk.wording
        self._mistakes: Sequence[object] = ()
        self._closed: Sequence[Path] = ()  # folders that a broken edit may have meant to restrict
        self._sound_paths = desk.expertise.shelf.paths
        self._followed_up: Expertise | None = None
        self._reloading = asyncio.Lock()
        desk.take_in = self.take_in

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
        """Take in what has changed. A broken edit leaves the last good settings in force."""
        async with self._reloading:
            await self._reload()

    async def take_in(self, edition: int) -> None:
        """Returns once the saved articles of this edition are serving, if they can be."""
        if edition <= self._edition:
            return
        async with self._reloading:
            try:
                if edition > self._edition:
                    await self._reload()
            except Exception:  # the turn goes on with what is serving
                log.warning("reload_failed", exc_info=True)

    async def _reload(self) -> None:
        desk = self._desk
        fingerprint = await asyncio.to_thread(folder.fingerprint, self._folder.path)
        if self._mistakes or fingerprint != self._fingerprint:
            await self._read_settings()
            self._fingerprint = fingerprint
        async with desk.reading() as db:
            taught = await lessons.read(db, self._lessons)
        expertise = await self._build(self._serving, taught)
        self._lessons = taught
        if expertise is not desk.expertise:
            self._stop_learning()
            desk.expertise = expertise
            log.info("desk_reloaded", extra={"agents": len(self._serving.agents)})
        desk.wording, self._edition = self._wording, taught.edition
        await self._tell("broken_edit", self._mistakes)
        await self._follow_up()
        await self._tell("files_skipped", [f"{s.path}: {s.cause}" for s in expertise.skipped])

    async def _read_settings(self) -> None:
        try:
            registry, words = await asyncio.to_thread(read, self._folder.path)
        except InvalidDesk as invalid:
            self._mistakes = invalid.mistakes
            narrowed, self._closed = await asyncio.to_thread(salvage.narrowed, self._folder)
            if narrowed != self._serving:  # or else everything would be learnt again
                self._serving = narrowed
            return
        await renaming.adopt(self._desk, registry)
        self._folder = self._serving = registry
        self._wording, self._mistakes, self._closed = words, [], []

    def _admits(self, path: Path) -> bool:
        """While the folder has a mistake. A new file waits, since that edit may restrict it."""
        if self._saved_folder.holds(path):
            return True
        return path in self._sound_paths and not any(map(path.is_relative_to, self._closed))

    async def _build(self, registry: Registry, taught: Lessons) -> Expertise:
        serving = self._desk.expertise
        registry = await asyncio.to_thread(self._saved_folder.teach, registry, taught)
        expertise = await Expertise.build(
            registry, serving, self._admits if self._mistakes else None
        )
        if not self._mistakes and expertise is not serving:
            self._sound_paths = expertise.shelf.paths
        if taught != self._lessons and serving.progress.done == serving.progress.total:
            # A lesson needs few new vectors, so the desk waits rather than fall back on keywords.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(LESSON_SECONDS):
                    await expertise.learn(self._cache, taught.said)
        return expertise

    async def _follow_up(self) -> None:
        """What a change of articles sets off. After a fault, the next look tries again."""
        desk = self._desk
        for agent, path in self._saved_folder.superseded(self._folder, self._lessons):
            async with works.begin(desk) as work:
                await lessons.hand_over(work, agent, path)
        if desk.expertise is not self._followed_up and desk.platforms:
            await recall.tell_teams(desk, self._followed_up)
            async with desk.reading() as db:
                left = await renames.orphans(db, desk.registry.agents)
            told = [renaming.described(desk.words, desk.registry, orphans) for orphans in left]
            await self._tell("orphans_title", told)
            self._followed_up = desk.expertise

    async def _learn(self) -> None:
        """Fill in vectors in the background, starting again if a fault stopped that."""
        expertise, task = self._desk.expertise, self._learning
        if task is None or (task.done() and task.exception()):
            self._learning = asyncio.create_task(expertise.learn(self._cache, self._lessons.said))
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
