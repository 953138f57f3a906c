"""Keeping what agents did on the way to an outcome, whether or not that outcome is committed."""

import dataclasses
import logging

from sqlalchemy import delete, select
from sqlalchemy.dialects.postgresql import insert

from agents.session.turn import Trail
from agents.tools.artifacts import Loader
from bot.desk.core import metrics
from bot.desk.core import work as works
from bot.desk.core.desk import Desk
from bot.desk.core.work import Work
from bot.store import queries
from bot.store.queries import Gauges
from bot.store.tables import Artifact, Health, ModelCall, Session
from bot.views.content import line

log = logging.getLogger(__name__)

_WORTH_TELLING = ("unauthorised", "spend_limit", "unknown_model", "unavailable")


async def account(work: Work, session_id: int | None, trail: Trail, gauges: Gauges) -> None:
    """Do this last in a transaction: every turn of the day writes the same row of spending."""
    if session_id:
        await _keep(work, session_id, trail)
    if trail.model_failure in _WORTH_TELLING:
        told = line(work.desk.words("model_trouble", code=trail.model_failure))
        await work.tell_admins(told, once=f"model:{trail.model_failure}:{work.now.date()}")
    await _track_health(work, trail, gauges)
    await _spend(work, trail)


async def sweep_unaccounted(desk: Desk) -> None:
    """Count the model calls of jobs that failed. If the database is down, they wait here."""
    while desk.unaccounted:
        session_id, trail = desk.unaccounted.pop()
        try:
            async with works.begin(desk) as work:
                if await work.db.get(Session, session_id):
                    _keep_calls(work, session_id, trail)
                await _spend(work, trail)
        except Exception:
            log.warning("accounting_failed", exc_info=True)
            desk.unaccounted.append((session_id, trail))
            return


def artifact_loader(desk: Desk, session_id: int) -> Loader:
    """An id is a hash of the content, so only an agent that was given one can ask for it."""

    async def load(id: str) -> str | None:
        stored = select(Artifact.text).where(Artifact.session_id == session_id, Artifact.id == id)
        async with desk.reading() as db:
            return await db.scalar(stored)

    return load


async def _keep(work: Work, session: int, trail: Trail) -> None:
    agent = trail.agent.id
    if trail.model_failure:
        work.record(
            "model_failed",
            session=session,
            agent=agent,
            code=trail.model_failure,
            provider=_provider(work),
        )
    if trail.flagged:
        work.record("flagged", session=session, agent=agent, sentences=trail.flagged)
    for checked, check in trail.failed_checks:
        work.record("check_failed", session=session, agent=checked, check=check)
    for look in trail.lookups:
        work.record(
            "looked_up", session=session, agent=look.agent, how=look.how, passages=look.passages
        )
    for use in trail.tool_calls:
        work.record(
            "tool_called", session=session, agent=use.agent, tool=use.tool, outcome=use.outcome
        )
    for artifact in trail.artifacts:
        row = dataclasses.asdict(artifact) | {"session_id": session}
        await work.db.execute(insert(Artifact).values(row).on_conflict_do_nothing())
    _keep_calls(work, session, trail)


def _provider(work: Work) -> str:
    return work.desk.claude.provider if work.desk.claude else ""


def _keep_calls(work: Work, session: int, trail: Trail) -> None:
    provider = _provider(work)
    for caller, usage in trail.usage:
        used = {name: value for name, value in vars(usage).items() if name != "tier"}
        work.db.add(
            ModelCall(session_id=session, at=work.now, agent=caller, provider=provider, **used)
        )


async def _track_health(work: Work, trail: Trail, gauges: Gauges) -> None:
    """A model that is down is nobody's fault: every agent then quotes instead."""
    agent = trail.agent
    if trail.faulted:
        fault = insert(Health).values(agent=agent.id, faults=1, at=work.now)
        fault = fault.on_conflict_do_update(
            "pk_health", set_={"faults": Health.faults + 1, "at": work.now}
        )
        if await work.db.scalar(fault.returning(Health.faults)) == queries.FAULTS_ALLOWED:
            minutes = queries.REST.seconds // 60
            told = work.desk.words(
                "out_of_service",
                agent=agent.config.name,
                count=queries.FAULTS_ALLOWED,
                minutes=minutes,
            )
            await work.tell_admins(line(told), once=f"health:{agent.id}:{work.now:%F %H}")
    elif trail.faulted is False and agent.id in gauges.ailing:
        await work.db.execute(delete(Health).where(Health.agent == agent.id))


async def _spend(work: Work, trail: Trail) -> None:
    for agent, usage in trail.usage:
        metrics.model_called(agent, usage)
    cap, cost = work.desk.config.limits.daily_spend_usd, sum(u.cost_usd for _, u in trail.usage)
    if trail.usage and await queries.spend(work.db, work.now.date(), cost) >= cap:
        told = line(work.desk.words("over_budget", cap=f"{cap:g}"))
        await work.tell_admins(told, once=f"budget:{cap}:{work.now.date()}")
