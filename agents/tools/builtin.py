"""The two tools that need no code: SQL on a database, and reading an artifact."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from agents.artifacts import Loader
from agents.tools.calls import ToolFailed
from agents.tools.catalogue import Signature, ToolConfig

PAGE_CHARACTERS = 7000

SQL = Signature(
    "Run one read-only PostgreSQL query and get its rows as CSV. "
    "information_schema.columns lists what you may read.",
    {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
)
FETCH = Signature(
    "Read an artifact, a page at a time. `start` counts characters from 0.",
    {
        "type": "object",
        "properties": {"id": {"type": "string"}, "start": {"type": "integer", "minimum": 0}},
        "required": ["id"],
    },
)


@dataclass(frozen=True, slots=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


class Query(Protocol):
    async def __call__(self, url: str, statement: str, *, rows: int, seconds: float) -> Table:
        """At most `rows` rows. Raises `ToolFailed` if the role can write or the query fails."""


async def sql(query: Query, url: str, statement: str, config: ToolConfig) -> str:
    table = await query(url, statement, rows=config.rows + 1, seconds=config.seconds)
    text = io.StringIO()
    if len(table.rows) > config.rows:  # said first, since a long result is shown by its start
        text.write(f"(Only the first {config.rows} rows. Narrow the query, or aggregate.)\n")
    csv.writer(text, lineterminator="\n").writerows([table.columns, *table.rows[: config.rows]])
    return text.getvalue()


async def fetch_artifact(load: Loader, id: str, start: int) -> str:
    text = await load(id)
    if text is None:
        raise ToolFailed("There is no such artifact.")
    end = start + PAGE_CHARACTERS
    more = f"\n(It continues at start={end}, of {len(text)}.)" if end < len(text) else ""
    return text[start:end] + more
