"""Getting a checked result from a model: ask, run its tools, check, retry, go up a tier."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, Protocol, get_args

from agents import tracing
from agents.config.keys import DeskConfig, PricedModel, Tier
from agents.llm.model import (
    MAX_OUTPUT_TOKENS,
    Model,
    ModelFailed,
    Prompt,
    Round,
    T,
    Tool,
    ToolReply,
    ToolRequest,
    Usage,
    Wanted,
)
from agents.session.budget import Budget
from agents.session.turn import Escalate, Propose, Reason, Trail

TOOL_ROUNDS = 6  # in one attempt; after them the model must answer
FEWEST_OUTPUT_TOKENS = 256  # with less left, a call would only be cut off


class Failure(NamedTuple):
    """A failed check."""

    code: str  # for the audit trail and the trace
    advice: str  # what the model is told when it tries again


class Toolset(Protocol):
    """What the model may call before it replies."""

    @property
    def tools(self) -> list[Tool]: ...

    def recap(self) -> str:
        """The results so far, for a fresh attempt that should not need to ask again."""

    async def use(self, requests: Sequence[ToolRequest]) -> list[ToolReply] | Propose: ...


async def consult(
    claude: Model,
    config: DeskConfig,
    trail: Trail,
    *,
    prompt: Callable[[str], Prompt],
    schema: type[T],
    check: Callable[[T], Failure | None],
    budget: Budget,
    bench: Toolset | None = None,
) -> T | Propose | Escalate:
    """Ask as `trail.agent`. `prompt` is given the correction, which is empty at first.

    Raises `ModelFailed` when the model gives no result at all.
    """
    consultation = _Consultation(claude, config, trail, schema, budget, bench)
    if not budget.seconds:
        return Escalate(Reason.OUT_OF_TIME)
    try:
        async with asyncio.timeout_at(budget.deadline):
            return await consultation.run(prompt, check)
    except TimeoutError:
        return Escalate(Reason.OUT_OF_TIME)


def attempts(tier: Tier) -> list[Tier]:
    """Two tries on the agent's own tier, then one on the next. Each gets more effort."""
    tiers: tuple[Tier, ...] = get_args(Tier)
    return [tier, tier, *tiers[tiers.index(tier) + 1 :][:1]]


@dataclass(slots=True)
class _Consultation(Generic[T]):
    claude: Model
    config: DeskConfig
    trail: Trail
    schema: type[T]
    budget: Budget
    bench: Toolset | None

    async def run(
        self, prompt: Callable[[str], Prompt], check: Callable[[T], Failure | None]
    ) -> T | Propose | Escalate:
        agent, correction = self.trail.agent, ""
        for number, tier in enumerate(attempts(agent.config.tier), 1):
            about = {tracing.AGENT: agent.id, "desk.tier": tier}
            with tracing.span("attempt", {**about, "desk.attempt": number}) as span:
                model = getattr(self.config.tiers, tier).harder(number - 1)
                result = await self._attempt(prompt(correction), tier, model)
                if isinstance(result, Propose | Escalate):
                    return result
                failure = check(result)
                span.set_attribute("desk.check", failure.code if failure else "passed")
            self.trail.faulted = failure is not None
            if failure is None:
                return result
            self.trail.failed_checks.append((agent.id, failure.code))
            correction = f"Your last attempt was not sent. {failure.advice}"
        return Escalate(Reason.CHECKS)

    async def _attempt(
        self, prompt: Prompt, tier: Tier, model: PricedModel
    ) -> T | Propose | Escalate:
        """Thinking is signed over all that precedes it, so an attempt only ever appends."""
        bench = self.bench
        if bench:
            prompt = replace(prompt, latest=bench.recap() + prompt.latest, tools=bench.tools)
        while isinstance(reply := await self._ask(prompt, tier, model), Wanted):
            if bench is None or prompt.final:
                raise ModelFailed("invalid_output")
            replies = await bench.use(reply.requests)
            if isinstance(replies, Propose):
                return replies
            rounds = (*prompt.rounds, Round(reply, replies))
            prompt = replace(prompt, rounds=rounds, final=len(rounds) >= TOOL_ROUNDS)
        return reply

    async def _ask(self, prompt: Prompt, tier: Tier, model: PricedModel) -> T | Wanted | Escalate:
        size = prompt.tokens
        room = min(self.budget.tokens - size, MAX_OUTPUT_TOKENS)
        if room < FEWEST_OUTPUT_TOKENS or size > self.trail.agent.config.input_limit:
            return Escalate(Reason.OVER_BUDGET)
        try:
            return await self.claude.step(
                prompt,
                self.schema,
                model=model,
                seconds=self.config.limits.model_seconds,
                spent=self._spent,
                max_tokens=room,
                tier=tier,
                agent=self.trail.agent.id,
            )
        except ModelFailed as failure:
            if failure.code == "cut_off" and room < MAX_OUTPUT_TOKENS:
                return Escalate(Reason.OVER_BUDGET)
            raise

    def _spent(self, usage: Usage) -> None:
        self.trail.usage.append((self.trail.agent.id, usage))
        self.budget.tokens -= usage.tokens
