"""Another organisation's agent. It is sent one message or objective, and its text is untrusted."""

import asyncio
import importlib
import logging
import os
import re
import uuid
from collections.abc import Collection
from dataclasses import dataclass, replace

from agents.config.registry import ORCHESTRATOR
from agents.llm import addresses, flagging
from agents.session.blackboard import Entry
from agents.session.budget import Budget
from agents.session.signals import Signal
from agents.session.turn import Answer, Done, Escalate, Outcome, Reason, Shift, Trail, Turn
from agents.text import clean
from agents.tools.calls import ToolUse

log = logging.getLogger(__name__)

LONGEST_TEXT = 20_000

_INLINE_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_HOST = re.compile(r"([a-z0-9.-]+)(?::\d+)?(?:[/?#]|$)", re.I)


@dataclass(frozen=True, slots=True)
class Thread:
    """The other side's ids for a conversation, and for the task that awaits an answer in it."""

    context: str
    task: str = ""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    signal: Signal | None
    thread: Thread


class Unusable(Exception):
    """The exchange broke one of our rules. The message is a code, and safe to log."""


async def answer(turn: Turn, trail: Trail, budget: Budget) -> Outcome | Shift:
    agent, board = trail.agent, turn.blackboard
    assert agent.config.remote
    known = board.get(agent.id, "remote")
    reply = await ask(trail, turn.text, turn.id, budget, Thread(*known) if known else None)
    if isinstance(reply, Escalate):
        return reply
    # The other side chose these ids, so no other agent's prompt may hold them.
    key, ids = f"{agent.id}.remote", [reply.thread.context, reply.thread.task]
    board.write(key, Entry(agent.id, board.version(key) + 1, ids, private_to=agent.id))
    if reply.signal:
        trail.signals.append((agent.id, reply.signal))
    match reply.signal:
        case Signal.DONE:
            return Done(reply.text)
        case Signal.TOPIC_SHIFT:
            return Shift(ORCHESTRATOR)
        case Signal.ESCALATE:
            return Escalate(Reason.SIGNALLED)
        case Signal.FAILED:
            return Escalate(Reason.FAILED)
    asking = bool(reply.thread.task)
    return Answer(reply.text, (), asking, tools=[agent.config.remote.host])


async def ask(
    trail: Trail, text: str, id: str, budget: Budget, thread: Thread | None = None
) -> Reply | Escalate:
    """Send `text` to `trail.agent`, unless its tasks show that it has had the one with this id."""
    agent, config = trail.agent, trail.agent.config.remote
    assert config
    await asyncio.to_thread(importlib.import_module, "agents.remote.client")
    from agents.remote.client import exchange

    message = uuid.uuid5(uuid.NAMESPACE_URL, f"{config.url} {agent.id} {id or uuid.uuid4()}")
    thread = thread or Thread(str(uuid.uuid5(message, "context")))
    token = os.environ.get(config.token or "", "").strip()
    try:
        if config.token and not token:
            raise Unusable("token_not_set")
        async with asyncio.timeout(min(config.seconds, budget.seconds)):
            reply = await exchange(config.url, token, text, str(message), thread)
        reply = _screened(reply, config.link_hosts)
    except Exception as error:  # whatever the other side does, and its message may hold anything
        cause = str(error) if isinstance(error, Unusable) else type(error).__name__
        log.warning("remote_failed", extra={"agent": agent.id, "cause": cause})
        trail.tool_calls.append(ToolUse(agent.id, config.host, "unknown"))
        trail.faulted = True
        return Escalate(Reason.OUT_OF_TIME if isinstance(error, TimeoutError) else Reason.FAILED)
    trail.faulted = reply.signal is Signal.FAILED
    trail.tool_calls.append(ToolUse(agent.id, config.host, "error" if trail.faulted else "ok"))
    trail.flagged += flagging.mark(reply.text).flagged
    return reply


def without_links(text: str, hosts: Collection[str]) -> str:
    """Keep the links to these hosts. Raises `Unusable` if another cannot be taken out."""

    def allowed(piece: str) -> bool:
        found = map(_HOST.match, addresses.links(piece))
        return all(host and host[1].lower() in hosts for host in found)

    text = _INLINE_LINK.sub(lambda link: link[0] if allowed(link[0]) else link[1], text)
    text = re.sub(r"\S+", lambda word: word[0] if allowed(word[0]) else "…", text)
    if not allowed(text):
        raise Unusable("link")
    return text


def _screened(reply: Reply, hosts: Collection[str]) -> Reply:
    text = clean(reply.text).strip()
    if not text and reply.signal in (None, Signal.DONE):
        raise Unusable("no_text")
    if len(text) > LONGEST_TEXT:
        raise Unusable("too_long")
    ids = reply.thread.context + reply.thread.task
    if len(ids) > 1000 or not ids.isprintable():
        raise Unusable("bad_ids")
    return replace(reply, text=without_links(text, hosts))
