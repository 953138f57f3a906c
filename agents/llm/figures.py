"""The phone numbers and sums of money in a text, and whether a reply's have a source."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

MOST_OPERANDS = 10  # of each kind, in one piece of working

_CURRENCIES = {
    "$": r"(?:US|CA|AU|NZ|[ACRS])?\$|USD|CAD|AUD|NZD|SGD|dollars?|bucks",
    "£": r"£|GBP|pounds?|quid",
    "€": r"€|EUR|euros?",
    "¥": r"[¥￥円元]|JPY|CNY|RMB|yen|yuan",
    "₹": r"₹|INR|Rs\.?|rupees?",
    "": r"[₩₽₺₪₦₱₫]|CHF|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|AED|zł|kr",
}
_CURRENCY = rf"(?<![a-z])(?:{'|'.join(_CURRENCIES.values())})(?![a-z])"
_DIGITS = r"\d{1,3}(?:[,.'’\u00a0\u202f ]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)?"
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_NUMBER = rf"(?<![\d.,])(?P<digits>{_DIGITS})(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
_AMOUNT = re.compile(
    rf"(?:(?P<before>{_CURRENCY})[ *_\u00a0]{{0,3}})?{_NUMBER}"
    rf"(?(before)|(?:[ \u00a0]?(?P<after>{_CURRENCY})(?! ?\d)|(?P<cents> ?(?:¢|cents?\b|p\b|pence))"
    r"|(?P<percent> ?(?:%|per ?cent)))?)",
    re.IGNORECASE,
)
_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {
    **{word: number for number, word in enumerate(_UNITS.split(), 1)},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
    **dict.fromkeys(("half", "twice", "double"), 2),  # as a factor or a divisor
}
_WORD = "|".join(_WORDS)
_SPELT_OUT = re.compile(
    rf"\b(?:{_WORD}|a hundred|a thousand)\b(?:[ -](?:hundred(?: and)?|thousand|{_WORD})\b)*",
    re.IGNORECASE,
)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_MEASURE = re.compile(
    rf"(?<![\d.,$£€])\d[\d.,]* (?!{_CURRENCY})(?:[a-z]{{2,}}[^\Wsiu]s|k[mg])\b"
)  # "120 miles"
_CELLS = re.compile(r"^\s*\|.*|^[^:\n]{1,60}: *[\d.,]+\W*$", re.MULTILINE)

_DIGIT_RUN = re.compile(r"(?<![\w./#=-])\+?\(?\d(?:[ ().\u00a0\u2010-\u2013-]{0,3}\d){6,}(?![\w/])")
_PHONE = re.compile(r"\+.*|\d{3}[-.]\d{4}|(?:\D*\d){9,15}")
_NO_PHONE = re.compile(
    r".*(?:\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.\d{4}).*"  # a date
    r"|\d{1,3}(?:\.\d{1,3}){2,}.*|\d+\.\d+|\d{1,3}(?: 000)+"  # a version, an address, a quantity
    r"|\d+0 ?[-\u2013] ?\d+00"  # a range
)


class Amount(NamedTuple):
    value: float
    currency: str | None  # None for a bare number, and empty for one that is not told apart
    written: str
    rounding: float  # half of its last place
    percent: bool = False

    def is_same_as(self, other: "Amount") -> bool:
        alike = not (self.currency and other.currency) or self.currency == other.currency
        return alike and math.isclose(self.value, other.value)


def unsourced_phones(reply: str, sources: Sequence[str]) -> list[str]:
    """A number may be written with other spacing, and with or without its country's code."""
    runs = (run for run in _DIGIT_RUN.findall(reply) if _PHONE.fullmatch(run))
    if not (phones := [run for run in runs if not _NO_PHONE.fullmatch(run)]):
        return []
    known = [re.sub(r"(?<=\d)[\s\\().\u2010-\u2013/-]{1,3}(?=\d)", "", text) for text in sources]
    return [phone for phone in phones if not any(n in t for n in _spellings(phone) for t in known)]


