import contextlib
import pathlib

import pytest
import yaml
from aiohttp import web
from aiohttp.test_utils import TestServer
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.sandbox import Channel, Person, Sandbox, Workspace

MANIFEST = yaml.safe_load((pathlib.Path(__file__).parents[2] / "manifest.yml").read_text())
WORKSPACE = Workspace(
    people=[
        Person("U1", "Ana Ruiz", title="Designer", tz="Europe/Madrid", locale="es-ES"),
        Person("U2", "Sam Okafor", role="staff"),
        Person("U3", "Gil Guest", guest=True),
        Person("U4", "Deploys", bot=True),
    ],
    channels=[
        Channel("CHELP", "help", members={"U1", "U2"}),
        Channel("CSTAFF", "support", private=True, members={"U2"}),
        Channel("CSHARED", "partners", members={"U1", "U3"}, external=True),
        Channel("CRANDOM", "random", has_app=False),
    ],
    groups={"S1": ["U2"]},
)


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def slack(clock, monkeypatch):
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    options = {"clock": clock, "retry_delays": (0, 0, 0), "suggestions": ["How do I get VPN?"]}
    async with Sandbox(WORKSPACE, MANIFEST, inspect=inspect, **options) as sandbox:
        yield sandbox


async def inspect(channel, root_ts, viewer):
    return {
        "session": 12,
        "status": "open",
        "owner": "Ivy from IT",
        "signals": [{"agent": "it", "signal": "TOPIC_SHIFT", "detail": f"in {channel}"}],
        "blackboard": [{"key": "it.intent", "owner": "it", "version": 2, "value": "vpn"}],
    }


@pytest.fixture
def api(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture
def bolt(slack, api):
    return AsyncApp(
        client=api,
        signing_secret=slack.signing_secret,
        process_before_response=True,
        ignoring_self_events_enabled=False,
    )


@pytest.fixture
def heard(bolt):
    """The requests of the message events that reach the app."""
    requests = []

    @bolt.event("message")
    async def record(request):
        requests.append(request)

    return requests


@contextlib.asynccontextmanager
async def over_socket(slack, bolt):
    handler = AsyncSocketModeHandler(bolt, slack.app_token)
    await handler.connect_async()
    try:
        await slack.connected()
        yield
    finally:
        await handler.close_async()


@contextlib.asynccontextmanager
async def over_http(slack, bolt):
    async def receive(request):
        return await to_aiohttp_response(await bolt.async_dispatch(await to_bolt_request(request)))

    app = web.Application()
    app.router.add_post("/slack/events", receive)
    async with TestServer(app) as server:
        slack.deliver_to(str(server.make_url("/slack/events")))
        yield


@pytest.fixture(params=[over_socket, over_http], ids=["socket", "http"])
async def connection(request, slack, bolt):
    async with request.param(slack, bolt):
        yield


@pytest.fixture
def connect(slack, bolt):
    return lambda: over_socket(slack, bolt)
