"""Whether two short texts, such as a request and an outage notice, are about the same thing."""

import math
from collections.abc import Sequence

from knowledge.search import keywords
from knowledge.search.embedding import Embedder

SAME_TOPIC = 0.45
MEANING_SHARE = 0.7

# "Email is down" and "the VPN is down" share half their words and none of their topic.
TROUBLE = frozenset(
    keywords.words(
        """
        able access back broke broken connect connection currently down error everybody everyone
        fail failure fix fixed go investigating issue keep load look morning now office outage
        people problem right seem slow stop team today trouble try unable unavailable up use work
        """
    )
)


def similarity(text: str, others: Sequence[str], embedder: Embedder | None) -> list[float]:
    return [_similarity(text, other, embedder) for other in others]


def _similarity(text: str, other: str, embedder: Embedder | None) -> float:
    wording = _shared_words(text, other)
    if not embedder or not (embedder.reads(text) and embedder.reads(other)):
        return wording
    meaning = float(embedder.closeness(embedder.query(text), embedder.query(other)))
    return min(MEANING_SHARE * meaning + (1 - MEANING_SHARE) * wording, 1)


def _shared_words(text: str, other: str) -> float:
    mine, theirs = (set(keywords.words(t.replace("-", ""))) - TROUBLE for t in (text, other))
    return len(mine & theirs) / (math.sqrt(len(mine) * len(theirs)) or 1)
