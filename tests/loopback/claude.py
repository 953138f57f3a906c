"""A Messages API on the loopback interface, for the real SDK to talk to.

    async with LoopbackClaude() as claude:
        claude.script({"reply": "Hello"}, Error(529), Stop("refusal"))

A reply is a dict, sent as JSON, or one of the faults below. Each HTTP attempt takes one, and the
SDK makes three attempts at an error that it can retry. A dict that breaks the request's schema,
or a request with no reply to give, is a mistake in the test and is raised when the block ends.
A `Use`, or a list of them, calls tools, listed or not. Replies are not streamed.
"""

import asyncio
import functools
import inspect
import json
import time
from collections import deque
from dataclasses import asdict, dataclass

import jsonschema
from aiohttp import web

from tests.loopback import claude_rules as rules

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class Stop:
    """A billed 200 with this stop reason. Its text is not checked against the schema."""

    reason: str | None
    text: str = ""


@dataclass(frozen=True)
class CutOff(Stop):
    """A reply that ran out of tokens in the middle of its JSON."""

    reason: str = "max_tokens"
    text: str = '{"reply": "First, open the'


class Use:
    """A call to a tool."""

    def __init__(self, name, /, **arguments):
        self.name, self.arguments = name, arguments


@dataclass(frozen=True)
class Error:
    status: int
    code: str | None = None  # such as "enforced_spend_limit_reached"
    retry_after: float = 0.001  # seconds


@dataclass(frozen=True)
class Hang:
    """No answer until the client gives up."""


@dataclass(frozen=True)
class Drop:
    """The connection closes with no answer."""


@dataclass(frozen=True)
class Page:
    """A 200 that is not from Claude, as a proxy might send."""

    text: str = "<h1>Sign in</h1>"
    content_type: str = "text/html"


@dataclass
class Request:
    body: dict
    headers: dict
    path: str = ""
    usage: rules.Usage | None = None  # set once a reply is billed

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def schema(self):
        return rules.schema_of(self.body)

    @property
    def tools(self):
        return {tool["name"]: tool for tool in self.body.get("tools", [])}

    @property
    def results(self):
        """The tool results that the last turn holds."""
        blocks = rules.blocks_of(self.messages[-1]["content"])
        return [block for block in blocks if block["type"] == "tool_result"]

    @property
    def system(self):
        return _text_of(self.body.get("system", []))

    @property
    def latest(self):
        """The text of the last user turn."""
        return _text_of([m for m in self.messages if m["role"] == "user"][-1]["content"])

    @property
    def text(self):
        """Every word that the model was given."""
        turns = [_text_of(message["content"]) for message in self.messages]
        return "\n".join([self.system, *turns, json.dumps(self.schema, ensure_ascii=False)])


