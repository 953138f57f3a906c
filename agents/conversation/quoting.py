"""Quote mode: with no model, an agent quotes what fits best, and says when it is not sure."""

import re
from collections.abc import Sequence

from agents.config.registry import ORCHESTRATOR, Agent
from agents.routing import guessing, retrieval
from agents.routing.expertise import Expertise
from agents.session.turn import (
    Choice,
    Escalate,
    NoAnswer,
    Outcome,
    Quotation,
    Reason,
    Shift,
    Trail,
    Turn,
)
from knowledge.articles import Passage, Scope
from knowledge.search import followups, index, keywords, questions
from knowledge.search.matching import Match

MOST_SHOWN = 3  # for one question: the best passage, and excerpts of the next
LONG_PASSAGE = 2_000  # characters. After one, a single excerpt is enough to read.
NEXT_STEPS_TRIED = 6

_TROUBLE = re.compile(
    r"troubleshoot|\b(?:problems?|issues?|errors?|fail\w*|still|stuck|wrong|keeps|unable|cannot"
    r"|not (?:work|connect|load)\w*|(?:ca|wo|does|is|did)n['’]t)\b",
    re.IGNORECASE,
)
_PLATFORMS = {
    "windows": "windows pc",
    "mac": "mac macs macos macbook osx",
    "linux": "linux ubuntu debian fedora",
    "ios": "ios iphone ipad",
    "android": "android",
    "chromeos": "chromeos chromebook",
}


async def quote(
    expertise: Expertise, peers: Sequence[Agent], turn: Turn, trail: Trail
) -> Outcome | Shift:
    agent, registry = trail.agent, expertise.registry
    may_move = not (trail.handoffs or turn.chosen or turn.private_to)
    if may_move and (move := await _move(expertise, peers, turn, agent)):
        return move
    scope = registry.scope(agent, turn.readers_of(agent))
    outcome: Outcome
    if turn.did_not_work and turn.quoted and turn.history(agent):
        outcome = await _next_step(expertise, scope, turn, agent)
    else:
        outcome = await _quotation(expertise, scope, turn, agent)
    if isinstance(outcome, Quotation):
        shown = (match.passage.article for found in outcome.matches for match in found)
        trail.restricted |= any(map(registry.is_restricted, shown))
    return outcome


async def _move(
    expertise: Expertise, peers: Sequence[Agent], turn: Turn, agent: Agent
) -> Shift | Choice | None:
    """With no model to signal a shift, the classifier and the search do."""
    by_id = {peer.id: peer for peer in peers}
    if agent.id == ORCHESTRATOR:
        # It has what the router would not send on a guess, and cannot read those agents' articles.
        for part in questions.split(turn.text):
            guess = await guessing.guess(expertise, part, peers, turn.requester)
            if not (guess.sure or guess.covered) or not (owner := by_id.get(guess.agent)):
                continue
            if owner.config.remote:
                return Choice([owner.id])
            if owner.id not in expertise.registry.scope(agent, turn.readers).teams:
                return Shift(owner.id)
        return None
    route = await expertise.route(turn.text, current=agent.id, history=turn.history(agent))
    if route.agent in by_id:
        return Shift(route.agent)
    if followups.leans_back(turn.text) or turn.did_not_work:
        return None
    guess = await guessing.guess(expertise, turn.text, [agent, *peers], turn.requester)
    return Shift(guess.agent) if guess.sure and guess.agent in by_id else None


async def _quotation(
    expertise: Expertise, scope: Scope, turn: Turn, agent: Agent
) -> Quotation | NoAnswer:
    parts = questions.split(turn.text)
    quoted: list[list[Match]] = []
    unanswered = []
    for part in parts:
        found = await retrieval.search(expertise, scope, part, turn.history(agent))
        if not found.relevant:
            unanswered.append(part)
            continue
        best, *rest = await expertise.matches(found)
        if best.strong and _is_for_another_platform(best.passage, _platforms(part)):
            best = Match(best.passage, best.excerpt)
        shown = {match.passage for earlier in quoted for match in earlier}
        others = [match for match in rest if match.passage not in shown and not best.strong]
        if not any(earlier[0].passage == best.passage for earlier in quoted):
            is_short = len(parts) == 1 and len(best.passage.text) < LONG_PASSAGE
            quoted.append([best, *others][: MOST_SHOWN if is_short else 2])
    return Quotation(quoted, unanswered) if quoted else NoAnswer()


async def _next_step(
    expertise: Expertise, scope: Scope, turn: Turn, agent: Agent
) -> Quotation | Escalate:
    """Troubleshooting for what was quoted, if the articles have some more; else a person."""
    said = [said.text for said in turn.history(agent) if said.role == "user"]
    asked = " ".join([*said[-3:], turn.text])
    found = await retrieval.search(expertise, scope, asked, limit=NEXT_STEPS_TRIED)
    tried = [passage for passage in found.passages if passage.key in turn.quoted]
    if not tried:
        return Escalate(Reason.DID_NOT_WORK)
    subject = set(keywords.words(tried[0].article.title))
    platforms = _platforms(asked) or _platforms(index.heading(tried[0]))
    steps = [
        passage
        for passage in found.passages
        if passage.key not in turn.quoted
        and _TROUBLE.search(index.heading(passage))
        and (
            passage.article == tried[0].article
            or subject <= set(keywords.words(index.heading(passage)))
        )
        and not _is_for_another_platform(passage, platforms)
    ]
    if not steps:
        return Escalate(Reason.DID_NOT_WORK)
    # An article's own order says what to try first.
    step = next(p for p in expertise.index.contents[steps[0].article] if p in steps)
    return Quotation([[Match(step, step.text)]])


def _platforms(text: str) -> set[str]:
    words = set(keywords.tokens(text))
    return {name for name, spellings in _PLATFORMS.items() if words.intersection(spellings.split())}


def _is_for_another_platform(passage: Passage, platforms: set[str]) -> bool:
    own = _platforms(index.heading(passage))
    return bool(own and platforms and own.isdisjoint(platforms))
