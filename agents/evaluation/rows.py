"""Labelled rows for `desk eval`, read from a JSON Lines file."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
)
from pydantic_core.core_schema import ValidationInfo

from agents.config import folder, mistakes
from agents.config.keys import Words
from agents.config.registry import ORCHESTRATOR
from knowledge.formats import typed
from knowledge.formats.documents import Unusable

MAX_MEGABYTES = 100
# Rows may also be spread over several lines, saved as one array, or lie among comments and fences.
BETWEEN_ROWS = re.compile(r"(?:[\s,\[\]\ufeff]|(?:#|//|```).*)*+")


class InvalidRows(Exception):
    """The file cannot be used. The message names the line and the cause."""


def agent_id(name: str, known: Collection[str]) -> str:
    """The agent that a person means by this name. The orchestrator goes by its folder's too."""
    ids = {id.casefold(): id for id in known} | {folder.GENERAL: ORCHESTRATOR}
    if found := name if name in known else ids.get(name.casefold()):
        return found
    choices = [id for id in ids if id != ORCHESTRATOR]
    fix = mistakes.suggest(name, choices, f"It has {', '.join(choices)}.")
    raise ValueError(f"the desk has no agent `{name}`. {fix}")


def _known_agent(name: str, info: ValidationInfo) -> str:
    return agent_id(name, info.context or ())


def _none_if_blank(value: object) -> object:
    return None if isinstance(value, str) and not value.strip() else value


def _listed(value: object) -> object:
    value = _none_if_blank(value)
    return [value] if isinstance(value, str) else [] if value is None else value


AgentId = Annotated[Words, AfterValidator(_known_agent)]


class Fields(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)


class Exchange(Fields):
    user: Words
    assistant: str | None = None


class LabelledExchange(Exchange):
    agent: AgentId


class Row(Fields):
    line: int = 0


class RoutingRow(Row):
    text: Words
    agent: Annotated[AgentId | None, BeforeValidator(_none_if_blank)]


class DialogueRow(Row):
    turns: list[LabelledExchange] = Field(min_length=1)


class QuestionRow(Row):
    question: Words
    documents: Annotated[list[Words], BeforeValidator(_listed)]
    history: list[Exchange] | None = None


class AnswerRow(QuestionRow):
    evidence: Annotated[list[Words], BeforeValidator(_listed)] = Field([], validate_default=True)

    @field_validator("evidence")
    @classmethod
    def _shows_the_answer(cls, spans: list[str], info: ValidationInfo) -> list[str]:
        if info.data.get("documents") and not spans:
            raise ValueError("give a few words, copied from the document, that show the answer")
        return spans


AnyRow = TypeVar("AnyRow", bound=Row)


def read(file: Path, kind: type[AnyRow], agents: Collection[str]) -> list[AnyRow]:
    rows = []
    for line, value in _values(file, _text(file)):
        if not isinstance(value, dict):
            raise InvalidRows(f"{file}: line {line}: a row must be a JSON object, in braces")
        try:
            rows.append(kind.model_validate(value | {"line": line}, context=agents))
        except ValidationError as error:
            first = error.errors()[0]
            key, cause = (
                ".".join(map(str, first["loc"])),
                first["msg"].removeprefix("Value error, "),
            )
            raise InvalidRows(f"{file}: line {line}: `{key}`: {cause}") from None
    if not rows:
        raise InvalidRows(f"{file}: it has no rows")
    return rows


def _text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_MEGABYTES * 2**20 + 1)
        if len(data) > MAX_MEGABYTES * 2**20:
            raise InvalidRows(f"{file}: it is larger than {MAX_MEGABYTES} MB")
        return typed.decode(data)
    except OSError as error:
        raise InvalidRows(f"{file}: it cannot be read ({error.strerror})") from None
    except Unusable as error:
        raise InvalidRows(f"{file}: {error}") from None


def _values(file: Path, text: str) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(strict=False)
    line, start, end = 1, 0, 0
    while (gap := BETWEEN_ROWS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "too deep or too long"
            raise InvalidRows(f"{file}: line {line}: this is not valid JSON ({cause})") from None
        yield line, value
