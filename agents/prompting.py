"""Writing an agent's prompt: a stable part that is cached, then this turn's part."""

import functools
import json
import re
from collections.abc import Sequence
from importlib import resources
from string import Template

from agents import flagging
from agents.handoff import Packet
from agents.model import Prompt
from agents.registry import ORCHESTRATOR, Agent, Registry
from agents.turn import Turn
from knowledge.articles import Passage

_TAG = re.compile(
    r"<(?=\s*/?\s*(?:requester|notes|handoff|passage|message|correction|tool_result)\b)", re.I
)
_AFTER_TOOL = "The call that you proposed has run. Tell the requester what came of it."


def prompt(
    registry: Registry,
    agent: Agent,
    peers: Sequence[Agent],
    turn: Turn,
    packet: Packet | None,
    passages: Sequence[Passage],
    correction: str = "",
    *,
    with_tools: bool = False,
) -> Prompt:
    notes = turn.blackboard.seen_by(agent.id)
    sections = [
        _section("requester", _json(dict(turn.profile))),
        _section("notes", _json(notes) if notes else ""),
        _section("handoff", _handoff(packet) if packet else ""),
        *(_passage(number, passage) for number, passage in enumerate(passages, 1)),
        _section("notes", f"You cannot open {_json(turn.unread)}." if turn.unread else ""),
        _section("correction", correction),
    ]
    if turn.after_tool:
        sections += [_section("notes", _AFTER_TOOL), result(turn.text)]
    else:
        sections.append(_section("message", turn.text or "(attachments only)"))
    latest = "\n".join(filter(None, sections))
    system = _system(registry, agent, peers) + (f"\n{text('tools')}" if with_tools else "")
    return Prompt(system, turn.history(agent), latest, turn.attachments)


def result(output: str, tool: str = "", arguments: object = None) -> str:
    """What a tool returned, as data. Name the call where the transcript does not."""
    call = f"{tool} {_json(arguments)}\n" if tool else ""
    return _section("tool_result", call + (flagging.mark(output).text or "(Nothing.)"))


@functools.cache
def text(name: str) -> str:
    """One of the files in prompts/."""
    return (resources.files("agents") / "prompts" / f"{name}.md").read_text("utf-8")


def _handoff(packet: Packet) -> str:
    lists = {"Must": packet.checks, "Constraint": packet.constraints, "Artifact": packet.artifacts}
    lines = (f"{label}: {item}" for label, items in lists.items() for item in items)
    return "\n".join([packet.objective, *lines])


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
    return Template(f"{text(role)}\n{text('rules')}")


def _passage(number: int, passage: Passage) -> str:
    article = passage.article
    title = " > ".join((article.title, *passage.headings))
    dated = f" (updated {article.date})" if article.date else ""
    body = flagging.mark_passage(passage.text).text
    return _section("passage", f"[{number}] {title}{dated}\n{body}")


def _section(tag: str, body: str) -> str:
    """Text between tags that nothing in it can close or imitate."""
    return f"<{tag}>{_TAG.sub('&lt;', body)}</{tag}>" if body else ""


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
