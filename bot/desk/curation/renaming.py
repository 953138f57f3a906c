"""Requests whose specialist has been renamed or removed."""

from sqlalchemy.ext.asyncio import AsyncSession

from agents.config.registry import Agent, Registry
from bot.desk.core import work as works
from bot.desk.core.desk import Desk
from bot.desk.curation import lessons
from bot.store import renames
from bot.store.renames import Orphans
from bot.views.wording import Words


async def adopt(desk: Desk, registry: Registry) -> None:
    """Give each specialist whatever is stored under the names that `formerly` lists."""
    for agent in registry.agents.values():
        for old in agent.config.formerly:
            async with works.begin(desk) as work:
                await work.take_turns(f"rename:{old}")
                if await renames.is_named(work.db, old) and await may_adopt(work.db, agent, old):
                    await renames.rename(work.db, old, agent.id)
                    await lessons.publish(work)
                    work.record("renamed", agent=agent.id, source=old)


async def may_adopt(db: AsyncSession, agent: Agent, old: str) -> bool:
    """A request never falls to a less private team."""
    return agent.config.private or not await renames.had_private_requests(db, old)


def described(words: Words, registry: Registry, orphans: Orphans) -> str:
    heirs = [agent for agent in registry.agents.values() if orphans.agent in agent.config.formerly]
    key = "orphans_not_private" if heirs else "orphans"
    return words.plain(key, agent=orphans.agent, count=orphans.requests)
