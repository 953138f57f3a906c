"""A close reading of the best passages: which stretch of each answers, and how surely.

Each word of the question is set against the word most like it in the stretch, as the embedding
model understands both in context. That is too slow for a whole desk, but ranks a few passages
better than one vector for each does.
"""

import math
from dataclasses import dataclass

import numpy as np

from knowledge.articles import Passage
from knowledge.search import excerpts, index, keywords
from knowledge.search.index import Found, Index

PASSAGES_READ, STRETCHES_READ = 8, 4  # the second is for each passage
# Log odds again: these weigh the search's score and the likeness of the words.
SEARCH, LIKENESS = 0.3, 26
# A match is strong when it leads the rest, reads like the question, and has the words that matter.
STRONG_SHARE, STRONG_LIKENESS, STRONG_COVERAGE = 0.8, 0.54, 2 / 3
OUT_OF_THE_RUNNING = 5  # this far behind the best, a passage would only be padding


@dataclass(frozen=True, slots=True)
class Match:
    passage: Passage
    excerpt: str  # the stretch of it that fits best
    strong: bool = False


def matches(desk: Index, found: Found) -> list[Match]:
    """Best first. Only the first can be strong. Blocks."""
    question = found.query.text
    rarities = {word: desk.keywords.rarity(word) for word in desk.keywords.words(question)}
    embedder = desk.embedder if desk.embedder and desk.embedder.reads(question) else None

    def coverage(text: str) -> float:
        held = rarities.keys() & keywords.words(text)
        return math.fsum(rarities[word] for word in held) / (math.fsum(rarities.values()) or 1)

    def likeness(passage: Passage, stretch: str) -> float:
        text = " ".join(keywords.prose(f"{index.heading(passage)}. {stretch}").split())
        if embedder is None:
            return coverage(text)
        pairs = embedder.closeness(embedder.tokens(question), embedder.tokens(text))
        return float(pairs.max(axis=1).mean())

    read = []
    for passage, score in zip(found.passages[:PASSAGES_READ], found.scores, strict=False):
        stretches = sorted(excerpts.cut(passage.text), key=coverage, reverse=True)
        alike = {stretch: likeness(passage, stretch) for stretch in stretches[:STRETCHES_READ]}
        stretch = max(alike, key=alike.__getitem__)
        odds = SEARCH * score + LIKENESS * alike[stretch] if embedder else score + alike[stretch]
        read.append((odds, alike[stretch], passage, stretch))
    if not read:
        return []
    (lead, alikeness, best, stretch), *rest = sorted(read, key=lambda entry: -entry[0])
    whole = f"{index.heading(best)} {best.text}"
    strong = (
        1 / np.exp([odds - lead for odds, *_ in read]).sum() >= STRONG_SHARE
        and alikeness >= STRONG_LIKENESS
        and coverage(whole) >= STRONG_COVERAGE
        # The rarest word is often the point: the "Linux" of "set up the VPN on Linux".
        and max(rarities, key=rarities.__getitem__) in keywords.words(whole)
    )
    rest = [entry for entry in rest if entry[0] > lead - OUT_OF_THE_RUNNING]
    return [Match(best, stretch, bool(strong)), *(Match(*entry[2:]) for entry in rest)]
