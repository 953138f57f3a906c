"""Which reader turns which kind of file into Markdown."""

import importlib
from collections.abc import Callable

from knowledge.formats import frontmatter, typed
from knowledge.formats.documents import Document, Unusable

Reader = Callable[[bytes], list[Document]]

MAX_TEXT_BYTES = 10_000_000
MAX_FILE_BYTES = 50_000_000

_SAVE_AS = {
    ".docx": (".doc", ".rtf", ".odt", ".pages", ".gdoc"),
    ".xlsx": (".xls", ".ods", ".numbers", ".gsheet"),
    ".pdf": (".ppt", ".pptx", ".odp", ".key"),
}


def reader_for(suffix: str, size: int) -> Reader:
    if suffix not in READERS:
        better = next((new for new, old in _SAVE_AS.items() if suffix in old), None)
        advice = f"save it as {better}" if better else f"the formats are {', '.join(READERS)}"
        raise Unusable(f"{suffix or 'a file with no extension'} is not supported: {advice}")
    limit = MAX_FILE_BYTES if suffix in (".pdf", ".docx", ".xlsx") else MAX_TEXT_BYTES
    if size > limit:
        raise Unusable(f"it is larger than {limit // 10**6} MB: split it")
    return READERS[suffix]


def _markdown(data: bytes) -> list[Document]:
    facts, text = frontmatter.split(typed.decode(data))
    return [Document(text, facts)]


def _plain_text(data: bytes) -> list[Document]:
    facts, text = frontmatter.split(typed.decode(data))
    return [Document(text, facts, literal=True)]


def _lazy(module: str, function: str) -> Reader:
    """Converters are slow to import, and a desk of Markdown needs none."""

    def read(data: bytes) -> list[Document]:
        reader: Reader = getattr(importlib.import_module(f"knowledge.formats.{module}"), function)
        return reader(data)

    return read


READERS: dict[str, Reader] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".txt": _plain_text,
    ".html": _lazy("webpages", "read"),
    ".htm": _lazy("webpages", "read"),
    ".pdf": _lazy("pdfs", "read"),
    ".docx": _lazy("office", "read_docx"),
    ".xlsx": _lazy("office", "read_xlsx"),
    ".csv": _lazy("sheets", "read_csv"),
    ".tsv": _lazy("sheets", "read_csv"),
}
