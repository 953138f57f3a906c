"""A quotation as Markdown: the best passage whole, and an excerpt of each of the next."""

import re
from typing import Any

from agents.session.turn import Quotation
from bot.views import sources
from knowledge.articles import Passage
from knowledge.search import excerpts


def text(quotation: Quotation) -> str:
    alone = sum(map(len, quotation.matches)) == 1
    parts = []
    for best, *others in quotation.matches:
        parts += [_heading(best.passage, alone=alone), best.passage.text]
        for other in others:
            excerpt = excerpts.shown(other.excerpt, other.passage.text)
            parts += [_heading(other.passage, alone=False), excerpt]
    return "\n\n".join(filter(None, parts))


def records(quotation: Quotation) -> list[dict[str, Any]]:
    return [
        sources.record(match.passage, excerpt=match is not found[0])
        for found in quotation.matches
        for match in found
    ]


def _heading(passage: Passage, *, alone: bool) -> str:
    """Among several, each says which article it is from."""
    names = passage.headings[-1:] if alone else (passage.article.title, *passage.headings[-1:])
    return "**{}**".format(re.sub(r"[\\*_`\[\]<]", r"\\\g<0>", ": ".join(names))) if names else ""
