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

from knowledge.search.embedding import Floats

# Chinese, Japanese, Korean, Thai, Lao, Burmese and Khmer put no spaces between words or endings.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af"
INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not letters to `\w`
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
WORD = re.compile(rf"[\w{UNSPACED}{INDIC}]+")
ACCENT = re.compile("[\u0300-\u036f]")
LINK_TARGET = re.compile(r"\]\([^()\s]*\)")
UNSEEN_TEXTS = 20  # a word in all of three passages is not yet known to be common

STOP_WORDS = frozenset(
    """
    a about after again all already also although always am an and another any anybody anyone
    anything anyway are aren around as at be because been before being both but by can cannot cant
    could couldn d did didn do does doesn doing don dont each else even ever every few for from get
    gets getting got had has hasn have haven having he hello help her here hers hey hi him his how
    however i if im in into is isn it its just know let ll lot m many may maybe me might more much
    must my myself need no nor not of often ok okay on once only or other our ours own please
    question re really s same shall she should since so some somebody someone something sorry still
    such t tell than thank thanks that the their them then there these they this those though
    through to too until upon us ve very via want was wasn we were what whats when where whether
    which while who whom whose why will with within won would wouldn yes yet you your yours
    """.split()  # noqa: SIM905
)


def tokens(text: str) -> list[str]:
    """Every word in lower case without accents; unspaced scripts give overlapping pairs."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFKD", text)))
        text = UNSPACED_RUN.sub(_split, text)
    return WORD.findall(text.casefold().replace("_", " "))


def words(text: str) -> list[str]:
    """The stems of the words that carry a topic."""
    return [stem(token) for token in tokens(prose(text)) if token not in STOP_WORDS]


def pairs(terms: Iterable[str]) -> list[str]:
    """Neighbours joined with no space, so that "Wi-Fi" and "time sheet" match as one word too."""
    return list(map("".join, itertools.pairwise(terms)))


def prose(markdown: str) -> str:
    return LINK_TARGET.sub("]", markdown).replace("\\", "")


@functools.lru_cache(maxsize=100_000)
def stem(token: str) -> str:
    # A stemmer may not be shared between threads, and a new one costs a microsecond.
    return str(Stemmer.Stemmer("english", 0).stemWord(token))


def _split(run: re.Match[str]) -> str:
    return f" {' '.join(pairs(run[0])) or run[0]} "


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
    """Each term's inverse document frequency, as a share of that of a term never seen."""
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    texts = counts.shape[0] + UNSEEN_TEXTS
    return np.asarray(np.log(texts / (holders + 0.5)) / np.log(texts / 0.5), np.float32)
