"""Claude, through Anthropic's SDK."""

import asyncio
import base64
import functools
import json
import logging
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

import anthropic
from anthropic.types import Message
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import WithDefaultSchema

from agents import tracing
from agents.config.keys import PricedModel
from agents.llm import providers
from agents.llm.model import (
    MAX_OUTPUT_TOKENS,
    Json,
    Model,
    ModelFailed,
    Prompt,
    T,
    Tool,
    ToolReply,
    ToolRequest,
    Usage,
    Wanted,
)
from agents.llm.providers import Bedrock, Vertex
from agents.llm.transcript import Attachment
from agents.text import clean

MEDIA_TYPES = frozenset({"application/pdf", "image/gif", "image/jpeg", "image/png", "image/webp"})
# Together, and as base64, these stay inside the 32 MB that a request may hold.
MAX_ATTACHMENT_BYTES = 5 * 1024 * 1024
MAX_ATTACHMENTS = 4

ATTEMPTS = 2  # at a reply that fits the schema; the SDK retries faults of transport by itself
BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
STATUS_CODES = {
    400: "rejected",
    401: "unauthorised",
    402: "spend_limit",
    403: "unauthorised",
    404: "unknown_model",
    413: "rejected",
    429: "rate_limited",
}

logger = logging.getLogger(__name__)


class _Bare(GenerateJsonSchema):
    """Without titles and defaults, which would be paid for on every call and say nothing."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def default_schema(self, schema: WithDefaultSchema) -> Json:
        return self.generate_inner(schema["schema"])


class _Hello(BaseModel):
    reply: str


class Claude(Model):
    def __init__(self, account: str | Bedrock | Vertex, base_url: str | None = None) -> None:
        """`account` is a key for Anthropic's own API, or a cloud that serves Claude."""
        logging.getLogger("anthropic").setLevel(logging.INFO)  # its debug lines hold whole prompts
        self._provider = providers.Anthropic(account) if isinstance(account, str) else account
        self.provider = self._provider.name
        # The SDK's own spans would repeat ours, and know of no agent or tier.
        self._client = self._provider.client(
            base_url, open_telemetry=False, middleware=[_stop_at_spend_limit]
        )

    async def step(
        self,
        prompt: Prompt,
        schema: type[T],
        *,
        model: PricedModel,
        seconds: float,
        spent: Callable[[Usage], None],
        max_tokens: int = MAX_OUTPUT_TOKENS,
        tier: str = "",
        agent: str = "",
    ) -> T | Wanted:
        request: Json = _request(prompt) | {"max_tokens": max_tokens}
        given = len(request["messages"])
        async with _deadline(seconds):
            for _ in range(ATTEMPTS):
                message, usage = await self._traced(request, schema, model, tier, agent)
                spent(usage)
                match message.stop_reason:
                    case "end_turn":
                        with suppress(ValueError):
                            return _parse(message, schema)
                    case "tool_use" if requests := _tool_requests(message):
                        return Wanted(requests, [*request["messages"][given:], message.to_param()])
                    case "pause_turn":
                        request["messages"].append(message.to_param())
                    case "refusal":
                        raise ModelFailed("refusal")
                    case "max_tokens" | "model_context_window_exceeded" | None:
                        raise ModelFailed("cut_off")
                if message.stop_reason != "pause_turn":
                    model = model.harder(1)
        raise ModelFailed("invalid_output")

    async def check(self, model: PricedModel) -> None:
        """Raise `ModelFailed` unless this key can use this model as `ask` does.

        It is free at Anthropic. The clouds describe no models, so there it costs a few tokens.
        """
        if not isinstance(self._client, anthropic.AsyncAnthropic):
            async with _deadline(15):
                await self._send(_request(Prompt("", (), "Hi")) | {"max_tokens": 16}, _Hello, model)
            return
        async with _deadline(15), _translated():
            found = await self._client.models.retrieve(model.model)
        if not isinstance(found, anthropic.types.ModelInfo):
            raise ModelFailed("unavailable")
        if found.lifecycle == "retired":
            raise ModelFailed("retired_model")
        can = found.capabilities
        effort = can and getattr(can.effort, model.effort)
        if can and not (can.structured_outputs.supported and effort and effort.supported):
            raise ModelFailed("unsupported_model")

    async def close(self) -> None:
        await self._client.close()

    async def _traced(
        self, request: Json, schema: type[BaseModel], model: PricedModel, tier: str, agent: str
    ) -> tuple[Message, Usage]:
        about = {
            "gen_ai.provider.name": self._provider.convention,
            "gen_ai.request.model": model.model,
            "desk.tier": tier,
            "desk.effort": model.effort,
        }
        with tracing.operation("chat", model.model, agent, about) as span:
            message = await self._send(request, schema, model)
            usage = _usage(message, model, tier)
            span.set_attributes(
                {
                    "gen_ai.response.finish_reasons": [str(message.stop_reason)],
                    "gen_ai.usage.input_tokens": usage.tokens - usage.output_tokens,
                    "gen_ai.usage.output_tokens": usage.output_tokens,
                    "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
                    "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
                    "desk.cost_usd": usage.cost_usd,
                }
            )
            return message, usage

    async def _send(self, request: Json, schema: type[BaseModel], model: PricedModel) -> Message:
        async with _translated():
            message = await self._client.messages.create(
                model=model.model,
                output_config={
                    "effort": model.effort,
                    "format": {"type": "json_schema", "schema": json_schema(schema)},
                },
                **request,
            )
        # The SDK passes on whatever comes with a 200, a proxy's sign-in page included.
        if not isinstance(message, Message) or not message.usage:
            raise ModelFailed("unavailable")
        return message


