"""What code checks in a model's proposal before anyone sees it."""

import difflib
from collections.abc import Callable, Iterable, Sequence
from enum import Enum

from agents.llm.addresses import links, supplied
from agents.session.signals import Proposal, Signal
from knowledge.articles import Passage


class Fault(Enum):
    """A failed check. The value is what the model is told when it tries again."""

    EMPTY = "The reply is empty. Write one, or give a signal."
    CITATION = "You cited a passage that was not supplied. Cite only the numbered passages."
    LINK = "The reply holds a link that is not in the passages. Copy links exactly or drop them."
    SUMMARY = "DONE needs a summary."
    PEER = "TOPIC_SHIFT needs `to`, naming one of your peers."
    REPEAT = "The requester said that this did not work. Give a different step, or ESCALATE."


def fault(
    proposal: Proposal,
    passages: Sequence[Passage],
    *,
    must_differ_from: Iterable[str] = (),
    other_links: Callable[[], set[str]] = set,
) -> Fault | None:
    match proposal.signal:
        case Signal.TOPIC_SHIFT:
            return None if proposal.to else Fault.PEER
        case Signal.ESCALATE | Signal.FAILED | Signal.PLAN:
            return None
        case Signal.DONE if not proposal.summary.strip():
            return Fault.SUMMARY
        case None if not proposal.reply.strip():
            return Fault.EMPTY
    if any(_alike(proposal.reply, earlier) for earlier in must_differ_from):
        return Fault.REPEAT
    return unsupported(proposal.reply, proposal.cited, passages, other_links)


def unsupported(
    text: str,
    cited: Sequence[int],
    passages: Sequence[Passage],
    other_links: Callable[[], set[str]],
) -> Fault | None:
    """A citation or a link that the writer was not given."""
    if any(not 1 <= number <= len(passages) for number in cited):
        return Fault.CITATION
    if (used := links(text)) and not used <= _cited_links(passages) | other_links():
        return Fault.LINK
    return None


def _cited_links(passages: Sequence[Passage]) -> set[str]:
    return supplied([f"{passage.article.url or ''}\n\n{passage.text}" for passage in passages])


def _alike(reply: str, earlier: str) -> bool:
    return difflib.SequenceMatcher(None, reply.split(), earlier.split()).ratio() > 0.85