def unsourced_sums(reply: str, articles: Sequence[str], data: Sequence[str]) -> list[str]:
    """The sums that no source has and that the reply does not work out.

    In `data`, such as a tool's result, any number may be money. In `articles` only one that is
    written as money or stands in a table is, or every small sum would be found in some page.
    """
    paragraphs = [list(_amounts(text)) for text in re.split(r"\n\s*\n", _CODE.sub("", reply))]
    sums = [amount for amount in itertools.chain(*paragraphs) if amount.currency is not None]
    if not sums:
        return []
    cells = (cell for text in articles for cell in _CELLS.findall(text))
    known = [a for text in articles for a in _amounts(text) if a.currency is not None]
    known += [
        a for text in (*data, *cells) for a in _amounts(_MEASURE.sub("", text)) if not a.percent
    ]
    sound = [a for a in sums if not a.value or any(map(a.is_same_as, known))]
    for amounts in paragraphs * 2:  # twice, since a total may come before its working
        for amount in amounts:
            if amount in sums and amount not in sound and _is_worked_out(amount, sound, amounts):
                sound.append(amount)
    return [amount.written for amount in sums if amount not in sound]


def _spellings(phone: str) -> Iterator[str]:
    digits = re.sub(r"\D", "", phone.replace("(0)", ""))
    yield digits.lstrip("0")
    if phone.startswith(("+", "00", "1-", "1 ")):
        yield from (digits.lstrip("0")[code:] for code in (1, 2, 3) if len(digits) - code >= 8)


def _amounts(text: str) -> Iterator[Amount]:
    for found in _AMOUNT.finditer(_SPELT_OUT.sub(_in_digits, text.replace("\\", ""))):
        decimal = re.fullmatch(r"(0|.*?)[.,](\d{1,2}|\d{4,}|(?<=^0.)\d+)", found["digits"])
        whole, places = decimal.groups() if decimal else (found["digits"], "")
        scale = _SCALES.get((found["scale"] or "").lower(), 0.01 if found["cents"] else 1)
        value = float(f"{''.join(filter(str.isdecimal, whole))}.{places}") * scale
        currency = "" if found["cents"] else None
        if sign := found["before"] or found["after"]:
            currency = next(
                c for c, signs in _CURRENCIES.items() if re.fullmatch(f"(?i){signs}", sign)
            )
        yield Amount(
            value, currency, found[0], scale / 10 ** len(places) / 2, bool(found["percent"])
        )


def _in_digits(spelt: re.Match[str]) -> str:
    thousands = rest = 0
    for word in re.findall(r"[a-z]+", spelt[0].lower()):
        if word == "thousand":
            thousands, rest = (rest or 1) * 1000, 0
        else:
            rest = (rest or 1) * 100 if word == "hundred" else rest + _WORDS.get(word, 0)
    return str(thousands + rest)


def _is_worked_out(wanted: Amount, sound: Sequence[Amount], beside: Iterable[Amount]) -> bool:
    """Whether it comes from the reply's sound sums, and the numbers in its own paragraph."""
    sums = [amount.value for amount in sound[-MOST_OPERANDS:]]
    plain = [amount for amount in beside if amount.currency is None and amount.value]
    numbers = [a.value / 100 if a.percent else a.value for a in plain[:MOST_OPERANDS]]
    factors = [1, *numbers, *(1 / number for number in numbers)]
    terms = [(at, value * factor) for at, value in enumerate(sums) for factor in factors]
    results = itertools.chain(
        (term for _, term in terms),
        (value * a * b for value in sums for a, b in itertools.combinations(numbers, 2)),
        (value * (1 + sign * n) for value in sums for n in numbers if n < 1 for sign in (1, -1)),
        (
            abs(one + sign * other)
            for (at, one), (other_at, other) in itertools.combinations(terms, 2)
            if at != other_at
            for sign in (1, -1)
        ),
        (
            math.fsum(run)
            for n in range(3, len(sums) + 1)
            for run in itertools.combinations(sums, n)
        ),
    )
    return any(abs(result - wanted.value) <= wanted.rounding for result in results)
