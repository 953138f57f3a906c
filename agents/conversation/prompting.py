"""Writing an agent's prompt: a stable part that is cached, then this turn's part."""

import functools
import itertools
import json
import re
from collections.abc import Sequence
from importlib import resources
from string import Template

from agents.config.registry import ORCHESTRATOR, Agent, Registry
from agents.llm import flagging
from agents.llm.model import Prompt
from agents.llm.transcript import Said
from agents.session.evidence import Batch, Evidence
from agents.session.handoff import Packet, brief
from agents.session.turn import Turn
from knowledge.articles import Article, Passage
from knowledge.search import selection
from knowledge.search.selection import Contents

_TAG = re.compile(
    r"<(?=\s*/?\s*(?:requester|notes|handoff|article|passage|message|reply|correction|tool_result)\b)",
    re.I,
)
_PRIVATE_PEER = " (Private: you never see its articles. If any part is its, shift to it.)"
_AFTER_TOOL = "The call that you proposed has run. Tell the requester what came of it."


def prompt(
    registry: Registry,
    agent: Agent,
    peers: Sequence[Agent],
    turn: Turn,
    packet: Packet | None,
    *,
    with_tools: bool,
    evidence: Sequence[tuple[int | None, str]] = (),
    more: Sequence[Article] = (),
    correction: str = "",
) -> Prompt:
    """Each part of `evidence` goes before the message that it came with, where it stays."""
    notes, titles = _notes(turn, agent), "; ".join(article.title for article in more)
    sections = [
        section("notes", f"Other articles that you can read: {titles}" if titles else ""),
        section("requester", _json({**turn.profile, "today": f"{turn.today:%A %Y-%m-%d}"})),
        section("notes", _json(notes) if notes else ""),
        handoff(packet) if packet and packet.objective != brief(turn.text) else "",
        section("notes", f"You cannot open {_json(turn.unread)}." if turn.unread else ""),
        section("correction", correction),
    ]
    if turn.after_tool:
        sections += [section("notes", _AFTER_TOOL), result(turn.text)]
    else:
        sections.append(section("message", turn.text or "(attachments only)"))
    history = []
    for place, said in enumerate(turn.history(agent)):
        history += [Said("user", text) for message, text in evidence if message == place]
        is_reply = said.role == "assistant"
        history.append(
            Said(said.role, _as_text(said.text) if is_reply else section("message", said.text))
        )
    role = "orchestrator" if agent.id == ORCHESTRATOR else "specialist"
    return Prompt(
        system((role, "rules"), registry, agent, peers, with_tools=with_tools),
        history,
        "\n".join(filter(None, sections)),
        turn.attachments,
        [text for message, text in evidence if message is None],
    )


def articles(batch: Batch, evidence: Evidence, contents: Contents) -> str:
    """A batch by article. It comes out the same on every turn, until an article changes."""
    earlier = {passage.article for passage in evidence.passages[: batch.first - 1]}
    so_far = set(evidence.passages[: batch.first - 1 + len(batch.passages)])
    lines = []
    grouped = itertools.groupby(enumerate(batch.passages, batch.first), lambda n: n[1].article)
    for rank, (article, own) in enumerate(grouped):
        whole = so_far.issuperset(contents[article])
        about = [f"team: {article.team}", *([f"updated {article.date}"] if article.date else [])]
        label = f"{article.title} ({', '.join(about)}, {'whole' if whole else 'in part'})"
        is_outlined = not whole and article not in earlier and rank < selection.LEADING_ARTICLES
        if is_outlined and (outline := selection.outline(contents[article])):
            label += f"\nSections: {outline}"
        lines.append(section("article", label))
        lines += [_passage(number, passage.headings, passage) for number, passage in own]
    return "\n".join(lines)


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
        peers="\n".join(map(_peer, peers)) or "None.",
        instructions=agent.config.instructions,
    )


def numbered(passages: Sequence[Passage]) -> list[str]:
    """Loose passages, each under its article's title."""
    return [_passage(n, (p.article.title, *p.headings), p) for n, p in enumerate(passages, 1)]


def _notes(turn: Turn, agent: Agent) -> dict[str, object]:
    """Notes are paid for on every call, so a specialist gets no peer's status or intent."""
    notes = turn.blackboard.seen_by(agent.id)
    if agent.id == ORCHESTRATOR:
        return notes
    own_intent = None if turn.history(agent) else f"{agent.id}.intent"
    bookkeeping = (".status", ".intent")
    return {k: v for k, v in notes.items() if k == own_intent or not k.endswith(bookkeeping)}


def _passage(number: int, headings: Sequence[str], passage: Passage) -> str:
    body = flagging.mark_passage(passage.text).text
    return section("passage", f"[{number}] {' > '.join(headings)}\n{body}")


def _peer(peer: Agent) -> str:
    return f"- {peer.id}: {peer.config.description}{_PRIVATE_PEER if peer.config.private else ''}"


def section(tag: str, body: str) -> str:
    """Text between tags that nothing in it can close or imitate."""
    return f"<{tag}>{_as_text(body)}</{tag}>" if body else ""


def _as_text(text: str) -> str:
    return _TAG.sub("&lt;", text)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
