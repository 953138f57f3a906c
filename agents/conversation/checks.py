"""What code checks in a model's proposal before anyone sees it."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from agents.conversation.consulting import Failure
from agents.llm import addresses, figures
from agents.session.signals import Proposal, Signal
from knowledge.articles import Passage

EMPTY = Failure("empty", "The reply is empty. Write one, or give a signal.")
CITATION = Failure(
    "citation", "You cited a passage that was not supplied. Cite only the numbered passages."
)
SUMMARY = Failure("summary", "DONE needs a summary.")
PEER = Failure("peer", "TOPIC_SHIFT needs `to`, naming one of your peers.")
REPEAT = Failure(
    "repeat", "The requester said that this did not work. Give a different step, or ESCALATE."
)


@dataclass(frozen=True, slots=True)
class Sources:
    """Everything that a reply's particulars may come from."""

    passages: Sequence[Passage]
    said: Sequence[str] = ()  # the conversation, the notes and the admin's instructions
    results: Sequence[str] = ()  # of tools
    tool_links: frozenset[str] = frozenset()  # those in the results that the model did not supply
    attachments: Sequence[str] = ()  # the names of files that only the model could read

    @property
    def articles(self) -> list[str]:
        return [
            "\n".join((p.article.url or "", p.article.title, *p.headings, "", p.text))
            for p in self.passages
        ]

    def addresses(self) -> set[str]:
        return addresses.supplied([*self.articles, *self.said]) | self.tool_links


def fault(proposal: Proposal, sources: Sources, tried: Iterable[str] = ()) -> Failure | None:
    """`tried` are the replies that the requester says did not work."""
    match proposal.signal:
        case Signal.TOPIC_SHIFT:
            return None if proposal.to else PEER
        case Signal.ESCALATE | Signal.FAILED | Signal.PLAN:
            return None  # a person is never kept waiting for the sake of a reply
        case Signal.DONE if not proposal.summary.strip():
            return SUMMARY
        case None if not proposal.reply.strip():
            return EMPTY
    if any(_alike(proposal.reply, earlier) for earlier in tried):
        return REPEAT
    return unsupported(proposal.reply, proposal.cited, sources)


def unsupported(text: str, cited: Sequence[int], sources: Sources) -> Failure | None:
    """A citation, an address, a phone number or a sum that the writer was not given."""
    if failure := misreferenced(text, cited, sources):
        return failure
    # Code cannot read an attachment, so a line that names one shows where its figure is from.
    lines = (line for line in text.split("\n") if not any(n in line for n in sources.attachments))
    text, data = "\n".join(lines), [*sources.said, *sources.results]
    hint = (
        " If it is from an attachment, name the file in that line." if sources.attachments else ""
    )
    if phones := figures.unsourced_phones(text, [*sources.articles, *data]):
        return Failure("phone", f"{_not_given(phones)} Copy numbers exactly or drop them.{hint}")
    if sums := figures.unsourced_sums(text, sources.articles, data):
        return Failure("sum", f"{_not_given(sums)} Show the working beside it, or drop it.{hint}")
    return None


def misreferenced(text: str, cited: Sequence[int], sources: Sources) -> Failure | None:
    """A citation, a link or an email address that the writer was not given."""
    if any(not 1 <= number <= len(sources.passages) for number in cited):
        return CITATION
    if unknown := addresses.unsourced(text, sources.addresses):
        return Failure("link", f"{_not_given(unknown)} Copy addresses exactly or drop them.")
    return None


def _not_given(particulars: Sequence[str]) -> str:
    return f"Nothing that you were given has: {'; '.join(p[:200] for p in particulars[:5])}."


def _alike(reply: str, earlier: str) -> bool:
    return difflib.SequenceMatcher(None, reply.split(), earlier.split()).ratio() > 0.85
