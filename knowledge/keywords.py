"""Text as countable words."""

import collections
import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import Stemmer
from scipy import sparse

from knowledge.embedding import Floats

# Chinese, Japanese, Korean, Thai, Lao, Burmese and Khmer put no spaces between words or endings.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af"
INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not letters to `\w`
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
WORD = re.compile(rf"[\w{UNSPACED}{INDIC}]+")
ACCENT = re.compile("[\u0300-\u036f]")
LINK_TARGET = re.compile(r"\]\([^()\s]*\)")

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any anyone are aren as at be because been before being
    both but by can cannot could couldn d did didn do does doesn doing don each else for from had
    has hasn have haven having he hello her here hers hey hi him his how i if in into is isn it its
    just ll m many may me might more much must my myself no nor not of ok okay on or other our ours
    please re s shall she should so some such t than thank thanks that the their them then there
    these they this those to too us ve very was wasn we were what when where whether which while
    who whom whose why will with won would wouldn yes you your yours
    """.split()  # noqa: SIM905
)


def tokens(text: str) -> list[str]:
    """Every word in lower case without accents; unspaced scripts give overlapping pairs."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFKD", text)))
        text = UNSPACED_RUN.sub(_pairs, text)
    return WORD.findall(text.casefold().replace("_", " "))


def words(text: str) -> list[str]:
    """The stems of the words that carry a topic."""
    return [stem(token) for token in tokens(prose(text)) if token not in STOP_WORDS]


def prose(markdown: str) -> str:
    return LINK_TARGET.sub("]", markdown).replace("\\", "")


@functools.lru_cache(maxsize=100_000)
def stem(token: str) -> str:
    # A stemmer may not be shared between threads, and a new one costs a microsecond.
    return str(Stemmer.Stemmer("english", 0).stemWord(token))


def _pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(''.join, itertools.pairwise(run[0]))) or run[0]} "


def count(texts: Iterable[Iterable[str]]) -> tuple[dict[str, int], sparse.csr_array]:
    """A column number for each term, and a row of counts for each text."""
    columns: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    rows = [np.fromiter(map(columns.__getitem__, terms), np.int32) for terms in texts]
    terms = np.concatenate([np.empty(0, np.int32), *rows])
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    counts = sparse.csr_array(
        (np.ones(len(terms), np.float32), terms, starts), shape=(len(rows), len(columns))
    )
    counts.sum_duplicates()
    return dict(columns), counts


def rarity(counts: sparse.csr_array) -> Floats:
    """Each term's inverse document frequency."""
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.asarray(np.log((counts.shape[0] + 1) / (holders + 0.5)), np.float32)


def bm25(counts: sparse.csr_array, k1: float = 1.2, b: float = 0.75) -> sparse.csc_array:
    """How much each row is about each term, from 0 to 1, before the term's rarity."""
    lengths = counts.sum(axis=1)
    damping = k1 * (1 - b + b * lengths * len(lengths) / max(lengths.sum(), 1))
    weights = counts.copy()
    weights.data /= weights.data + np.repeat(damping, np.diff(weights.indptr))
    return weights.tocsc()
