"""Sheets of questions and answers, or of any records. Each row is a document."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from knowledge.formats import frontmatter, typed
from knowledge.formats.documents import Document, Unusable

MAX_ROWS = 50_000
HEADER_WITHIN = 20  # filled rows

_QUESTION = re.compile(r"q|(faq_)?questions?|faq|frage|pregunta|pergunta|domanda|vraag")
_ANSWER = re.compile(r"a|answers?|response|antwort|réponse|respuesta|resposta|risposta|antwoord")
_FACTS = ("url", "audience", *frontmatter.DATE_KEYS[:-1])  # a plain "Date" column is content


def read_csv(data: bytes) -> list[Document]:
    text = typed.decode(data)
    if hint := re.match(r"sep=(.)\n", text):  # Excel's
        text, delimiter = text[hint.end() :], hint[1]
    else:
        delimiter = max("\t;,|", key=lambda mark: _regularity(text[:50_000], mark))
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return documents(rows)
    except csv.Error as error:
        raise Unusable(
            f"line {rows.line_num} is not valid CSV ({error}): check its quotes"
        ) from None


def documents(rows: Iterable[list[str]], headings: tuple[str, ...] = ()) -> list[Document]:
    table = [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]
    if len(table) > MAX_ROWS:
        raise Unusable(f"it has more than {MAX_ROWS:,} rows: split it")
    if not table:
        return []
    start = _header_row(table[:HEADER_WITHIN])
    header = table[start]
    if any(cell.endswith("?") for cell in header[:1]) and not _names_a_question(header):
        header, start = ["Question", "Answer"], start - 1
    elif sum(map(bool, header)) == 1:
        header, start = [], -1  # notes down one column
    _check_audience(header, table[start + 1 :])
    return [d for row in table[start + 1 :] if row != header for d in _row(header, row, headings)]


def _check_audience(header: list[str], rows: list[list[str]]) -> None:
    if [*map(_key, header)].count("audience") > 1:
        raise Unusable("it has two `audience` columns")
    for row in rows:
        if row != header and "audience" in map(_key, row) and _names_a_question(row):
            raise Unusable("its `audience` column is not in its header: keep one table a sheet")


def _regularity(sample: str, delimiter: str) -> int:
    """How many rows split as the widest of the first does. `csv.Sniffer` fails on prose."""
    rows = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    widths = [len(row) for row in rows if len(row) > 1]
    rows = csv.reader(io.StringIO(sample[:2000]), delimiter=delimiter, skipinitialspace=True)
    is_header = any(len(row) > 1 and _names_a_question(row) for row in rows)
    return max(map(widths.count, set(widths)), default=0) + is_header * len(sample)


def _key(name: str) -> str:
    return frontmatter.key_of(name.strip(" :?*#"))


def _names_a_question(row: list[str]) -> bool:
    return any(_QUESTION.fullmatch(_key(cell)) for cell in row)


def _header_row(rows: list[list[str]]) -> int:
    """Titles and notes above the header fill fewer cells than it does."""
    filled = [sum(map(bool, row)) for row in rows]
    named = (
        n
        for n, row in enumerate(rows)
        if filled[n] > 1 and (_names_a_question(row) or "audience" in map(_key, row))
    )
    return next(named, next(n for n, count in enumerate(filled) if 2 * count > max(filled)))


def _row(header: list[str], row: list[str], headings: tuple[str, ...]) -> Iterator[Document]:
    is_restricted = "audience" in map(_key, header)
    if is_restricted and any(row[len(header) :]):
        raise Unusable("a row has more cells than the header, so its audience cannot be read")
    names = header + [""] * (len(row) - len(header))
    cells = [(name, cell) for name, cell in zip(names, row, strict=False) if cell]
    facts = {_key(name): cell for name, cell in cells if _is_fact(name)}
    cells = [(name, cell) for name, cell in cells if not _is_fact(name)]
    question = next((cell for name, cell in cells if _QUESTION.fullmatch(_key(name))), None)
    answers = [cell for name, cell in cells if _ANSWER.fullmatch(_key(name))]
    if question and any(_ANSWER.fullmatch(_key(name)) for name in header) and not answers:
        return  # not answered yet
    others = [
        f"{name.rstrip(':')}: {cell}" if name else cell
        for name, cell in cells
        if cell != question and cell not in answers
    ]
    text = "\n\n".join([*answers, "\n".join(others)])
    if question:
        headings = (*headings, " ".join(question.split()))
    yield Document(text, facts, headings, is_row=True, literal=True)


def _is_fact(name: str) -> bool:
    key = _key(name)
    return key in _FACTS or frontmatter.is_near_audience(key)
