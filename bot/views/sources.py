"""The passages behind a reply: what is recorded of them, and how they are named."""

from collections.abc import Iterable, Mapping
from typing import Any

from bot.views.content import Link, Span, Text, joined
from bot.views.wording import Words
from knowledge.articles import Passage


def record(passage: Passage, *, excerpt: bool = False) -> dict[str, Any]:
    article = passage.article
    return {
        "path": article.path,
        "version": article.version,
        "passage": passage.key,
        "excerpt": excerpt,
        "team": article.team,
        "title": article.title,
        "url": article.url,
        "date": article.date and article.date.isoformat(),
    }


def named(words: Words, records: Iterable[Mapping[str, Any]]) -> Text:
    """Each article once: a link where it has an address, with its date where that is known."""
    names: list[Span | Text] = []
    for source in {source["version"]: source for source in records}.values():
        name = Link(source["url"], source["title"]) if source["url"] else source["title"]
        date = source["date"]
        names.append(words("source_dated", source=name, date=date) if date else name)
    return joined(" · ", names)
