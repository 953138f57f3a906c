"""Finding an admin's phrases in what people type, with no model."""

import functools
import re
import unicodedata
from collections.abc import Iterable

import Stemmer

# Scripts written without spaces count each character as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|[\n。！？]")
_ARTICLES = frozenset({"a", "an", "the"})
_stemmer = Stemmer.Stemmer("english")

Words = tuple[str, ...]


def words(text: str) -> Words:
    folded = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    return tuple(_stemmer.stemWords([w for w in _WORD.findall(folded) if w not in _ARTICLES]))


@functools.lru_cache(maxsize=8)
def _sentences(text: str) -> list[Words]:
    return [found for part in _SENTENCE_END.split(text) if (found := words(part))]


def _spellings(phrase: str) -> list[Words]:
    spellings: list[Words] = [()]
    for slot in phrase.split():
        spellings = [start + words(choice) for start in spellings for choice in slot.split("|")]
    return [spelling for spelling in spellings if spelling]


class Phrases:
    """Phrases such as `talk|speak to a human`, where `|` gives alternatives for one word.

    Case, punctuation, English articles and English word endings are ignored.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = {spelling for phrase in phrases for spelling in _spellings(phrase)}
        self._lengths = sorted({len(phrase) for phrase in self._phrases})

    def _ends(self, sentence: Words, start: int) -> list[int]:
        ends = (start + length for length in self._lengths if start + length <= len(sentence))
        return [end for end in ends if sentence[start:end] in self._phrases]

    def _in(self, sentence: Words) -> bool:
        return any(self._ends(sentence, start) for start in range(len(sentence)))

    def occur_in(self, text: str, *, unless: "Phrases | None" = None) -> bool:
        """Whether a sentence holds one of the phrases, and none of `unless`."""
        return any(self._in(s) and not (unless and unless._in(s)) for s in _sentences(text))

    def scatter_in(self, text: str, *, unless: "Phrases | None" = None) -> bool:
        """Whether a sentence holds all the words of one phrase, in any order."""
        sentences = (frozenset(s) for s in _sentences(text) if not (unless and unless._in(s)))
        return any(s.issuperset(phrase) for s in sentences for phrase in self._phrases)

    def open(self, text: str) -> bool:
        """Whether the text starts with one of the phrases."""
        return any(self._ends(sentence, 0) for sentence in _sentences(text)[:1])

    def make_up(self, text: str) -> bool:
        """Whether the text is nothing but these phrases."""
        said = tuple(word for sentence in _sentences(text) for word in sentence)
        reached = {0}
        for start in range(len(said)):
            if start in reached:
                reached.update(self._ends(said, start))
        return len(said) in reached


@functools.lru_cache(maxsize=256)
def compiled(phrases: tuple[str, ...]) -> Phrases:
    return Phrases(phrases)
