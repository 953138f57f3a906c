"""The sandbox put together: its server, and the script-like interface that tests use."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import yarl
from aiohttp import typedefs, web

from bot.sandbox.api import Api
from bot.sandbox.changes import Changes
from bot.sandbox.client import Client
from bot.sandbox.delivery import Delivery
from bot.sandbox.faults import Faults
from bot.sandbox.interactions import Interactions
from bot.sandbox.limits import Limiter
from bot.sandbox.site import Inspect, Site
from bot.sandbox.surfaces import Message, View
from bot.sandbox.team import Team
from bot.sandbox.workspace import BOT_ID, BOT_USER_ID, TEAM_ID, Installation, Workspace

T = TypeVar("T")

LOOPBACK = ("127.0.0.1", "localhost", "::1")
LARGEST_REQUEST = 32 * 2**20


class Sandbox(Client):
    """Works on a copy of `workspace`; change people, channels and groups through `.team`."""

    team_id = TEAM_ID
    bot_id = BOT_ID
    bot_user_id = BOT_USER_ID

    def __init__(
        self,
        workspace: Workspace,
        manifest: Mapping[str, Any],
        port: int = 0,
        rate_limits: bool = False,
        inspect: Inspect | None = None,
        suggestions: Sequence[str] = (),
        *,
        ack_timeout: float = 3,
        retry_delays: Sequence[float] = (0, 60, 300),
        clock: Callable[[], float] = time.time,
        seed: int = 0,
    ) -> None:
        changes = Changes()
        self.faults = Faults(seed)
        self.limiter = Limiter(clock, rate_limits)
        self.delivery = Delivery(changes, self.faults, ack_timeout, retry_delays)
        team = Team(workspace, Installation(manifest), changes, self.delivery, clock)
        interactions = Interactions(team)
        super().__init__(team, interactions)
        api = Api(team, interactions, self.limiter, self.faults)
        self.bot_token, self.app_token, self.calls = api.bot_token, api.app_token, api.calls
        self.signing_secret = self.delivery.signing_secret
        app = web.Application(middlewares=[_local_only], client_max_size=LARGEST_REQUEST)
        app.add_routes(
            [
                web.get("/api/{method}", api.serve),
                web.post("/api/{method}", api.serve),
                web.get("/files/{id}", api.serve_file),
                web.get("/link", self.delivery.serve_socket),
                web.post("/respond/{key}", interactions.serve_response),
                *Site(self, inspect, suggestions).routes(),
            ]
        )
        self._port = port
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=1024).start()
        self.team.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/"
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.faults.clear()
        await self.delivery.close()
        await self._runner.cleanup()

    @property
    def url(self) -> str:
        return self.team.url

    @property
    def api_url(self) -> str:
        return f"{self.url}api/"

    def deliver_to(self, *urls: str) -> None:
        """Use signed HTTP. With several addresses, any one gets each request."""
        if foreign := [url for url in urls if yarl.URL(url).host not in LOOPBACK]:
            raise ValueError(f"The sandbox delivers to loopback addresses only, not to {foreign}.")
        self.delivery.urls = urls

    async def connected(self, sockets: int = 1, timeout: float = 10) -> None:  # noqa: ASYNC109
        await self.until(
            lambda: self.delivery.urls or len(self.delivery.sockets) >= sockets, timeout
        )

    async def settled(self, timeout: float = 10) -> None:  # noqa: ASYNC109
        """Wait until every event is acknowledged or out of retries."""
        await self.until(lambda: not self.delivery.in_flight, timeout)

    async def until(
        self,
        predicate: Callable[[], T | None],
        timeout: float = 10,  # noqa: ASYNC109
        *,
        thread: Message | None = None,
    ) -> T:
        """Return the predicate's first true value. With `thread`, only changes there wake it."""
        topic = thread and (thread.channel, thread.root_ts)
        try:
            async with asyncio.timeout(timeout):
                return await self.team.changes.until(predicate, topic)
        except TimeoutError:
            posts = list(self.team.posted.values())[-5:]
            refused = [(call.method, call.response) for call in self.calls if call.error][-3:]
            raise TimeoutError(
                f"Still false after {timeout} s. Last messages: {posts}. Refused calls: {refused}"
            ) from None

    def dm(self, user: str) -> str:
        return self.team.dm(user).id

    def messages(self, channel: str) -> list[Message]:
        """The channel's top-level messages, oldest first."""
        return list(self.team.timelines[channel])

    def thread(self, message: Message) -> list[Message]:
        """The replies in the message's thread, oldest first, without the root."""
        return list(self.team.posted[message.channel, message.root_ts].replies)

    def everything(self) -> list[Message]:
        """Every message ever posted, deleted ones included and ephemeral ones not."""
        return list(self.team.posted.values())

    def ephemerals(self, user: str) -> list[Message]:
        return list(self.team.ephemerals[user])

    def modal(self, user: str) -> View | None:
        return self.team.modals.get(user)

    def home(self, user: str) -> View | None:
        return self.team.homes.get(user)

    def permalink(self, message: Message) -> str:
        query = f"?thread_ts={message.thread_ts}&cid={message.channel}" if message.thread_ts else ""
        return f"{self.url}archives/{message.channel}/p{message.ts.replace('.', '')}{query}"

    async def drop_sockets(self, *, abruptly: bool = False) -> None:
        """The SDK reconnects at once after a close frame, but only at its next ping without."""
        await self.delivery.drop_sockets(abruptly=abruptly)

    def remove_scope(self, scope: str) -> None:
        self.team.app.scopes.remove(scope)

    def archive(self, channel: str) -> None:
        self.team.channels[channel].archived = True
        self.team.changes.announce()

    def remove_bot(self, channel: str) -> None:
        self.team.channels[channel].has_app = False
        self.team.changes.announce()


@web.middleware
async def _local_only(request: web.Request, handler: typedefs.Handler) -> web.StreamResponse:
    """Host stops DNS rebinding; Origin stops a page elsewhere from posting here."""
    own_origin = f"http://{request.host}"
    if request.url.host not in LOOPBACK or request.headers.get("Origin", own_origin) != own_origin:
        raise web.HTTPForbidden(text="The sandbox answers only its own page, on loopback.")
    return await handler(request)
