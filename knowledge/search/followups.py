"""Telling a message that leans on the conversation from one that stands alone."""

import re

from knowledge.search import keywords

OPENING = re.compile(r"((ok|okay|thanks|great) )*(and|but|or|(what|how) about|what if|same)\b")
POINTERS = frozenset({"it", "its", "that", "those", "these", "them", "they", "there", "one"})
MOST_WORDS = 4


def leans_back(text: str) -> bool:
    """True of "and on a Mac?", "how long does that take?" and, in any language, a single word."""
    tokens, words = keywords.tokens(text), len(keywords.words(text))
    hinted = bool(OPENING.match(" ".join(tokens))) or not POINTERS.isdisjoint(tokens)
    return words <= (MOST_WORDS if hinted else 1)
