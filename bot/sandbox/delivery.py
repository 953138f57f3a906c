"""Getting events, clicks and commands to the app, over Socket Mode or signed HTTP."""

import asyncio
import json
import random
import secrets
import time
import urllib.parse
from collections.abc import Callable, Sequence

import aiohttp
from aiohttp import web
from slack_sdk.signature import SignatureVerifier

from bot.sandbox.blockkit import Json
from bot.sandbox.changes import Changes
from bot.sandbox.errors import NotAcknowledged
from bot.sandbox.faults import Faults
from bot.sandbox.workspace import APP_ID

MAX_SOCKETS = 10


class _Missed(NotAcknowledged):
    def __init__(self, reason: str, *, final: bool = False) -> None:
        super().__init__(f"The app did not acknowledge it ({reason}).")
        self.reason = reason
        self.final = final


class Delivery:
    def __init__(
        self, changes: Changes, faults: Faults, ack_timeout: float, retry_delays: Sequence[float]
    ) -> None:
        self.signing_secret = secrets.token_hex(16)
        self.ack_timeout = ack_timeout
        self.retry_delays = retry_delays
        self.urls: Sequence[str] = ()
        self.sockets: dict[web.WebSocketResponse, web.Request] = {}
        self.in_flight: set[asyncio.Task[None]] = set()
        self._changes = changes
        self._faults = faults
        self._random = random.Random(0)
        self._tickets: set[str] = set()
        self._acks: dict[str, asyncio.Future[Json]] = {}
        self._http: aiohttp.ClientSession | None = None

    def new_ticket(self) -> str:
        ticket = secrets.token_urlsafe()
        self._tickets.add(ticket)
        return ticket

    async def serve_socket(self, request: web.Request) -> web.WebSocketResponse:
        ticket = request.query.get("ticket", "")
        if ticket not in self._tickets or len(self.sockets) >= MAX_SOCKETS:
            raise web.HTTPForbidden(text="Unknown or used ticket, or too many connections.")
        self._tickets.remove(ticket)
        socket = web.WebSocketResponse(heartbeat=30, timeout=1)
        await socket.prepare(request)
        hello = {"num_connections": len(self.sockets) + 1, "connection_info": {"app_id": APP_ID}}
        await socket.send_json({"type": "hello"} | hello)
        self.sockets[socket] = request
        self._changes.announce("sockets")
        try:
            async for frame in socket:
                if frame.type is aiohttp.WSMsgType.TEXT:
                    self._take_ack(frame.json())
        finally:
            self.sockets.pop(socket, None)
            self._changes.announce("sockets")
        return socket

    def _take_ack(self, ack: Json) -> None:
        waiting = self._acks.get(ack.get("envelope_id", ""))
        if waiting and not waiting.done():
            waiting.set_result(ack.get("payload") or {})

    async def drop_sockets(self, *, abruptly: bool) -> None:
        dropped, self.sockets = self.sockets, {}
        for socket, request in dropped.items():
            if abruptly:
                cut_off(request)
            else:
                await socket.close()

    def publish(self, payload: Json, on_ack: Callable[[], None], first_attempt: int = 0) -> None:
        """Send an event in the background until it is acknowledged or out of retries."""
        for delay in self._faults.for_event():
            sending = self._persist(payload, on_ack, first_attempt, delay, self._faults.gate())
            task = asyncio.create_task(sending)
            self.in_flight.add(task)
            task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self.in_flight.discard(task)
        if not self.in_flight:
            self._changes.announce("settled")

    async def _persist(
        self,
        payload: Json,
        on_ack: Callable[[], None],
        first_attempt: int,
        delay: float,
        gate: asyncio.Event | None,
    ) -> None:
        if gate:
            await gate.wait()
        reason = "timeout" if first_attempt else ""
        for attempt, pause in enumerate([delay, *self.retry_delays], first_attempt):
            await asyncio.sleep(pause)
            try:
                await self.send("events_api", payload, attempt, reason)
            except _Missed as missed:
                if missed.final:
                    return
                reason = missed.reason
            else:
                on_ack()
                return

    async def send(self, kind: str, payload: Json, attempt: int = 0, reason: str = "") -> Json:
        """One attempt. Returns what the app put in its acknowledgement."""
        transport = self._over_http if self.urls else self._over_socket
        try:
            async with asyncio.timeout(self.ack_timeout):
                return await transport(kind, payload, attempt, reason)
        except TimeoutError:
            raise _Missed("http_timeout" if self.urls else "timeout") from None
        except (aiohttp.ClientError, ConnectionError):
            raise _Missed("connection_failed", final=self._faults.lose_offline) from None

    async def _over_socket(self, kind: str, payload: Json, attempt: int, reason: str) -> Json:
        if self._faults.lose_offline and not self.sockets:
            raise ConnectionError
        sockets = await self._changes.until(lambda: list(self.sockets), "sockets")
        envelope_id = secrets.token_hex(16)
        envelope: Json = {
            "envelope_id": envelope_id,
            "type": kind,
            "payload": payload,
            "accepts_response_payload": kind != "events_api",
        }
        if kind == "events_api":
            envelope |= {"retry_attempt": attempt, "retry_reason": reason}
        self._acks[envelope_id] = asyncio.Future()
        try:
            await self._random.choice(sockets).send_json(envelope)
            return await self._acks[envelope_id]
        finally:
            del self._acks[envelope_id]

    async def _over_http(self, kind: str, payload: Json, attempt: int, reason: str) -> Json:
        content_type, body = _http_body(kind, payload)
        now = str(int(time.time()))  # Bolt compares it with the real clock
        signer = SignatureVerifier(self.signing_secret)
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": now,
            "X-Slack-Signature": signer.generate_signature(timestamp=now, body=body) or "",
        }
        if attempt:
            headers |= {"X-Slack-Retry-Num": str(attempt), "X-Slack-Retry-Reason": reason}
        self._http = self._http or aiohttp.ClientSession()
        url = self._random.choice(self.urls)
        async with self._http.post(url, data=body, headers=headers, allow_redirects=False) as reply:
            text = await reply.text()
        if not 200 <= reply.status < 300:
            raise _Missed("http_error", final=reply.headers.get("X-Slack-No-Retry") == "1")
        if not text:
            return {}
        return dict(json.loads(text)) if reply.content_type.endswith("json") else {"text": text}

    async def close(self) -> None:
        for task in self.in_flight:
            task.cancel()
        await asyncio.gather(*self.in_flight, return_exceptions=True)
        await self.drop_sockets(abruptly=True)
        if self._http:
            await self._http.close()


def _http_body(kind: str, payload: Json) -> tuple[str, str]:
    if kind == "events_api":
        return "application/json", json.dumps(payload)
    form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
    return "application/x-www-form-urlencoded", urllib.parse.urlencode(form)


def cut_off(request: web.Request) -> None:
    if request.transport:
        request.transport.abort()
