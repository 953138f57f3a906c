"""The tools that run in this process: Python functions, SQL, and reading an artifact."""

import asyncio
import contextvars
import csv
import functools
import inspect
import io
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Protocol

import pydantic_core

from agents.config.catalogue import Function, Json, Signature, ToolConfig
from agents.config.functions import CREDENTIALS
from agents.tools.artifacts import Loader
from agents.tools.calls import ToolFailed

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


async def python(
    function: Function, arguments: Json, credentials: Mapping[str, str], threads: Executor
) -> str:
    """A function says no by raising `ValueError`. After any other fault, nobody knows."""
    given = arguments | ({CREDENTIALS: credentials} if function.takes_credentials else {})
    bound = functools.partial(function.call, **given)
    try:
        if inspect.iscoroutinefunction(function.call):
            value = await bound()
        else:
            in_context = contextvars.copy_context().run
            value = await asyncio.get_running_loop().run_in_executor(threads, in_context, bound)
    except ValueError as error:
        raise ToolFailed(str(error)) from None
    return value if isinstance(value, str) else pydantic_core.to_json(value, fallback=str).decode()