class LoopbackClaude:
    api_key = "loopback-key"

    def __init__(self, *, first_token_seconds=0, tokens_per_second=None, clock=time.monotonic):
        self.first_token_seconds = first_token_seconds
        self.tokens_per_second = tokens_per_second
        self.requests = []  # those that passed the rules, one for each attempt
        self.rejected = []  # why each of the others did not
        self.respond = None  # takes a Request and gives a reply, when the script is empty
        self._script = deque()
        self._cache = rules.PromptCache(clock)
        self._paused = []
        self._mistakes = []

    def script(self, *replies):
        self._script.extend(replies)

    async def __aenter__(self):
        app = web.Application(client_max_size=rules.MAX_REQUEST_BYTES, middlewares=[self._guard])
        app.router.add_post("/v1/messages", self._messages)
        app.router.add_post("/model/{model}/invoke", self._messages)  # Bedrock
        vertex = "/projects/{project}/locations/{region}/publishers/anthropic/models"
        app.router.add_post(vertex + "/{model}:rawPredict", self._messages)
        app.router.add_get("/v1/models/{model}", self._model)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        if self._mistakes:
            raise self._mistakes[0]

    @web.middleware
    async def _guard(self, http, handler):
        try:
            key = http.headers.get("Authorization")
            rules.require(key == f"Bearer {self.api_key}", "invalid API key", 401)
            version = http.headers.get("anthropic-version")
            if not http.path.startswith("/v1/"):  # the clouds take it in the body
                version = (await http.json()).get("anthropic_version")
            rules.require(version == rules.API_VERSION, "anthropic-version is not valid")
            return await handler(http)
        except (rules.Refused, web.HTTPClientError) as refusal:
            self.rejected.append(str(refusal))
            return _error(refusal.status, str(refusal))
        except Exception as mistake:
            self._mistakes.append(mistake)
            return _error(500, "the test is at fault", headers={"x-should-retry": "false"})

    async def _model(self, http):
        name = http.match_info["model"]
        rules.require(model := rules.MODELS.get(name), f"model: {name}", 404)
        effort = {"supported": model.effort}
        return web.json_response(
            {
                "type": "model",
                "id": name,
                "display_name": name,
                "created_at": "1970-01-01T00:00:00Z",
                "lifecycle": model.lifecycle,
                "capabilities": {
                    "structured_outputs": {"supported": True},
                    "effort": effort | dict.fromkeys(("low", "medium", "high", "max"), effort),
                },
            }
        )

    async def _messages(self, http):
        request = Request(await http.json(), http.headers, http.path)
        if model := http.match_info.get("model"):  # the clouds take it in the path
            del request.body["anthropic_version"]
            request.body["model"] = model.rpartition("anthropic.")[2]
        rules.check(request.body, self._paused)
        assert not request.body.get("stream"), "LoopbackClaude does not stream"
        self.requests.append(request)
        match reply := await self._next_reply(request):
            case Error(status, code, retry_after):
                return _error(status, "scripted", code, {"retry-after-ms": str(retry_after * 1000)})
            case Hang():
                await asyncio.Event().wait()
            case Drop():
                http.transport.abort()
                return web.Response()
            case Page(text, content_type):
                return web.Response(text=text, content_type=content_type)
            case Use() | [*_]:
                forbidden = request.body.get("tool_choice") == {"type": "none"}
                assert request.tools, "The request offers no tools"
                assert not forbidden, "The request allows no more calls"
                uses = reply if isinstance(reply, list) else [reply]
                return await self._message(request, Stop("tool_use"), uses)
            case Stop():
                return await self._message(request, reply)
        _validator(json.dumps(request.schema or {})).validate(reply)
        return await self._message(request, Stop("end_turn", json.dumps(reply, ensure_ascii=False)))

    async def _next_reply(self, request):
        if self._script:
            return self._script.popleft()
        assert self.respond, f"No reply is scripted for: {request.latest[-300:]}"
        reply = self.respond(request)
        return await reply if inspect.isawaitable(reply) else reply

    async def _message(self, request, stop, uses=()):
        number = len(self.requests)
        calls = [
            {"type": "tool_use", "id": f"toolu_{number}_{n}", "name": u.name, "input": u.arguments}
            for n, u in enumerate(uses)
        ]
        written = rules.tokens(stop.text) + sum(map(rules.block_tokens, calls))
        writing = written / self.tokens_per_second if self.tokens_per_second else 0
        request.usage = self._cache.bill(request.body)
        request.usage.output_tokens = written
        await asyncio.sleep(self.first_token_seconds + writing)
        # Current models think first, so the text is never the first block.
        signature = rules.signature(request.body, request.messages)
        content = [{"type": "thinking", "thinking": "", "signature": signature}]
        content += [{"type": "text", "text": stop.text}] if stop.text else []
        content += calls
        if stop.reason == "pause_turn":
            self._paused.append(content)
        return web.json_response(
            {
                "type": "message",
                "id": f"msg_{len(self.requests)}",
                "role": "assistant",
                "model": request.model,
                "content": content,
                "stop_reason": stop.reason,
                "stop_sequence": None,
                "stop_details": {"type": "refusal"} if stop.reason == "refusal" else None,
                "usage": asdict(request.usage),
            }
        )


@functools.cache
def _validator(schema):
    return jsonschema.Draft202012Validator(json.loads(schema))


def _text_of(content):
    blocks = [b for b in rules.blocks_of(content) if b["type"] in ("text", "tool_result")]
    return "\n".join(b["text"] if "text" in b else _text_of(b["content"]) for b in blocks)


def _error(status, message, code=None, headers=None):
    error = {"type": ERROR_TYPES.get(status, "api_error"), "message": message}
    if code:
        error["details"] = {"error_code": code}
    return web.json_response({"type": "error", "error": error}, status=status, headers=headers)