@asynccontextmanager
async def _deadline(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise ModelFailed("deadline") from None


@asynccontextmanager
async def _translated() -> AsyncIterator[None]:
    """The SDK's errors can quote the request, so only their codes go any further."""
    try:
        yield
    except anthropic.APIStatusError as error:
        logger.warning(
            "model.error",
            extra={
                "status": error.status_code,
                "error_code": error.error_code or error.type,
                "request_id": error.request_id,
            },
        )
        raise ModelFailed(STATUS_CODES.get(error.status_code, "unavailable")) from None
    except (anthropic.APIError, json.JSONDecodeError):
        raise ModelFailed("unavailable") from None
    except Exception as error:
        if providers.is_about_credentials(error):
            raise ModelFailed("unauthorised") from None
        raise


async def _stop_at_spend_limit(
    request: anthropic.APIRequest, call_next: anthropic.AsyncCallNext
) -> anthropic.AsyncAPIResponse[Any]:
    """A spending cap is a 429 too, which the SDK would wait for and retry."""
    response = await call_next(request)
    if response.status_code == 429:
        with suppress(ValueError):
            match await response.json():
                case {"error": {"details": {"error_code": str(code)}}} if "spend_limit" in code:
                    raise ModelFailed("spend_limit")
    return response


def _request(prompt: Prompt) -> Json:
    """The prompt as Claude takes it: no blank text, and turns that alternate from a user's."""
    blocks = [(said.role, _text(said.text)) for said in prompt.history if said.text.strip()]
    if blocks:
        blocks[-1][1].update(BREAKPOINT)
        if blocks[0][0] == "assistant":
            blocks.insert(0, ("user", _text("(Earlier messages are not shown.)")))
    if prompt.evidence:
        blocks += [("user", _text(batch)) for batch in prompt.evidence]
        blocks[-1][1].update(BREAKPOINT)
    blocks += [("user", block) for block in _attached(prompt.attachments)]
    blocks.append(("user", _text(prompt.latest if prompt.latest.strip() else "(No text.)")))

    messages: list[Json] = []
    for role, block in blocks:
        if not messages or messages[-1]["role"] != role:
            messages.append({"role": role, "content": []})
        messages[-1]["content"].append(block)
    system = [_text(prompt.system) | BREAKPOINT] if prompt.system.strip() else anthropic.omit
    for round in prompt.rounds:
        results = [_tool_result(reply) for reply in round.replies]
        messages += [*round.wanted.turns, {"role": "user", "content": results}]
    if prompt.rounds:
        messages[-1]["content"][-1].update(BREAKPOINT)
    request: Json = {"system": system, "messages": messages}
    if prompt.tools:
        request["tools"] = [_tool(tool) for tool in prompt.tools]
        if prompt.final:  # the tools stay, since the thinking so far is signed over them
            request["tool_choice"] = {"type": "none"}
    return request


def _tool(tool: Tool) -> Json:
    """Not strict: that allows few tools and few keywords, and the gateway validates anyway."""
    schema = {k: v for k, v in tool.schema.items() if k not in ("anyOf", "oneOf", "allOf")}
    return {"name": tool.name, "description": tool.description, "input_schema": schema}


def _tool_result(reply: ToolReply) -> Json:
    block = {"type": "tool_result", "tool_use_id": reply.id, "content": reply.text}
    return block | {"is_error": not reply.ok}


def _tool_requests(message: Message) -> list[ToolRequest]:
    return [
        ToolRequest(b.id, clean(b.name), clean(b.input))
        for b in message.content
        if b.type == "tool_use"
    ]


def _attached(attachments: Sequence[Attachment]) -> Iterator[Json]:
    for file in attachments:
        yield _text(f"(Attached: {json.dumps(file.name, ensure_ascii=False)})")
        yield _media(file)


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _media(file: Attachment) -> Json:
    data = base64.b64encode(file.data).decode()
    return {
        "type": "document" if file.media_type == "application/pdf" else "image",
        "source": {"type": "base64", "media_type": file.media_type, "data": data},
    }


@functools.lru_cache(maxsize=512)
def json_schema(schema: type[BaseModel]) -> Json:
    return anthropic.transform_schema(schema.model_json_schema(schema_generator=_Bare))


def _parse(message: Message, schema: type[T]) -> T:
    reply = json.loads("".join(block.text for block in message.content if block.type == "text"))
    root = json_schema(schema)
    return schema.model_validate(_recased(clean(reply), root, root.get("$defs", {})))


def _recased(value: Any, node: Json, definitions: Json) -> Any:
    """Claude may change the letter case of an enum's value. Put the schema's own back."""
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    for option in node.get("anyOf", ()):
        value = _recased(value, option, definitions)
    choices = [node["const"]] if "const" in node else node.get("enum", ())
    match value:
        case dict():
            fields = node.get("properties", {})
            return {k: _recased(v, fields.get(k, {}), definitions) for k, v in value.items()}
        case list():
            return [_recased(item, node.get("items", {}), definitions) for item in value]
        case str() if value not in choices:
            return next((c for c in choices if str(c).casefold() == value.casefold()), value)
    return value


def _usage(message: Message, model: PricedModel, tier: str) -> Usage:
    used = message.usage
    read, written = used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0
    usage = Usage(model.model, used.input_tokens, used.output_tokens, read, written, 0, tier)
    return replace(usage, cost_usd=usage.cost_on(model))
