"""Word documents and Excel workbooks."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import mammoth  # type: ignore[import-untyped]
import openpyxl
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.worksheet.worksheet import Worksheet

from knowledge.formats import markup, sheets, webpages
from knowledge.formats.documents import Document, Unusable

MAX_UNPACKED_BYTES = 200_000_000
MAX_XML_BYTES = 30_000_000
MAX_CELLS = 1_000_000

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # what Office wraps an encrypted file in, and its old formats
_STYLES = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        *(f"p[style-name='Heading {n}'] => h{n + 1}:fresh" for n in range(1, 6)),
        *(f"p[style-name='toc {n}'] => !" for n in (1, 2, 3, 4, "heading")),
        "p[style-name='List Number'] => ol > li:fresh",
        "p[style-name='List Bullet'] => ul > li:fresh",
    ]
)
_RANGE = re.compile(rb'<(?:\w+:)?(?:mergeCell|hyperlink) [^<>]*?ref="([A-Z]+\d+:[A-Z]+\d+)"')
_MEDIA = re.compile(r".*\.(png|jpe?g|gif|bmp|tiff?|emf|wmf|mp4|o[dt]ttf|bin)", re.IGNORECASE)

# It warns of every feature that it would lose on saving, and nothing is saved.
warnings.filterwarnings("ignore", module="openpyxl")


def read_docx(data: bytes) -> list[Document]:
    _open(data)
    html = mammoth.convert_to_html(
        io.BytesIO(data),
        style_map=_STYLES,
        convert_image=lambda image: [],
        include_embedded_style_map=False,
        external_file_access=False,
    ).value
    return [Document(webpages.to_markdown(html))]


def read_xlsx(data: bytes) -> list[Document]:
    _check_ranges(_open(data))
    book = openpyxl.load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    tables = {sheet.title: rows for sheet in visible if (rows := [*_rows(sheet)])}
    return [
        document
        for title, rows in tables.items()
        for document in sheets.documents(rows, (title,) if len(tables) > 1 else ())
    ]


def _open(data: bytes) -> zipfile.ZipFile:
    if data.startswith(_COMPOUND_FILE):
        raise Unusable("it is encrypted, or in an old Office format: save a copy with no password")
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = archive.infolist()  # zipfile never unpacks more than a part's stated size
    xml = sum(part.file_size for part in parts if not _MEDIA.fullmatch(part.filename))
    if xml > MAX_XML_BYTES or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise Unusable(
            f"it unpacks to more than {MAX_XML_BYTES // 10**6} MB of text "
            f"or {MAX_UNPACKED_BYTES // 10**6} MB in all: split it"
        )
    return archive


def _check_ranges(archive: zipfile.ZipFile) -> None:
    """openpyxl makes an object for every cell of a merged or linked range as it loads."""
    cells = 0
    for name in archive.namelist():
        for found in _RANGE.findall(archive.read(name)) if name.endswith(".xml") else []:
            left, top, right, bottom = (n or 0 for n in range_boundaries(found.decode()))
            cells += abs(right - left + 1) * abs(bottom - top + 1)
    _check_cells(cells)


def _check_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise Unusable(f"it spans more than {MAX_CELLS:,} cells: delete unused rows and columns")


def _rows(sheet: Worksheet) -> Iterator[list[str]]:
    _check_cells(sheet.max_row * sheet.max_column)
    grid = [[_text(cell) for cell in row] for row in sheet.iter_rows()]
    for merged in sheet.merged_cells.ranges:  # a cell merged downwards belongs to each of its rows
        for row in grid[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
    for column in _hidden_columns(sheet):
        if not any(row[column].strip().lower() == "audience" for row in grid[:100]):
            for row in grid:
                row[column] = ""
    return (row for row in grid if any(row))


def _hidden_columns(sheet: Worksheet) -> Iterator[int]:
    for column in range(sheet.max_column):
        span = sheet.column_dimensions.get(get_column_letter(column + 1))
        if span and span.hidden:
            yield from range(column, min(span.max or column + 1, sheet.max_column))


def _text(cell: Any) -> str:
    value, link = cell.value, cell.hyperlink and cell.hyperlink.target
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(value, cell.number_format)
    text = "" if value is None else str(value).replace("_x000D_", "").replace("\xa0", " ")
    if link and text and text not in link:
        return markup.link(text, link)
    return text


def _number(value: float, style: str) -> str:
    """Keep what the cell's format adds to its meaning: a percentage, a currency, leading zeros."""
    if "%" in style:
        return f"{value * 100:.12g}%"
    if re.fullmatch("00+", style):
        return f"{value:0{len(style)}.0f}"
    if sign := re.search(r"\[\$([^\]-]+)|(?<!\[)([$€£¥₹])", style):
        return (sign[1] or sign[2]) + format(value, ",.2f" if round(value, 2) == value else ".12g")
    return f"{value:.15g}"
