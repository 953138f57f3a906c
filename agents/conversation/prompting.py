"""Writing an agent's prompt: a stable part that is cached, then this turn's part."""

import functools
import json
import re
from collections.abc import Sequence
from importlib import resources
from string import Template

from agents.config.registry import ORCHESTRATOR, Agent, Registry
from agents.llm import flagging
from agents.llm.claude import Prompt
from agents.session.handoff import Packet, brief
from agents.session.turn import Turn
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
    notes = _notes(turn, agent)
    sections = [
        section("requester", _json(dict(turn.profile))),
        section("notes", _json(notes) if notes else ""),
        handoff(packet) if packet and packet.objective != brief(turn.text) else "",
        *numbered(passages),
        section("notes", f"You cannot open {_json(turn.unread)}." if turn.unread else ""),
        section("correction", correction),
    ]
    if turn.after_tool:
        sections += [section("notes", _AFTER_TOOL), result(turn.text)]
    else:
        sections.append(section("message", turn.text or "(attachments only)"))
    latest = "\n".join(filter(None, sections))
    role = "orchestrator" if agent.id == ORCHESTRATOR else "specialist"
    stable = system((role, "rules"), registry, agent, peers, with_tools=with_tools)
    return Prompt(stable, turn.history(agent), latest, turn.attachments)


def result(output: str, tool: str = "", arguments: object = None) -> str:
    """What a tool returned, as data. Name the call where the transcript does not."""
    call = f"{tool} {_json(arguments)}\n" if tool else ""
    return section("tool_result", call + (flagging.mark(output).text or "(Nothing.)"))


@functools.cache
def text(name: str) -> str:
    """One of the files in prompts/."""
    return (resources.files("agents.llm") / "prompts" / f"{name}.md").read_text("utf-8")


def handoff(packet: Packet) -> str:
    lists = {"Must": packet.checks, "Constraint": packet.constraints, "Artifact": packet.artifacts}
    lines = (f"{label}: {item}" for label, items in lists.items() for item in items)
    return section("handoff", "\n".join([packet.objective, *lines]))


def system(
    names: Sequence[str],
    registry: Registry,
    agent: Agent,
    peers: Sequence[Agent] = (),
    *,
    with_tools: bool,
) -> str:
    """The files with these names, filled in for the agent."""
    return Template("\n".join(map(text, [*names, "tools"] if with_tools else names))).substitute(
        name=agent.config.name,
        desk=registry.config.name,
        description=agent.config.description,
        peers="\n".join(f"- {peer.id}: {peer.config.description}" for peer in peers) or "None.",
        instructions=agent.config.instructions,
    )


def numbered(passages: Sequence[Passage]) -> list[str]:
    return [_passage(number, passage) for number, passage in enumerate(passages, 1)]


def _notes(turn: Turn, agent: Agent) -> dict[str, object]:
    """Notes are paid for on every call, so a specialist gets no peer's status or intent."""
    notes = turn.blackboard.seen_by(agent.id)
    if agent.id == ORCHESTRATOR:
        return notes
    own_intent = None if turn.history(agent) else f"{agent.id}.intent"
    bookkeeping = (".status", ".intent")
    return {k: v for k, v in notes.items() if k == own_intent or not k.endswith(bookkeeping)}


def _passage(number: int, passage: Passage) -> str:
    article = passage.article
    title = " > ".join((article.title, *passage.headings))
    dated = f" (updated {article.date})" if article.date else ""
    body = flagging.mark_passage(passage.text).text
    return section("passage", f"[{number}] {title}{dated}\n{body}")


def section(tag: str, body: str) -> str:
    """Text between tags that nothing in it can close or imitate."""
    return f"<{tag}>{_TAG.sub('&lt;', body)}</{tag}>" if body else ""


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
