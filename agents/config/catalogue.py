"""The keys of `tools.yml`, with their defaults, and the catalogue that they make."""

import shlex
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import PositiveFloat, PositiveInt, field_validator, model_validator

from agents.config.keys import Config, Words
from agents.config.values import BadValue, Ids, Url

FETCH_ARTIFACT = "fetch_artifact"
Json = dict[str, Any]


class ServerConfig(Config):
    """An MCP server: a command that speaks over stdio, or an address."""

    command: tuple[Words, ...] = ()
    url: Url | None = None
    token: Words | None = None  # which of the agent's credentials is the bearer token
    seconds: PositiveFloat = 20  # to start, connect and list its tools

    @field_validator("command")
    @classmethod
    def _split(cls, words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(shlex.split(words[0])) if len(words) == 1 else words

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise BadValue("a server is either started or reached", "Give `command` or `url`")
        if self.token and self.command:
            fix = "Remove it: a command gets its agent's credentials as environment variables"
            raise BadValue("`token` is for a server with a `url`", fix)
        return self


class ToolConfig(Config):
    """Every default assumes the worst of a tool, whatever its server says of it."""

    server: Words | None = None
    remote_name: Words | None = None  # the server's name for it, if that differs
    function: Words | None = None  # such as `people.leave_balance`, in tools/people.py
    database: Words | None = None  # which of the agent's credentials is its address
    rows: PositiveInt = 1000
    description: str = ""

    read_only: bool = False
    approver: Ids = ()
    approved_in_advance: bool = False
    audience: Ids = ()
    identity: Words = ""  # the argument that code fills with the requester's id
    private_data: bool = True
    untrusted: bool = True
    sends_out: bool = True
    seconds: PositiveFloat = 20

    article: Words | None = None  # within the agent's folder; it gets a button for this tool
    label: Words | None = None

    @model_validator(mode="before")
    @classmethod
    def _database_only_reads(cls, keys: Any) -> Any:
        is_sql = isinstance(keys, dict) and keys.get("database")
        return {"read_only": True, "sends_out": False} | keys if is_sql else keys

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.approver and self.approved_in_advance:
            raise BadValue("it has both `approver` and `approved_in_advance`", "Keep one of them")
        if bool(self.article) != bool(self.label):
            raise BadValue("a button needs both `article` and `label`", "Give both, or neither")
        if self.database and self.identity:
            fix = "Use a function or a server for one person's data"
            raise BadValue("a query that a model writes cannot be held to an `identity`", fix)
        return self

    @property
    def needs_approval(self) -> bool:
        return bool(self.approver) or not (self.read_only or self.approved_in_advance)

    @property
    def runs_in_turn(self) -> bool:
        return self.read_only and not self.needs_approval


@dataclass(frozen=True, slots=True)
class Signature:
    """What a tool's source says about it."""

    description: str
    schema: Json


@dataclass(frozen=True, slots=True)
class Function:
    signature: Signature
    call: Callable[..., Any]  # converts JSON values to the parameters' types
    takes_credentials: bool


BUILT_IN = {FETCH_ARTIFACT: ToolConfig(read_only=True, private_data=False, sends_out=False)}


@dataclass(frozen=True, slots=True)
class Catalogue:
    tools: Mapping[str, ToolConfig] = field(default_factory=lambda: BUILT_IN)
    servers: Mapping[str, ServerConfig] = field(default_factory=dict)
    functions: Mapping[str, Function] = field(default_factory=dict)  # by the tool's name
    version: Hashable = None  # changes with any Python file in tools/

    @property
    def audiences(self) -> frozenset[str]:
        return frozenset(id for tool in self.tools.values() for id in tool.audience)

    def credentials_for(self, name: str) -> list[str]:
        """The credentials that an agent must have to use this tool."""
        tool = self.tools[name]
        server = self.servers.get(tool.server or "")
        return [needed for needed in (tool.database, server and server.token) if needed]
