"""The demo: the real app, joined to a local Slack that is peopled from the desk folder."""

import asyncio
import contextlib
import errno
import functools
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import SecretStr
from sqlalchemy import select

from agents.config.registry import Registry
from agents.session.blackboard import Blackboard
from bot import app, server
from bot.cli.process import logs
from bot.desk.admin import viewers
from bot.desk.core import disclosure
from bot.desk.core.desk import Desk
from bot.desk.curation import reloading
from bot.domain import visibility
from bot.platforms.slack import connection, mrkdwn
from bot.platforms.slack.directory import PLATFORM, is_person
from bot.sandbox import Channel, Person, Sandbox, Workspace
from bot.settings import Misconfigured, Settings
from bot.store import queries
from bot.store.tables import Event, Handoff

USUAL_PORT = 3000
EMPLOYEE, COLLEAGUE, STAFF = "U01EMPLOYEE", "U01COLLEAGUE", "U01STAFF"


async def run(path: Path, port: int | None) -> None:
    logs.configure(logging.WARNING)
    reloading.read(path)  # so that a mistake is reported before Postgres is fetched
    print("Starting. The first run also fetches Postgres and an embedding model.", flush=True)
    settings = Settings()
    async with contextlib.AsyncExitStack() as stack:
        trial = await stack.enter_async_context(app.on_trial(settings, path))
        slack = await _sandbox(stack, trial.desk, port)
        await stack.enter_async_context(server.serving(trial, connected(settings, slack)))
        await slack.connected()
        mode = "Claude" if trial.desk.claude else "quote mode (set ANTHROPIC_API_KEY to use Claude)"
        print(f"\n{trial.desk.config.name} is ready at {slack.url}")
        print(f"Answers come from {mode}. Ctrl-C stops it.", flush=True)
        await asyncio.Event().wait()


def connected(settings: Settings, slack: Sandbox) -> Settings:
    """The settings for joining the sandbox over Socket Mode."""
    return settings.model_copy(
        update={
            "desk_host": "127.0.0.1",
            "desk_port": 0,
            "slack_api_url": slack.api_url,
            "slack_bot_token": SecretStr(slack.bot_token),
            "slack_app_token": SecretStr(slack.app_token),
        }
    )


def workspace(registry: Registry, audiences: Iterable[str] = ()) -> Workspace:
    """Made-up people, and every channel, group and person that the desk folder names."""
    config = registry.config
    people = {
        EMPLOYEE: Person(EMPLOYEE, "Emma Employee", title="Designer", tz="Europe/London"),
        STAFF: Person(STAFF, "Sam Staff", "staff", "Support engineer"),
    }
    groups: dict[str, list[str]] = {}

    def add(ids: Iterable[str], name: str, role: str, stand_in: str) -> set[str]:
        named = [id for id in ids if is_person(id)]
        groups.update({id: [stand_in] for id in ids if id.startswith("S")})
        for id in named:
            taken = any(person.name == name for person in people.values())
            people.setdefault(id, Person(id, f"{name} {len(people)}" if taken else name, role))
        return set(named)

    admins = add(config.admins, "Ada Admin", "admin", STAFF)
    channels: dict[str, Channel] = {}
    for agent in registry.front:
        own = agent.config.private
        name, lead = (
            (f"{agent.team} Staff", f"U01{agent.id.upper()}STAFF") if own else ("Staff", STAFF)
        )
        lead = "".join(filter(str.isalnum, lead))
        members = add([lead, *agent.config.staff], name, "staff", lead)
        members |= add(agent.config.backup, "Backup", "staff", lead)
        for topic in config.urgent:
            if (topic.agent or registry.orchestrator.id) == agent.id:
                members |= add(topic.contact, "On Call", "staff", lead)
        ids = agent.config.escalation_channel
        id, shared = (
            next(filter(mrkdwn.ID.fullmatch, ids), ids[0]),
            ids == config.escalation_channel,
        )
        label = "support" if shared else f"{agent.id}-support"
        channel = channels.setdefault(id, Channel(id, label, private=True))
        channel.members |= members if own else members | admins
    people[COLLEAGUE] = Person(COLLEAGUE, "Chris Colleague", title="Engineering manager")
    add([id for id in audiences if id not in groups], "Reader", "employee", COLLEAGUE)
    asking = [
        Channel(id, f"help-{number}" if number > 1 else "help", members=set(people))
        for number, id in enumerate(config.help_channels or ["C01HELP"], 1)
    ]
    general = Channel("C01GENERAL", "general", members=set(people))
    everything = {channel.id: channel for channel in (*asking, general, *channels.values())}
    return Workspace(list(people.values()), list(everything.values()), groups, config.name)


async def inspect(desk: Desk, channel: str, thread: str, person: str) -> dict[str, Any] | None:
    """What the sandbox's side panel shows this person about a thread."""
    roles = [*(await viewers.look_up(desk, PLATFORM, person)).roles, visibility.Anyone()]
    async with desk.reading() as db:
        session = await db.scalar(queries.session_at(PLATFORM, channel, thread))
        if session is None:
            return None
        is_own = person == session.requester
        follows = any(visibility.may_follow(role, session.visibility) for role in roles)
        if session.private_to and not (is_own or follows):
            return None
        handoffs = await db.scalars(select(Handoff).where(Handoff.session_id == session.id))
        events = await db.scalars(select(Event).where(Event.session_id == session.id))
    steps = [(h.at, h.id, h.source, h.why.upper(), f"to {h.target}") for h in handoffs]
    steps += [
        (e.at, e.id, e.agent or "", e.kind.upper(), str(e.codes.get("reason", "")))
        for e in events
        if e.kind in ("escalated", "claimed", "closed")
    ]
    owner = desk.holder(session)
    notes = Blackboard(session.blackboard).entries if is_own else disclosure.notes(session, *roles)
    return {
        "session": session.id,
        "status": session.status,
        "owner": f"{owner.team} staff" if session.with_staff else owner.config.name,
        "signals": [{"agent": a, "signal": s, "detail": d} for _, _, a, s, d in sorted(steps)],
        "blackboard": [
            {"key": key, "owner": entry.owner, "version": entry.version, "value": entry.value}
            for key, entry in notes.items()
        ],
    }


async def _sandbox(stack: contextlib.AsyncExitStack, desk: Desk, port: int | None) -> Sandbox:
    sandbox = Sandbox(
        workspace(desk.registry, desk.expertise.audiences),
        connection.manifest(),
        USUAL_PORT if port is None else port,
        inspect=functools.partial(inspect, desk),
        suggestions=[e for agent in desk.registry.specialists for e in agent.config.examples[:1]],
    )
    try:
        return await stack.enter_async_context(sandbox)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return await _sandbox(stack, desk, 0)
        raise Misconfigured(
            f"Cannot listen on port {port} ({error.strerror}). Use --port."
        ) from None
