"""Exporting traces over OTLP and metrics for Prometheus. Both are off until configured."""

import contextlib
from collections.abc import Iterator

from bot.settings import Misconfigured, Settings


@contextlib.contextmanager
def exporting(settings: Settings) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if settings.otel_exporter_otlp_endpoint or settings.otel_exporter_otlp_traces_endpoint:
            stack.enter_context(_traces())
        if settings.desk_metrics_port:
            stack.enter_context(_metrics(settings.desk_host, settings.desk_metrics_port))
        yield


@contextlib.contextmanager
def _traces() -> Iterator[None]:
    """The exporter reads the standard OTEL_* variables itself."""
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    from agents import tracing

    class OursOnly(BatchSpanProcessor):
        """Libraries make spans too, and nothing vouches for what those hold."""

        def on_end(self, span: ReadableSpan) -> None:
            if span.instrumentation_scope and span.instrumentation_scope.name == tracing.SCOPE:
                super().on_end(span)

    resource = Resource.create({"service.name": "deskhand"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource)
    provider.add_span_processor(OursOnly(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()


@contextlib.contextmanager
def _metrics(host: str, port: int) -> Iterator[None]:
    """On a port of its own, since the desk's may face the internet."""
    import prometheus_client
    from opentelemetry import metrics
    from opentelemetry.exporter.prometheus import PrometheusMetricReader
    from opentelemetry.sdk.metrics import MeterProvider

    metrics.set_meter_provider(MeterProvider([PrometheusMetricReader()]))
    try:
        server, _ = prometheus_client.start_http_server(port, host)
    except OSError as error:
        raise Misconfigured(
            f"DESK_METRICS_PORT: cannot listen on {port} ({error.strerror})."
        ) from None
    try:
        yield
    finally:
        server.shutdown()
