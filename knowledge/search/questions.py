"""Finding the separate questions in one message."""

import re

from knowledge.search import followups, keywords

MOST_QUESTIONS = 3

_ASIDE = r"(?:also|plus|btw|separately|unrelated|oh,? and)\b"
_LEAD_IN = rf"(?:(?:{_ASIDE}|hi|hey|hello|all|folks|team|so|ok|and|but)\W+)*"
_INTERROGATIVE = r"(?:how|whats?|when|where|which|whos?|why|whether)\b"
_AUXILIARY = r"(?:can|could|do|does|did|is|are|am|will|would|should|may|has|have)\b"
# An auxiliary also opens "will do", "do not reply" and "have a good weekend".
_INVERSION = rf"(?:is|are|does|{_AUXILIARY} (?:i|we|you|it|there|my|our|they|\w+(?:one|body)))\b"
_QUESTION = re.compile(
    rf"(?:^|[:,])\W*{_LEAD_IN}(?:{_INTERROGATIVE}|{_INVERSION})|[?？؟](?![\w=&])", re.IGNORECASE
)
_NEW_MATTER = re.compile(rf"\W*(?:and\W+)?{_ASIDE}", re.IGNORECASE)
_JOINT = re.compile(rf"^(?:\W*(?:{_ASIDE}|and\b|but\b)|[+&])+", re.IGNORECASE)
_BOUNDARY = re.compile(
    r"(?<=[.?!])\s|(?<=[？。])|\n|(?:^|\s)\d\)\s"
    rf"|[,;]\s(?={_ASIDE})"
    rf"|(?<!\boh)[,;]?\s(?=(?:and|also|plus|[+&]),?\s{_LEAD_IN}(?:{_INTERROGATIVE}|{_AUXILIARY}))",
    re.IGNORECASE,
)


def asks(text: str) -> bool:
    """Whether any sentence has the form of a question, with a question mark or without."""
    return any(map(_QUESTION.search, _BOUNDARY.split(text)))


def split(text: str) -> list[str]:
    """Each question that stands alone, with what leads up to it. Most messages are one."""
    runs: list[list[str]] = [[]]
    for clause in filter(None, map(str.strip, _BOUNDARY.split(text))):
        if runs[-1] and (_QUESTION.search(runs[-1][-1]) or _NEW_MATTER.match(clause)):
            runs.append([])
        runs[-1].append(clause)
    parts = [" ".join(runs[0])]
    for part in map(" ".join, runs[1:]):
        bare = _JOINT.sub("", part)
        if not followups.leans_back(bare) and (bare != part or asks(part)) and _stands(parts[-1]):
            parts.append(part)
        else:
            parts[-1] += f" {part}"
    return parts if 1 < len(parts) <= MOST_QUESTIONS else [text]


def _stands(part: str) -> bool:
    """False for the "Great, thanks." before a question."""
    return len(keywords.words(part)) > (0 if asks(part) else 2)
