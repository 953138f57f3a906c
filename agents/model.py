"""Claude: a prompt goes in, and a validated reply or a short reason for failure comes out."""

import asyncio
import base64
import functools
import json
import logging
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import anthropic
from anthropic.types import Message
from pydantic import BaseModel

from agents.config import PricedModel
from agents.transcript import Attachment, Said

MEDIA_TYPES = frozenset({"application/pdf", "image/gif", "image/jpeg", "image/png", "image/webp"})
# Together, and as base64, these stay inside the 32 MB that a request may hold.
MAX_ATTACHMENT_BYTES = 5 * 1024 * 1024
MAX_ATTACHMENTS = 4

API_URL = "https://api.anthropic.com"
MAX_OUTPUT_TOKENS = 8192  # thinking counts against it
CACHE_WRITE_PREMIUM = 1.25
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

T = TypeVar("T", bound=BaseModel)
Json = dict[str, Any]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prompt:
    """`system` and `history` are cached from turn to turn. What changes belongs in `latest`."""

    system: str
    history: Sequence[Said]
    latest: str
    attachments: Sequence[Attachment] = ()


@dataclass(frozen=True)
class Usage:
    model: str
    input_tokens: int  # those neither read from the cache nor written to it
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_usd: float


class ModelFailed(Exception):
    """There is no usable reply. The code is safe to log and store: it never holds anyone's text."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


class Claude:
    provider = "Anthropic"

    def __init__(self, api_key: str, base_url: str | None) -> None:
        logging.getLogger("anthropic").setLevel(logging.INFO)  # its debug lines hold whole prompts
        # Each argument shuts out an ANTHROPIC_* variable that the SDK would otherwise obey.
        credentials: Json = {"Authorization": f"Bearer {api_key}", "X-Api-Key": anthropic.omit}
        self._client = anthropic.AsyncAnthropic(
            api_key=api_key,
            base_url=base_url or API_URL,
            default_headers=credentials,
            open_telemetry={"traces": {"content_mode": "metadata_only"}},
            middleware=[_stop_at_spend_limit],
        )

    async def ask(
        self,
        prompt: Prompt,
        schema: type[T],
        *,
        model: PricedModel,
        seconds: float,
        spent: Callable[[Usage], None],
    ) -> T:
        """Reply within `seconds`, retries included. `spent` hears of every billed response."""
        async with _deadline(seconds):
            return await self._reply(_request(prompt), schema, model, spent)

    async def check(self, model: str) -> None:
        """Raise `ModelFailed` unless this key can use this model as `ask` does. It is free."""
        async with _deadline(15), _translated():
            found = await self._client.models.retrieve(model)
        if not isinstance(found, anthropic.types.ModelInfo):
            raise ModelFailed("unavailable")
        if found.lifecycle == "retired":
            raise ModelFailed("retired_model")
        can = found.capabilities
        if can and not (can.structured_outputs.supported and can.effort.low.supported):
            raise ModelFailed("unsupported_model")

    async def close(self) -> None:
        await self._client.close()

    async def _reply(
        self, request: Json, schema: type[T], model: PricedModel, spent: Callable[[Usage], None]
    ) -> T:
        for _ in range(ATTEMPTS):
            message = await self._send(request, schema, model)
            spent(_usage(message, model))
            match message.stop_reason:
                case "end_turn":
                    with suppress(ValueError):
                        return _parse(message, schema)
                case "pause_turn":
                    request["messages"].append(message.to_param())
                case "refusal":
                    raise ModelFailed("refusal")
                case "max_tokens" | "model_context_window_exceeded" | None:
                    raise ModelFailed("cut_off")
        raise ModelFailed("invalid_output")

    async def _send(self, request: Json, schema: type[BaseModel], model: PricedModel) -> Message:
        async with _translated():
            message = await self._client.messages.create(
                model=model.model,
                max_tokens=MAX_OUTPUT_TOKENS,
                output_config={
                    "effort": "low",
                    "format": {"type": "json_schema", "schema": _json_schema(schema)},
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
    blocks += [("user", block) for block in _attached(prompt.attachments)]
    blocks.append(("user", _text(prompt.latest if prompt.latest.strip() else "(No text.)")))

    messages: list[Json] = []
    for role, block in blocks:
        if not messages or messages[-1]["role"] != role:
            messages.append({"role": role, "content": []})
        messages[-1]["content"].append(block)
    system = [_text(prompt.system) | BREAKPOINT] if prompt.system.strip() else anthropic.omit
    return {"system": system, "messages": messages}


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
def _json_schema(schema: type[BaseModel]) -> Json:
    return anthropic.transform_schema(schema)


def _parse(message: Message, schema: type[T]) -> T:
    reply = json.loads("".join(block.text for block in message.content if block.type == "text"))
    root = _json_schema(schema)
    return schema.model_validate(_recased(reply, root, root.get("$defs", {})))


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


def _usage(message: Message, model: PricedModel) -> Usage:
    used = message.usage
    read, written = used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0
    microdollars = (
        (used.input_tokens + written * CACHE_WRITE_PREMIUM) * model.input
        + read * model.cache_read
        + used.output_tokens * model.output
    )
    return Usage(
        model.model, used.input_tokens, used.output_tokens, read, written, microdollars / 1e6
    )
