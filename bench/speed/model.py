"""A simulated Claude that is equally able for every system: it knows each message's label.

It keeps the loopback model's rules and billing. Unlike that model it sends no thinking blocks,
which Claude would refuse to take back from the peers after a handoff.
"""

import asyncio
import collections
import contextlib
import itertools
import json
import re
import time
from collections.abc import AsyncIterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from aiohttp import web

from agents.config.registry import ORCHESTRATOR
from bench.speed.workload import SPECIALISTS, Question
from tests.loopback import claude_rules as rules
from tests.loopback.claude import Request

Json = dict[str, Any]

API_KEY = "loopback-key"
AGENT = re.compile(rf"You are ({'|'.join((ORCHESTRATOR, *SPECIALISTS))})\b")
MESSAGE = re.compile(r".*<message>(.*)</message>", re.DOTALL)  # the last: passages may hold others


@dataclass(frozen=True)
class Pace:
    first_token_seconds: float
    tokens_per_second: float


STATED, INSTANT = Pace(0.6, 80), Pace(0, float("inf"))


class Model:
    def __init__(self, questions: Mapping[str, Question]) -> None:
        self.pace = INSTANT
        self.calls: dict[Question, list[rules.Usage]] = collections.defaultdict(list)
        self.faults: list[Exception] = []
        self._questions = questions
        self._cache = rules.PromptCache(time.monotonic)
        self._ids = itertools.count()

    @contextlib.asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        app = web.Application(client_max_size=rules.MAX_REQUEST_BYTES)
        app.router.add_post("/v1/messages", self._serve)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
            yield f"http://127.0.0.1:{runner.addresses[0][1]}"
        finally:
            await runner.cleanup()

    async def _serve(self, http: web.Request) -> web.Response:
        request = Request(await http.json(), {})
        try:
            rules.check(request.body, [])
            question = self._asked(request)
            block = self._reply(request, question)
        except Exception as fault:
            self.faults.append(fault)
            error = {"type": "invalid_request_error", "message": repr(fault)}
            return web.json_response({"type": "error", "error": error}, status=400)
        usage = self._cache.bill(request.body)
        usage.output_tokens = rules.block_tokens(block)
        self.calls[question].append(usage)
        writing = usage.output_tokens / self.pace.tokens_per_second
        await asyncio.sleep(self.pace.first_token_seconds + writing)
        return web.json_response(
            {
                "type": "message",
                "id": f"msg_{next(self._ids)}",
                "role": "assistant",
                "model": request.model,
                "content": [block],
                "stop_reason": "end_turn" if "text" in block else "tool_use",
                "stop_sequence": None,
                "usage": asdict(usage),
            }
        )

    def _asked(self, request: Request) -> Question:
        blocks = rules.prompt_blocks(request.body)
        text = [block["text"] for role, block in blocks if role == "user" and "text" in block][-1]
        return self._questions[found[1] if (found := MESSAGE.match(text)) else text]

    def _reply(self, request: Request, question: Question) -> Json:
        if not request.system:  # the floor
            return {"type": "text", "text": question.answer}
        mine = AGENT.findall(request.system)[0] == question.agent
        if request.schema:
            return {"type": "text", "text": json.dumps(_proposal(request, question, mine=mine))}
        if not mine:
            return self._use(request, f"transfer_to_{question.agent}")
        if "search" in request.tools and not _has_searched(request):
            return self._use(request, "search", query=question.text)
        return {"type": "text", "text": question.answer}

    def _use(self, request: Request, tool: str, **arguments: str) -> Json:
        name = request.tools[tool]["name"]
        return {
            "type": "tool_use",
            "id": f"t{next(self._ids):06}",
            "name": name,
            "input": arguments,
        }


def _has_searched(request: Request) -> bool:
    if not request.results:
        return False
    return any(block.get("name") == "search" for block in request.messages[-2]["content"])


def _proposal(request: Request, question: Question, *, mine: bool) -> Json:
    """What Deskhand's prompt asks for, as far as its schema has a place for it."""
    if mine:
        wanted: Json = {"reply": question.answer, "cited": [1] * ("<passage>" in request.latest)}
        if len(request.messages) == 1:
            wanted["facts"] = [f"subject: {question.text.split()[-1]}"]
    else:
        wanted = {"signal": "TOPIC_SHIFT", "to": question.agent}
    return {key: wanted[key] for key in request.schema["properties"] if key in wanted}
