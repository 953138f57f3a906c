"""What the desk needs from a language model: a prompt goes in, and a checked reply comes out."""

import abc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel

from agents.config.keys import PricedModel
from agents.llm.transcript import Attachment, Said

MAX_OUTPUT_TOKENS = 16_000  # thinking counts against it
CACHE_WRITE_PREMIUM = 1.25
CHARACTERS_A_TOKEN = 4

T = TypeVar("T", bound=BaseModel)
Json = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Json


@dataclass(frozen=True)
class ToolRequest:
    id: str
    name: str  # as the model wrote it
    arguments: Json


@dataclass(frozen=True)
class ToolReply:
    id: str
    text: str
    ok: bool


@dataclass(frozen=True)
class Wanted:
    """The model wants these calls made before it replies."""

    requests: Sequence[ToolRequest]
    turns: Sequence[Any]  # what it said, which must go back untouched


@dataclass(frozen=True)
class Round:
    wanted: Wanted
    replies: Sequence[ToolReply]


@dataclass(frozen=True)
class Prompt:
    """All but `latest` and the attachments is cached from turn to turn."""

    system: str
    history: Sequence[Said]
    latest: str
    attachments: Sequence[Attachment] = ()
    evidence: Sequence[str] = ()  # new with this message; next turn it is part of the history
    tools: Sequence[Tool] = ()
    rounds: Sequence[Round] = ()  # of tool use, since `latest`
    final: bool = False  # the model may call no more tools

    @property
    def texts(self) -> list[str]:
        texts = [self.system, *(said.text for said in self.history), *self.evidence, self.latest]
        texts += [f"{tool.name}{tool.description}{tool.schema}" for tool in self.tools]
        return texts + [reply.text for round in self.rounds for reply in round.replies]

    @property
    def tokens(self) -> int:
        """An estimate, since Claude's tokenizer is not public."""
        return sum(map(len, self.texts)) // CHARACTERS_A_TOKEN


@dataclass(frozen=True)
class Usage:
    model: str
    input_tokens: int  # those neither read from the cache nor written to it
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_usd: float
    tier: str = ""

    @property
    def tokens(self) -> int:
        cached = self.cache_read_tokens + self.cache_write_tokens
        return self.input_tokens + cached + self.output_tokens

    def cost_on(self, model: PricedModel) -> float:
        fresh = self.input_tokens + self.cache_write_tokens * CACHE_WRITE_PREMIUM
        reading = fresh * model.input + self.cache_read_tokens * model.cache_read
        return (reading + self.output_tokens * model.output) / 1e6


class ModelFailed(Exception):
    """There is no usable reply. The code is safe to log and store: it never holds anyone's text."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


class Model(abc.ABC):
    provider: str  # who receives the prompts, as a receipt names them

    async def ask(
        self,
        prompt: Prompt,
        schema: type[T],
        *,
        model: PricedModel,
        seconds: float,
        spent: Callable[[Usage], None],
    ) -> T:
        """Reply within `seconds`, retries included. `spent` hears of every billed response."""
        reply = await self.step(prompt, schema, model=model, seconds=seconds, spent=spent)
        if isinstance(reply, Wanted):
            raise ModelFailed("invalid_output")
        return reply

    @abc.abstractmethod
    async def step(
        self,
        prompt: Prompt,
        schema: type[T],
        *,
        model: PricedModel,
        seconds: float,
        spent: Callable[[Usage], None],
        max_tokens: int = MAX_OUTPUT_TOKENS,
        tier: str = "",
        agent: str = "",
    ) -> T | Wanted:
        """As `ask`, but the model may want the prompt's tools first. Raises `ModelFailed`."""
