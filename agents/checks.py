"""What code checks in a model's proposal before anyone sees it."""

import difflib
import html
import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum

from markdown_it import MarkdownIt

from agents.signals import Proposal, Signal
from knowledge.articles import Passage

_markdown = MarkdownIt("commonmark", {"html": False})
_ADDRESS = re.compile(r"(?:\b[a-z][a-z0-9+.-]{0,20}://|\bmailto:|\bwww\.)[^\s<>()\[\]`\"|]+", re.I)
# Chat clients also link a bare `host.example/path`, which can carry data out just as well.
_BARE_ADDRESS = re.compile(
    r"(?<![\w.@/-])(?:[a-z0-9-]+\.)+[a-z]{2,}[/?][^\s<>()\[\]`\"|*]*\w", re.I
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]+\w")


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


def links(markdown: str) -> set[str]:
    """Every address that a chat client might link, without its scheme."""
    found = [*_ADDRESS.findall(markdown), *_BARE_ADDRESS.findall(markdown)]
    if "]" in markdown or "<" in markdown:
        tokens = (child for block in _markdown.parse(markdown) for child in block.children or ())
        found += [str(t.attrs[key]) for t in tokens for key in ("href", "src") if key in t.attrs]
    return {_canonical(address) for address in found}


def _canonical(address: str) -> str:
    address = _markdown.normalizeLinkText(html.unescape(address)).rstrip(".,;:!?*_'/")
    return re.sub(r"^(https?://|mailto:)", "", address, flags=re.I)


def _cited_links(passages: Sequence[Passage]) -> set[str]:
    return supplied([f"{passage.article.url or ''}\n\n{passage.text}" for passage in passages])


def supplied(texts: Sequence[str]) -> set[str]:
    """The links and email addresses that a reply may copy from these texts."""
    addresses = {address for text in texts for address in _EMAIL.findall(text)}
    return addresses.union(*map(links, texts))


def _alike(reply: str, earlier: str) -> bool:
    return difflib.SequenceMatcher(None, reply.split(), earlier.split()).ratio() > 0.85
