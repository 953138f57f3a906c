"""Choosing what a model gets to read: the best passages that fit, in their articles' order."""

import itertools
from collections.abc import Container, Iterable, Mapping, Sequence

from knowledge.articles import Article, Passage
from knowledge.search.index import Found

LEADING_ARTICLES = 3  # each is given whole if it is short, and otherwise with its outline
SHORT_ARTICLE = 4_500  # characters
MARGIN = 10  # in log odds. A passage this far behind the best is not worth reading.
FRAME = 30  # characters that mark off one passage or article

Contents = Mapping[Article, Sequence[Passage]]


def size(passages: Iterable[Passage]) -> int:
    """In characters, as the model is given them."""
    return sum(len(p.text) + len(" > ".join(p.headings)) + FRAME for p in passages)


def merged(searches: Sequence[Found]) -> list[Passage]:
    """The best of each search, then the second best of each, and so on."""
    rankings = [
        [p for p, score in zip(f.passages, f.scores, strict=True) if score > f.scores[0] - MARGIN]
        for f in searches
    ]
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*rankings))
    return list({passage.key: passage for passage in in_turn if passage}.values())


def choose(
    ranking: Sequence[Passage], contents: Contents, room: int, given: Container[str] = ()
) -> list[Passage]:
    """What to add, by article and in page order. Those `given` take room but are left out."""
    articles = list(dict.fromkeys(passage.article for passage in ranking))
    chosen: dict[Article, set[Passage]] = {}
    for passage in ranking:
        article, wanted = passage.article, [passage]
        taken = chosen.get(article, set())
        if passage in taken:
            continue
        extra = 0 if taken else len(article.title) + 2 * FRAME
        if not taken and article in articles[:LEADING_ARTICLES]:
            if size(contents[article]) <= min(SHORT_ARTICLE, room // 2):
                wanted = list(contents[article])
            else:
                extra += len(outline(contents[article]))
        if (needed := size(wanted) + extra) <= room:
            room -= needed
            chosen[article] = taken.union(wanted)
    in_order = (p for article, taken in chosen.items() for p in contents[article] if p in taken)
    return list({p.key: p for p in in_order if p.key not in given}.values())


def outline(passages: Sequence[Passage], room: int = 500) -> str:
    """An article's headings, to the greatest depth that fits."""
    for depth in range(max(len(passage.headings) for passage in passages), 0, -1):
        above = (heading for passage in passages for heading in passage.headings[:depth])
        listed = "; ".join(dict.fromkeys(above))
        if len(listed) <= room:
            return listed
        if depth == 1:
            return f"{listed[:room].rpartition('; ')[0]}; …"
    return ""
