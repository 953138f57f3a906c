"""Judging a thread from what Slack and the model saw of it, with no look at the desk's database.

Each message carries a tag, which the loopback model repeats in its answer.
"""

import collections
import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.sandbox import Message

TAG = re.compile(r"\bt(\d+)m\d+\b")
FAILURES = ("lost", "answered twice", "answered out of order", "answered after a claim")
IN_FLIGHT_SECONDS = 2


def tags(text: str) -> list[str]:
    return [found[0] for found in TAG.finditer(text)]


@dataclass
class Draft:
    """A request to the model, and when it was answered."""

    tags: list[str]
    asked: float
    answered: float = math.inf


@dataclass
class Thread:
    said: list[Message] = field(default_factory=list)
    posts: list[Message] = field(default_factory=list)  # the desk's, in order, deleted ones too
    for_staff: list[Message] = field(default_factory=list)  # its cards, and the posts under them
    drafts: list[Draft] = field(default_factory=list)
    claimed: float = math.inf  # when the desk acknowledged or announced a claim


def count(thread: Thread, freezes: Sequence[tuple[float, float]] = ()) -> collections.Counter[str]:
    replies = [post for post in thread.posts if post.username and not post.deleted]
    answers = _attribute(thread, replies)
    order = [tag for answered in answers for tag in answered]
    counts = collections.Counter(
        {
            "messages": len(thread.said),
            "answered twice": len(order) - len(set(order)) + answers.count([]),
            "duplicates deleted": sum(post.deleted for post in thread.posts + thread.for_staff),
            "answered without the model": sum(not tags(reply.shown) for reply in replies),
            "never acknowledged": sum(not message.acknowledged for message in thread.said),
            "in flight at a claim": 0,
            "claims": int(thread.claimed < math.inf),
        }
    )
    notices = [post for post in thread.posts + thread.for_staff if not post.username]
    marks = [post.metadata["event_payload"]["id"] for post in notices if not post.deleted]
    counts["notices posted twice"] = len(marks) - len(set(marks))
    by_tag = {tags(message.text)[0]: message for message in thread.said}
    for tag in by_tag.keys() - order:
        counts["left to staff" if _reached_staff(thread, by_tag[tag]) else "lost"] += 1
    for first, second in itertools.combinations((by_tag[tag] for tag in dict.fromkeys(order)), 2):
        if second.ts < first.ts:
            had_it = (second.acknowledged_at or math.inf) < float(first.ts)
            counts["answered out of order" if had_it else "pairs that Slack reordered"] += 1
    late = [(float(r.ts), a) for r, a in zip(replies, answers, strict=True)]
    late = [(posted, answered) for posted, answered in late if posted > thread.claimed]
    for number, (posted, answered) in enumerate(late):
        excused = number == 0 and _was_in_flight(thread, posted, answered, freezes)
        counts["in flight at a claim" if excused else "answered after a claim"] += 1
    return counts


def _attribute(thread: Thread, replies: Sequence[Message]) -> list[list[str]]:
    """The messages that each reply answers.

    A quotation has no tags. It stands for a request that the model failed: the longest one so far
    that holds the oldest unanswered message, and nothing that has an answer.
    """
    answers = [tags(reply.shown) for reply in replies]
    for reply, answered in zip(replies, answers, strict=True):
        if not answered:
            done, posted = set(itertools.chain(*answers)), float(reply.ts)
            failed = [d.tags for d in thread.drafts if d.asked < posted and done.isdisjoint(d.tags)]
            holding = [batch for batch in failed if failed[0][0] in batch]
            answered += max(holding, key=len, default=[])
    return answers


def _reached_staff(thread: Thread, message: Message) -> bool:
    """Staff have a card for the thread. Once they have claimed it, each message is passed on."""
    if float(message.ts) < thread.claimed:
        return bool(thread.for_staff)
    return any(tags(message.text)[0] in tags(post.shown) for post in thread.for_staff)


def _was_in_flight(
    thread: Thread, posted: float, answered: list[str], freezes: Sequence[tuple[float, float]]
) -> bool:
    """The answer was written before the claim, and landed just after it or as a freeze ended."""
    written = any(d.tags == answered and d.answered < thread.claimed for d in thread.drafts)
    moments = [thread.claimed, *(end for start, end in freezes if start < thread.claimed < end)]
    return written and any(0 <= posted - moment < IN_FLIGHT_SECONDS for moment in moments)
