"""OpenTelemetry spans. They hold ids, codes and counts: never text, nor an exception's message."""

import contextlib
from collections.abc import Iterator, Mapping

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from opentelemetry.util.types import AttributeValue

SCOPE = "deskhand"
OPERATION = "gen_ai.operation.name"
AGENT = "gen_ai.agent.id"

_tracer = trace.get_tracer(SCOPE)
_propagator = TraceContextTextMapPropagator()


@contextlib.contextmanager
def span(
    name: str, attributes: Mapping[str, AttributeValue] | None = None, *, parent: str | None = None
) -> Iterator[trace.Span]:
    """A child of the current span or, if given, of the one whose `traceparent()` is `parent`."""
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):  # nothing is exported
        yield trace.INVALID_SPAN
        return
    context = _propagator.extract({"traceparent": parent}) if parent else None
    with _tracer.start_as_current_span(
        name, context, attributes=attributes, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:
            fail(current, type(error).__name__)
            raise


def root(
    name: str, attributes: Mapping[str, AttributeValue]
) -> contextlib.AbstractContextManager[trace.Span]:
    """The start of a new trace, whatever span is current."""
    return _tracer.start_as_current_span(name, Context(), attributes=attributes)


def operation(
    kind: str, subject: str, agent: str, attributes: Mapping[str, AttributeValue] | None = None
) -> contextlib.AbstractContextManager[trace.Span]:
    """A span for something that an agent does, named as the GenAI conventions have it."""
    return span(f"{kind} {subject}", {OPERATION: kind, AGENT: agent, **(attributes or {})})


def fail(current: trace.Span, code: str) -> None:
    current.set_attribute("error.type", code)
    current.set_status(trace.StatusCode.ERROR)


def traceparent() -> str | None:
    """The current span in W3C's form, or None when nothing is being traced."""
    carrier: dict[str, str] = {}
    _propagator.inject(carrier)
    return carrier.get("traceparent")
