"""Models for measuring: one that plays a labelled row, and one that watches another."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from agents.config.keys import PricedModel
from agents.llm.claude import json_schema
from agents.llm.model import (
    CHARACTERS_A_TOKEN,
    MAX_OUTPUT_TOKENS,
    Model,
    Prompt,
    T,
    ToolRequest,
    Usage,
    Wanted,
)
from knowledge.articles import Article
from knowledge.search import keywords


def holds(text: str, spans: Sequence[str]) -> bool:
    """Whether the text has one of the spans, whatever their case, punctuation and links."""

    def plain(words: str) -> str:
        return " ".join(keywords.tokens(keywords.prose(words)))

    within = plain(text)
    return any(plain(span) in within for span in spans if plain(span))


@dataclass(frozen=True, slots=True)
class Call:
    prompt: Prompt
    tokens: int  # read, as billed or else as estimated
    cost_usd: float


@dataclass
class Watched(Model):
    """Passes each call on, and keeps it."""

    model: Model
    calls: list[Call] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.provider = self.model.provider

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
        estimate = prompt.tokens + len(str(json_schema(schema))) // CHARACTERS_A_TOKEN
        billed: list[Usage] = []

        def note(usage: Usage) -> None:
            billed.append(usage)
            spent(usage)

        try:
            return await self.model.step(
                prompt, schema, model=model, seconds=seconds, spent=note,
                max_tokens=max_tokens, tier=tier, agent=agent,
            )  # fmt: skip
        finally:
            tokens = billed[0].tokens - billed[0].output_tokens if billed else estimate
            self.calls.append(Call(prompt, tokens, sum(usage.cost_usd for usage in billed)))


@dataclass
class StandIn(Model):
    """It knows the labels and nothing else, so it shows what the desk gives a model to work with.

    It passes the message to the team that has the labelled article. Without the answer it looks
    once more: it searches for the question as asked, and reads that article if it was told of it.
    """

    question: str = ""
    articles: Sequence[Article] = ()
    spans: Sequence[str] = ()
    reply: str = ""
    provider: str = "nobody"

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
        team = self.articles[0].team if self.articles else agent
        if team != agent and re.search(rf"^- {re.escape(team)}\b", prompt.system, re.MULTILINE):
            return schema.model_validate({"signal": "TOPIC_SHIFT", "to": team})
        given = "\n".join(prompt.texts[1:])
        if prompt.rounds or not prompt.tools or not self.spans or holds(given, self.spans):
            return schema.model_validate({"reply": self.reply or "Here is what I found."})
        *_, search, read = (tool.name for tool in prompt.tools)
        named = [article.title for article in self.articles if _names(prompt, article.title)]
        requests = [ToolRequest("read", read, {"title": title}) for title in named[:1]]
        return Wanted([*requests, ToolRequest("search", search, {"query": self.question})], ())


def _names(prompt: Prompt, title: str) -> bool:
    listed = re.search(rf"[:;] {re.escape(title)}(?:;|</notes>)", prompt.latest)
    return bool(listed) or any(f"<article>{title} (" in text for text in prompt.texts)
