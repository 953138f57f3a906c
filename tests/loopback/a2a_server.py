"""Another organisation's agent: a real a2a-sdk server on the loopback interface.

    async with LoopbackA2A() as partner:
        partner.script(("requires_input", "Which day?"), ("complete", "Booked."))

A reply names a method of the SDK's `TaskUpdater`, or is "message" for an answer with no task, or
"hang". `complete` gives its text as an artifact.
"""

import asyncio
import contextlib
import socket
from collections import deque

import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response


class _Server(uvicorn.Server):
    capture_signals = contextlib.nullcontext


class LoopbackA2A(AgentExecutor):
    token = "loopback-token"

    def __init__(self, *, endpoint=None):
        self.endpoint = endpoint  # what its card gives, in place of its own address
        self.messages = []  # those that reached the agent
        self.requests = 0
        self._script = deque()
        self._stopping = asyncio.Event()

    def script(self, *replies):
        self._script.extend(replies)

    @property
    def heard(self):
        return [message.parts[0].text for message in self.messages]

    async def execute(self, context, event_queue):
        self.messages.append(context.message)
        how, text = self._script.popleft()
        if how == "message":
            await event_queue.enqueue_event(new_text_message(text, context_id=context.context_id))
            return
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work()
        if how == "hang":
            await self._stopping.wait()
            await updater.failed()
        elif how == "complete":
            await updater.add_artifact([new_text_part(text)])
            await updater.complete()
        else:
            await getattr(updater, how)(updater.new_agent_message([new_text_part(text)]))

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()

    async def __aenter__(self):
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        card = self._card()
        self._handler = DefaultRequestHandler(self, InMemoryTaskStore(), card)
        routes = [*create_agent_card_routes(card), *create_jsonrpc_routes(self._handler, "/rpc")]
        app = Starlette(routes=routes)

        async def guarded(scope, receive, send):
            self.requests += 1
            allowed = Request(scope).headers.get("authorization") == f"Bearer {self.token}"
            await (app if allowed else Response(status_code=401))(scope, receive, send)

        self._server = _Server(uvicorn.Config(guarded, log_config=None, lifespan="off", ws="none"))
        self._serving = asyncio.create_task(self._server.serve([listener]))
        return self

    async def __aexit__(self, *_):
        self._stopping.set()
        self._server.should_exit = True
        await self._serving
        await self._handler.aclose()

    def _card(self):
        interface = AgentInterface(
            url=self.endpoint or f"{self.url}/rpc",
            protocol_binding="JSONRPC",
            protocol_version="1.0",
        )
        return AgentCard(
            name="Travel",
            description="Books travel.",
            version="1",
            supported_interfaces=[interface],
            capabilities=AgentCapabilities(streaming=False),
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            skills=[AgentSkill(id="book", name="Book", description="Books.", tags=["travel"])],
        )


def travel_agent(partner, **remote):
    """The files of a specialist that stands for the partner. Its token is in PARTNER_TOKEN."""
    keys = {
        "name": "Tess from Travel",
        "description": "Booking train tickets and ferry crossings.",
        "examples": ["Book me a train ticket", "I need a ferry ticket", "book a train to Paris"],
        "remote": {"url": partner.url, "token": "PARTNER_TOKEN", **remote},
    }
    return {"travel/agent.yml": keys}
