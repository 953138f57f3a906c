"""What `desk doctor` finds, and its checks of the database and the model.

A platform adds a `Check` of its own to the list in `bot.cli.doctor`.
"""

import datetime
import os

from sqlalchemy import exc, func, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from agents.config.keys import Tiers
from agents.config.registry import Registry
from agents.llm.model import ModelFailed
from bot import app
from bot.platforms.findings import Findings, ok, problem, warning
from bot.settings import Misconfigured, Settings
from bot.store import database, private
from bot.store.tables import Post, Sending

OLDEST_POSTGRES = 15
STUCK = datetime.timedelta(minutes=10)

_MODEL_FIXES = {
    "unauthorised": "Check ANTHROPIC_API_KEY.",
    "spend_limit": "Raise the spending limit of the key's account.",
    "rate_limited": "Try again in a minute.",
    **dict.fromkeys(
        ("unknown_model", "retired_model", "unsupported_model"),
        "Name a current model, with structured outputs, under `tiers` in desk.yml.",
    ),
}


async def check_database(settings: Settings, _registry: Registry) -> Findings:
    try:
        async with (
            database.located(settings) as url,
            database.connected(url) as engine,
            engine.connect() as connection,
        ):
            findings = [finding async for finding in _examine(connection)]
    except (Misconfigured, private.PostgresUnavailable) as error:
        findings = [problem(str(error))]
    except exc.DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        findings = [problem(f"The database cannot be used: {cause}", "Check DATABASE_URL.")]
    for finding in findings:
        yield finding


async def _examine(connection: AsyncConnection) -> Findings:
    major = int((connection.dialect.server_version_info or (0,))[0])
    if major < OLDEST_POSTGRES:
        yield warning(f"Postgres {major} is untested.", f"Use {OLDEST_POSTGRES} or later.")
    else:
        yield ok(f"Postgres {major} answers.")
    if await connection.scalar(text("SHOW server_encoding")) != "UTF8":
        yield problem("The database is not in UTF-8.", "Create it with ENCODING 'UTF8'.")
    if await connection.run_sync(database.revision) != database.revisions()[0]:
        if await connection.scalar(text("SELECT has_schema_privilege(current_schema, 'CREATE')")):
            yield ok("The schema will be brought up to date when `desk serve` starts.")
        else:
            yield problem("The user cannot create tables.", "Make it the database's owner.")
        return
    yield ok("The schema is up to date.")
    waiting = (Post.state == Sending.PENDING) & (Post.at < func.now() - STUCK)
    if stuck := await connection.scalar(select(func.count()).where(waiting)):
        yield problem(
            f"Posts that have waited over {STUCK.seconds // 60} minutes: {stuck}.",
            "Start `desk serve`, or look for `post_failed` in its log.",
        )


async def check_model(settings: Settings, registry: Registry) -> Findings:
    if (claude := app.configured_model(settings)) is None:
        yield warning("There is no model, so the desk only quotes.", "Set ANTHROPIC_API_KEY.")
        return
    tiers = list(Tiers.model_fields)
    # An answer that fails its checks is tried once more on the next tier up.
    own = {tiers.index(agent.config.tier) for agent in registry.agents.values()}
    used = [tier for number, tier in enumerate(tiers) if own & {number, number - 1}]
    try:
        for priced in dict.fromkeys(getattr(registry.config.tiers, tier) for tier in used):
            name = priced.model
            try:
                await claude.check(priced)
                yield ok(f"{name} can be used.")
            except ModelFailed as failure:
                fix = _MODEL_FIXES.get(failure.code, "Check the network and ANTHROPIC_BASE_URL.")
                yield problem(f"{name} cannot be used ({failure.code}).", fix)
    finally:
        await claude.close()


async def check_credentials(_: Settings, registry: Registry) -> Findings:
    for agent in registry.agents.values():
        for variable in agent.config.credentials.values():
            if os.environ.get(variable):
                yield ok(f"{variable} is set, for {agent.id}.")
            else:
                fix = "Set it for the process that runs this agent."
                yield warning(f"{variable} is not set, so {agent.id} will lack tools.", fix)
