"""PDFs as Markdown: headings by their size, paragraphs by their spacing, tables by their rules."""

import contextlib
import ctypes
import io
import itertools
import math
import re
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pdfplumber
import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from knowledge.formats.documents import Document, Unusable

MAX_PAGES = 2000
HEADING_SCALE = 1.15  # of the body's size
PARAGRAPH_GAP = 1.65  # between baselines, in sizes
TABLE_RULES = range(4, 2000)  # drawn shapes on a page; more is a picture

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_CONTENTS_ENTRY = re.compile(r"(\. ?){5}\d+$")


@dataclass(frozen=True, slots=True)
class _Line:
    text: str
    size: float  # 0 for a table
    x: float
    y: float  # upwards from the foot of the page


def read(data: bytes) -> list[Document]:
    with _PDFIUM, contextlib.closing(_open(data)) as pdf, pdfplumber.open(io.BytesIO(data)) as slow:
        if len(pdf) > MAX_PAGES:
            raise Unusable(f"it has more than {MAX_PAGES:,} pages: split it")
        pages = []
        for number, page in enumerate(pdf):
            lines = [*_lines(page.get_textpage())]
            # pdfplumber finds tables but is many times slower, so it sees only ruled pages.
            if lines and sum(1 for _ in page.get_objects([raw.FPDF_PAGEOBJ_PATH])) in TABLE_RULES:
                lines = _with_tables(lines, slow.pages[number])
            pages.append(lines)
            page.close()
    if 2 * sum(map(bool, pages)) < len(pages) or not any(pages):
        raise Unusable("it is a scan, or mostly pictures: run text recognition (OCR) on it")
    return [Document(_markdown(_without_margins(pages)), literal=True)]


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unusable("it is encrypted: save a copy with no password") from None
        raise


def _lines(text: pypdfium2.PdfTextPage) -> Iterator[_Line]:
    for line in re.finditer(r"\S[^\r\n]*", text.get_text_range()):
        index = raw.FPDFText_GetCharIndexFromTextIndex(text, line.start())
        index = min(max(index, 0), text.count_chars() - 1)
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(text, index, matrix)
        size = raw.FPDFText_GetFontSize(text, index) * math.hypot(matrix.c, matrix.d)
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        # PDFium marks a hyphen at a line's end as U+FFFE; Word's bullets are private characters.
        words = re.sub("^[\uf0a7\uf0b7•●▪◦] *", "- ", line[0].replace("\ufffe", "-").strip())
        yield _Line(words, round(size, 1) or 1, x.value, y.value)


def _with_tables(lines: list[_Line], page: pdfplumber.page.Page) -> list[_Line]:
    for table in page.find_tables():
        cells = [
            [" ".join((c or "").split()).replace("|", r"\|") for c in row]
            for row in table.extract()
        ]
        left, top, right, bottom = table.bbox
        inside = [
            line
            for line in lines
            if left - 1 <= line.x <= right and top <= page.height - line.y - 2 <= bottom
        ]
        if inside and len(cells) > 1 and len(cells[0]) > 1:
            rows = [cells[0], ["---"] * len(cells[0]), *cells[1:]]
            text = "\n".join(f"| {' | '.join(row)} |" for row in rows)
            lines[lines.index(inside[0])] = _Line(text, 0, left, inside[0].y)
            lines = [line for line in lines if line not in inside]
    page.close()
    return lines


def _without_margins(pages: list[list[_Line]]) -> list[_Line]:
    """Drop page numbers, and running headers and footers: the same words in the same place."""

    def shape(line: _Line) -> tuple[str, float, int]:
        return re.sub(r"\d+", "0", line.text), line.size, round(line.y)

    def edges(page: list[_Line]) -> set[_Line]:
        ordered = sorted(page, key=lambda line: line.y)
        return set(ordered[:2] + ordered[-2:])

    seen = Counter(s for page in pages for s in {shape(line) for line in edges(page)})
    kept = []
    for page in pages:
        running = {
            line
            for line in edges(page)
            if line.size and seen[shape(line)] > max(1, len(pages) // 2) and _in_margin(line, page)
        }
        kept += [x for x in page if x not in running and not _CONTENTS_ENTRY.search(x.text)]
    return kept


def _in_margin(line: _Line, page: list[_Line]) -> bool:
    """A margin's line stands apart, and is no larger than the page's text."""
    others = [other for other in page if abs(other.y - line.y) > 1]
    return bool(others) and (
        line.size <= max(other.size for other in others)
        and min(abs(other.y - line.y) for other in others) > PARAGRAPH_GAP * line.size
    )


def _markdown(lines: list[_Line]) -> str:
    weights: Counter[float] = Counter()
    for line in lines:
        weights[line.size] += len(line.text) if line.size else 0
    body = max(weights, key=weights.__getitem__, default=0)
    sizes = sorted((size for size in weights if size >= body * HEADING_SCALE), reverse=True)
    parts = []
    for above, line in itertools.pairwise([_Line("", 0, 0, 0), *lines]):
        alike = line.size == above.size or (above.text[:2] == "- " and line.size == body)
        follows = alike and 0 <= above.y - line.y < PARAGRAPH_GAP * line.size
        if line.size in sizes and len(line.text) < 120:
            level = min(sizes.index(line.size) + 1, 6)
            parts.append((" " if follows else f"\n\n{'#' * level} ") + line.text)
        elif follows and not re.match(r"(-|\d+[.)]) ", line.text):
            parts.append(f" {line.text}")
        else:
            parts.append(("\n" if follows else "\n\n") + re.sub("^#", r"\\#", line.text))
    return "".join(parts)
