"""What the desk counts. These cost next to nothing until an exporter is configured."""

from opentelemetry import metrics

from agents import tracing
from agents.llm.model import Usage

_meter = metrics.get_meter(tracing.SCOPE)
_events = _meter.create_counter("desk.events", description="Audit events, by kind and agent")
_tokens = _meter.create_counter("desk.tokens", description="Model tokens")
_cost = _meter.create_counter("desk.cost.usd", description="Model spending")
_turns = _meter.create_histogram(
    "desk.turn.duration",
    unit="s",
    description="From reading a session to committing its turn",
    explicit_bucket_boundaries_advisory=[0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64],
)


def recorded(kind: str, agent: str | None) -> None:
    _events.add(1, {"kind": kind, "agent": agent or ""})


def model_called(agent: str, usage: Usage) -> None:
    about = {"agent": agent, "tier": usage.tier, "model": usage.model}
    _cost.add(usage.cost_usd, about)
    for kind in ("input", "output", "cache_read", "cache_write"):
        _tokens.add(getattr(usage, f"{kind}_tokens"), about | {"kind": kind})


def turn_took(seconds: float) -> None:
    _turns.record(seconds)
