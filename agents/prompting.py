"""Writing an agent's prompt: a stable part that is cached, then this turn's part."""

import functools
import json
import re
from collections.abc import Sequence
from importlib import resources
from string import Template

from agents.handoff import Packet
from agents.model import Prompt
from agents.registry import ORCHESTRATOR, Agent, Registry
from agents.turn import Turn
from knowledge.articles import Passage

_TAG = re.compile(r"<(?=\s*/?\s*(?:requester|notes|handoff|passage|message|correction)\b)", re.I)


def prompt(
    registry: Registry,
    agent: Agent,
    peers: Sequence[Agent],
    turn: Turn,
    packet: Packet | None,
    passages: Sequence[Passage],
    correction: str = "",
) -> Prompt:
    notes = turn.blackboard.seen_by(agent.id)
    sections = [
        _section("requester", _json(dict(turn.profile))),
        _section("notes", _json(notes) if notes else ""),
        _section("handoff", packet.objective if packet else ""),
        *(_passage(number, passage) for number, passage in enumerate(passages, 1)),
        _section("notes", f"You cannot open {_json(turn.unread)}." if turn.unread else ""),
        _section("correction", correction),
        _section("message", turn.text or "(attachments only)"),
    ]
    latest = "\n".join(filter(None, sections))
    return Prompt(_system(registry, agent, peers), turn.history(agent), latest, turn.attachments)


def _system(registry: Registry, agent: Agent, peers: Sequence[Agent]) -> str:
    role = "orchestrator" if agent.id == ORCHESTRATOR else "specialist"
    return _template(role).substitute(
        name=agent.config.name,
        desk=registry.config.name,
        description=agent.config.description,
        peers="\n".join(f"- {peer.id}: {peer.config.description}" for peer in peers) or "None.",
        instructions=agent.config.instructions,
    )


@functools.cache
def _template(role: str) -> Template:
    folder = resources.files("agents") / "prompts"
    return Template("\n".join((folder / f"{n}.md").read_text("utf-8") for n in (role, "rules")))


def _passage(number: int, passage: Passage) -> str:
    article = passage.article
    title = " > ".join((article.title, *passage.headings))
    dated = f" (updated {article.date})" if article.date else ""
    return _section("passage", f"[{number}] {title}{dated}\n{passage.text}")


def _section(tag: str, text: str) -> str:
    """Text between tags that nothing in it can close or imitate."""
    return f"<{tag}>{_TAG.sub('&lt;', text)}</{tag}>" if text else ""


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
