"""Finding an admin's phrases in what people type, with no model."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator

import Stemmer

# Scripts written without spaces count each character as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|[\n。！？]")
_CLAUSE_END = re.compile(rf"{_SENTENCE_END.pattern}|[,，]|\bbut\b", re.I)
_ARTICLES = frozenset({"a", "an", "the"})
_stemmer = Stemmer.Stemmer("english")

NEAR = 3  # how many other words may stand among those of a phrase

Words = tuple[str, ...]


def _words(text: str, stem: bool) -> Words:
    folded = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    words = [word for word in _WORD.findall(folded) if word not in _ARTICLES]
    return tuple(_stemmer.stemWords(words) if stem else words)


@functools.lru_cache(maxsize=16)
def _split(text: str, at: re.Pattern[str], stem: bool) -> list[Words]:
    return [found for part in at.split(text) if (found := _words(part, stem))]


def _holds(words: Words, run: Words) -> bool:
    return any(words[start : start + len(run)] == run for start in range(len(words)))


class Phrases:
    """Phrases such as `talk|speak to a human`, where `|` gives alternatives for one word.

    Case, punctuation and English articles are ignored, and with `stem` English word endings too.
    """

    def __init__(self, phrases: Iterable[str], *, stem: bool = True) -> None:
        self._stem = stem
        self._spellings = {
            sum(runs, ()): runs
            for phrase in phrases
            for choices in itertools.product(*(slot.split("|") for slot in phrase.split()))
            if (runs := [run for choice in choices if (run := _words(choice, stem))])
        }
        self._lengths = sorted(set(map(len, self._spellings)))

    def occur_in(self, text: str, *, unless: "Phrases | None" = None) -> bool:
        """Whether a clause holds one of the phrases, and none of `unless`."""
        return any(map(self._in, self._parts(text, _CLAUSE_END, unless)))

    def scatter_in(self, text: str) -> bool:
        """Whether a sentence holds all the words of one phrase, in any order."""
        return any(any(self._among(part)) for part in self._parts(text, _SENTENCE_END))

    def gather_in(self, text: str, *, unless: "Phrases | None" = None) -> bool:
        """Whether those words also stand near each other. Hyphenated ones must be adjacent."""
        return any(
            all(
                _holds(part[start : start + len(words) + NEAR], run)
                for run in self._spellings[words]
            )
            for part in self._parts(text, _SENTENCE_END, unless)
            for words in self._among(part)
            for start, word in enumerate(part)
            if word in words
        )

    def open(self, text: str) -> bool:
        """Whether the text starts with one of the phrases."""
        return any(self._ends(sentence, 0) for sentence in self._parts(text, _SENTENCE_END)[:1])

    def make_up(self, text: str) -> bool:
        """Whether the text is nothing but these phrases."""
        said = tuple(itertools.chain.from_iterable(self._parts(text, _SENTENCE_END)))
        reached = {0}
        for start in range(len(said)):
            if start in reached:
                reached.update(self._ends(said, start))
        return len(said) in reached

    def _parts(
        self, text: str, at: re.Pattern[str], unless: "Phrases | None" = None
    ) -> list[Words]:
        return [part for part in _split(text, at, self._stem) if not (unless and unless._in(part))]

    def _among(self, part: Words) -> Iterator[Words]:
        return filter(frozenset(part).issuperset, self._spellings)

    def _ends(self, part: Words, start: int) -> list[int]:
        ends = (start + length for length in self._lengths if start + length <= len(part))
        return [end for end in ends if part[start:end] in self._spellings]

    def _in(self, part: Words) -> bool:
        return any(self._ends(part, start) for start in range(len(part)))


@functools.lru_cache(maxsize=256)
def compiled(phrases: tuple[str, ...], *, stem: bool = True) -> Phrases:
    return Phrases(phrases, stem=stem)
