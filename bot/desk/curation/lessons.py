"""Adding what staff have taught to a desk folder's agents.

Saved articles are written out as Markdown files, so that they are read, searched, cited and
versioned by the same code as any other article.
"""

import asyncio
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncSession

from agents.config.folder import GENERAL
from agents.config.registry import ORCHESTRATOR, Agent, Registry
from bot.desk.core.desk import Desk
from bot.desk.core.work import Work
from bot.store.learning import Correction, Edition, SavedArticle
from bot.store.tables import Message
from knowledge.articles import Folder

TAKE_IN = "take_in"
MOST_EXAMPLES, LONGEST_EXAMPLE = 500, 500

Files = Mapping[tuple[str, str], str]  # Markdown, by agent and path


@dataclass(frozen=True, slots=True)
class Lessons:
    edition: int = 0
    articles: Files = dataclasses.field(default_factory=dict)
    examples: Sequence[tuple[str, str]] = ()  # an agent, and a question that is its own

    @property
    def said(self) -> set[str]:
        """Requesters' words, whose vectors must not be stored where no erasure finds them."""
        return {text for _, text in self.examples}


async def read(db: AsyncSession, known: Lessons) -> Lessons:
    """Examples are read every time, since an edit or an erasure can change one."""
    number, articles = await edition(db), known.articles
    if number != known.edition:
        saved = await db.scalars(select(SavedArticle))
        articles = {(article.agent, article.path): markdown(article) for article in saved}
    examples = await db.execute(
        select(Correction.agent, func.left(Message.text, LONGEST_EXAMPLE))
        .join(Message)
        .where(
            Correction.teaches,
            Message.text != "",
            Message.agent.is_not(None) | (Message.openly & Message.private_to.is_(None)),
        )
        .order_by(Correction.message_id.desc())
        .limit(MOST_EXAMPLES)
    )
    return Lessons(number, articles, [(agent, text) for agent, text in examples])


async def edition(db: AsyncSession) -> int:
    return await db.scalar(select(Edition.number)) or 0


async def publish(work: Work) -> None:
    """Every replica's next turn sees the new number, and takes the change in before it answers."""
    first = insert(Edition).values(name="articles", number=1)
    rise = first.on_conflict_do_update("pk_editions", set_={"number": Edition.number + 1})
    work.enqueue(TAKE_IN, await work.db.scalar(rise.returning(Edition.number)))


async def be_current(desk: Desk) -> None:
    async with desk.reading() as db:
        number = await edition(db)
    await desk.take_in(number)


async def take_in(desk: Desk, key: str, _crashes: int) -> None:
    await desk.take_in(int(key))


async def hand_over(work: Work, agent: str, path: str) -> None:
    """An exported article that has reached the desk folder lives there alone from then on."""
    same = (SavedArticle.agent == agent) & (SavedArticle.path == path) & SavedArticle.exported
    if await work.db.scalar(delete(SavedArticle).where(same).returning(SavedArticle.id)):
        await publish(work)


async def export(db: AsyncSession, registry: Registry) -> list[str]:
    """Write the saved articles into a desk folder, and say what became of each."""
    saved = await db.scalars(select(SavedArticle).order_by(SavedArticle.id).with_for_update())
    return [await asyncio.to_thread(_export, registry, article) for article in saved]


def _export(registry: Registry, article: SavedArticle) -> str:
    if article.agent not in registry.agents:
        return f"Left out {article.path}: this desk has no `{article.agent}`."
    path, text = home(registry, article.agent) / article.path, markdown(article)
    if path.exists() and path.read_text("utf-8", "replace") != text:
        return f"Kept {path}, which differs from the saved article. Delete it to export again."
    write(path, text)
    article.exported = True
    return f"Wrote {path}"


def markdown(article: SavedArticle) -> str:
    facts = {"title": article.title, "updated": article.at.date()}
    return f"---\n{yaml.safe_dump(facts, allow_unicode=True)}---\n\n{article.text}\n"


def home(registry: Registry, agent_id: str) -> Path:
    """The agent's own part of the desk folder."""
    if agent_id != ORCHESTRATOR:
        return registry.path / agent_id
    folders = (folder.path for folder in registry.orchestrator.folders)
    own = (path for path in folders if path.parent == registry.path)
    return next((path for path in own if path.name.lower() == GENERAL), registry.path / GENERAL)


def write(path: Path, text: str) -> None:
    """The same bytes on every system, since an article's version is a hash of them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(errors="replace"))


class SavedFolder:
    """A scratch folder that holds the saved articles beside a desk folder. Its methods block."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._written: Files = {}
        self._last: tuple[Registry, Lessons, Registry] | None = None

    def teach(self, registry: Registry, lessons: Lessons) -> Registry:
        """The registry with the lessons in it: the same object for as long as nothing changes."""
        self._keep({k: v for k, v in lessons.articles.items() if _is_needed(registry, *k)})
        if not (lessons.articles or lessons.examples):
            return registry
        if not self._last or self._last[0] is not registry or self._last[1] != lessons:
            agents = {id: self._taught(agent, lessons) for id, agent in registry.agents.items()}
            self._last = registry, lessons, dataclasses.replace(registry, agents=agents)
        return self._last[2]

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self._path)

    def superseded(self, registry: Registry, lessons: Lessons) -> set[tuple[str, str]]:
        """The saved articles whose place a file in the desk folder has taken."""
        unwritten = lessons.articles.keys() - self._written.keys()
        return {(agent, path) for agent, path in unwritten if agent in registry.agents}

    def _keep(self, files: Files) -> None:
        for agent, name in self._written.keys() - files.keys():
            (self._path / agent / name).unlink(missing_ok=True)
        for (agent, name), text in files.items():
            path = self._path / agent / name
            if self._written.get((agent, name)) != text or not path.exists():
                write(path, text)
        self._written = files

    def _taught(self, agent: Agent, lessons: Lessons) -> Agent:
        learnt = (text for id, text in lessons.examples if id == agent.id)
        config = agent.config.model_copy(update={"examples": (*agent.config.examples, *learnt)})
        saved = self._path / agent.id
        saved.mkdir(parents=True, exist_ok=True)
        folders = (*agent.folders, Folder(saved, team=agent.id))
        return dataclasses.replace(agent, config=config, folders=folders)


def _is_needed(registry: Registry, agent_id: str, path: str) -> bool:
    return agent_id in registry.agents and not (home(registry, agent_id) / path).exists()
