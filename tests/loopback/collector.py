"""An OTLP collector on the loopback interface."""

import contextlib

from aiohttp import web
from aiohttp.test_utils import TestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


@contextlib.asynccontextmanager
async def collecting():
    """Its address, and a list that gains each span with the name of the service that sent it."""
    spans = []

    async def receive(request):
        for sent in ExportTraceServiceRequest.FromString(await request.read()).resource_spans:
            service = attributes(sent.resource)["service.name"]
            spans.extend((service, span) for scope in sent.scope_spans for span in scope.spans)
        return web.Response(content_type="application/x-protobuf")

    app = web.Application()
    app.router.add_post("/v1/traces", receive)
    async with TestServer(app, host="127.0.0.1") as server:
        yield str(server.make_url("")), spans


def attributes(holder):
    return {
        pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in holder.attributes
    }
