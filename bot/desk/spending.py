"""Accounting for model calls, and telling the admins when the desk falls back to quoting."""

import dataclasses

from agents.turn import Trail
from bot.desk.content import line
from bot.desk.work import Work
from bot.store import queries
from bot.store.tables import ModelCall


async def account(work: Work, session_id: int | None, trail: Trail) -> None:
    """Do this last in a transaction: every turn of the day writes the same row."""
    words, cap = work.desk.words, work.desk.config.limits.daily_spend_usd
    provider = work.desk.claude.provider if work.desk.claude else ""
    if code := trail.model_failure:
        work.record(
            "model_failed", session=session_id, agent=trail.agent.id, code=code, provider=provider
        )
        if code in ("unauthorised", "spend_limit", "unknown_model", "unavailable"):
            told = line(words("model_trouble", code=code))
            await work.tell_admins(told, once=f"model:{code}:{work.now.date()}")
    if not trail.usage:
        return
    if session_id:
        work.db.add_all(
            ModelCall(
                session_id=session_id,
                at=work.now,
                agent=agent,
                provider=provider,
                **dataclasses.asdict(usage),
            )
            for agent, usage in trail.usage
        )
    cost = sum(usage.cost_usd for _, usage in trail.usage)
    if await queries.spend(work.db, work.now.date(), cost) >= cap:
        told = line(words("over_budget", cap=f"{cap:g}"))
        await work.tell_admins(told, once=f"budget:{cap}:{work.now.date()}")
