"""What the Messages API refuses, and how it bills, as Anthropic documents them."""

import base64
import hashlib
import io
import json
import math
import re
from collections import Counter
from dataclasses import dataclass

import pypdfium2
from PIL import Image

API_VERSION = "2026-10-21"
MAX_REQUEST_BYTES = 32_000_000


@dataclass(frozen=True)
class Model:
    lifecycle: str = "active"
    effort: bool = True
    forced_tools: bool = False
    shortest_cached: int = 512
    context: int = 1_000_000


MODELS = {
    "claude-haiku-5-5": Model(forced_tools=True),
    "claude-sonnet-5-5": Model(),
    "claude-sonnet-5-6": Model(),
    "claude-opus-5-5": Model(),
    "claude-opus-5-6": Model(),
    "claude-fable-5-2": Model(),
    "claude-haiku-4-5": Model(
        effort=False, forced_tools=True, shortest_cached=4096, context=200_000
    ),
    "claude-sonnet-4-5": Model("retired"),
    "claude-opus-4-1": Model("retired"),
}
PARAMETERS = {
    *("model", "max_tokens", "messages", "system", "output_config", "cache_control", "metadata"),
    *("stop_sequences", "stream", "thinking", "tools", "tool_choice", "service_tier"),
}
BLOCK_KEYS = {
    "text": {"text"},
    "thinking": {"thinking", "signature"},
    "image": {"source"},
    "document": {"source", "title", "context", "citations"},
    "search_result": {"source", "title", "content", "citations"},
    "tool_use": {"id", "name", "input"},
    "tool_result": {"tool_use_id", "content", "is_error"},
}
ANNOTATIONS = {"title", "description", "default", "$defs", "definitions"}
KEYWORDS = ANNOTATIONS | {
    *("type", "properties", "required", "additionalProperties", "items", "minItems"),
    *("enum", "const", "anyOf", "allOf", "$ref", "format", "pattern"),
}
FORMATS = {
    *("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")
}
IMAGE_TYPES = {"image/gif", "image/jpeg", "image/png", "image/webp"}
MEDIA_TOKENS = 1600  # about a full-size picture; a PDF is counted as one too


class Refused(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise Refused(message, status)


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def prompt_blocks(body):
    """Each (role, block) in the order in which Claude reads and caches them."""
    return [
        *(("tool", tool) for tool in body.get("tools", [])),
        *(("system", block) for block in blocks_of(body.get("system") or [])),
        *((m["role"], block) for m in body["messages"] for block in blocks_of(m["content"])),
    ]


def schema_of(body):
    return (body.get("output_config", {}).get("format") or {}).get("schema")


def check(body, paused):
    """Raise `Refused` where Claude would. `paused` holds the replies that may be continued."""
    require({"model", "max_tokens", "messages"} <= body.keys(), "a required field is missing")
    require(not (extra := body.keys() - PARAMETERS), f"{extra}: extra inputs are not permitted")
    model = MODELS.get(body["model"])
    require(model and model.lifecycle != "retired", f"model: {body['model']}", 404)
    _check_options(body, model)
    _check_turns(body["messages"], paused)
    _check_tools(body)
    _check_thinking(body)
    blocks = prompt_blocks(body)
    for role, block in blocks:
        if role != "tool":
            _check_block(role, block)
    marks = sum("cache_control" in part for part in [body, *(block for _, block in blocks)])
    require(marks <= 4, "at most 4 blocks may have cache_control")
    require(sum(block_tokens(b) for _, b in blocks) <= model.context, "prompt is too long")
    require(sum(b.get("type") == "image" for _, b in blocks) <= 600, "too many images")
    schemas = [tool["input_schema"] for tool in body.get("tools", []) if tool.get("strict")]
    require(len(schemas) <= 20, "too many strict tools")
    if (schema := schema_of(body)) is not None:
        cited = any((block.get("citations") or {}).get("enabled") for _, block in blocks)
        require(not cited, "citations cannot be combined with output_config.format")
        schemas.append(schema)
    counts = sum((_check_schema(root, root) for root in schemas), Counter())
    require(counts["optional"] <= 24, "schemas have too many optional parameters")
    require(counts["union"] <= 16, "schemas have too many parameters with union types")


def _check_options(body, model):
    require(1 <= body["max_tokens"] <= 128_000, "max_tokens is out of range")
    require(body.get("thinking", {"type": "adaptive"})["type"] == "adaptive", "thinking.type")
    forced = body.get("tool_choice", {}).get("type") in ("any", "tool")
    require(model.forced_tools or not forced, "this model does not support forced tool_choice")
    config = body.get("output_config", {})
    require(config.keys() <= {"effort", "format"}, "output_config: extra inputs")
    if effort := config.get("effort"):
        require(model.effort, "this model does not support effort")
        require(effort in ("low", "medium", "high", "xhigh", "max"), "unknown effort")
    if form := config.get("format"):
        require(form.get("type") == "json_schema" and "schema" in form, "output_config.format")


def _check_turns(messages, paused):
    require(messages, "at least one message is required")
    require(all(m["role"] in ("user", "assistant", "system") for m in messages), "unknown role")
    require(all(m["content"] for m in messages), "messages must have non-empty content")
    require(messages[0]["role"] == "user", "the first message must use the user role")
    last = messages[-1]
    require(last["role"] != "assistant" or last["content"] in paused, "prefill is not supported")


def signature(body, earlier):
    """What a thinking block is signed over. Cache markers may move."""
    blocks = prompt_blocks(body | {"messages": earlier})
    bare = [(role, {k: v for k, v in b.items() if k != "cache_control"}) for role, b in blocks]
    return hashlib.sha256(json.dumps(bare, sort_keys=True).encode()).hexdigest()[:16]


def _check_thinking(body):
    for number, message in enumerate(body["messages"]):
        for block in blocks_of(message["content"]):
            if block.get("type") == "thinking":
                signed = signature(body, body["messages"][:number])
                require(block["signature"] == signed, "what precedes a thinking block has changed")


def _check_tools(body):
    names = [tool["name"] for tool in body.get("tools", [])]
    require(len(names) == len(set(names)), "tool names must be unique")
    require(names or "tool_choice" not in body, "tool_choice needs tools")
    for tool in body.get("tools", []):
        require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]), "tools.name")
        schema = tool["input_schema"]
        require(schema.get("type") == "object", "input_schema.type must be object")
        require(not schema.keys() & {"anyOf", "oneOf", "allOf"}, "input_schema: top-level union")
    waiting = set()
    for message in body["messages"]:
        blocks = blocks_of(message["content"])
        answered = {b["tool_use_id"] for b in blocks if b.get("type") == "tool_result"}
        require(answered == waiting, "each tool_use needs a tool_result in the next message")
        waiting = {b["id"] for b in blocks if b.get("type") == "tool_use"}


def _check_block(role, block):
    kind = block.get("type")
    require(kind in BLOCK_KEYS, f"unknown block type {kind}")
    extra = block.keys() - BLOCK_KEYS[kind] - {"type", "cache_control"}
    require(not extra, f"{kind}.{extra}: extra inputs are not permitted")
    if mark := block.get("cache_control"):
        valid = mark.get("type") == "ephemeral" and mark.get("ttl", "5m") in ("5m", "1h")
        require(valid, "cache_control is invalid")
    if kind == "text":
        require(block["text"].strip(), "text content blocks must contain non-whitespace text")
    if kind in ("image", "document", "search_result"):
        require(role == "user", f"{kind} blocks belong in user turns")
    if kind in ("image", "document") and block["source"]["type"] == "base64":
        try:
            (_check_image if kind == "image" else _check_pdf)(block["source"])
        except (ValueError, OSError, pypdfium2.PdfiumError):
            raise Refused(f"could not process {kind}") from None


def _check_image(source):
    require(source["media_type"] in IMAGE_TYPES, "unsupported image media_type")
    require(len(source["data"]) <= 10 * 1024 * 1024, "image exceeds 10 MB")
    image = Image.open(io.BytesIO(base64.b64decode(source["data"], validate=True)))
    require(image.get_format_mimetype() == source["media_type"], "image does not match media_type")
    require(max(image.size) <= 8000, "image dimensions exceed 8000 pixels")


def _check_pdf(source):
    require(source["media_type"] == "application/pdf", "unsupported document media_type")
    with pypdfium2.PdfDocument(base64.b64decode(source["data"], validate=True)) as pdf:
        require(len(pdf) <= 600, "a PDF may have at most 600 pages")


def _check_schema(node, root, inside=()):
    """Check one schema, and count its optional and union-typed parameters."""
    require(not (extra := node.keys() - KEYWORDS), f"schema: {extra} is not supported")
    if reference := node.get("$ref"):
        require(reference not in inside, "schema: recursion is not supported")
        found = re.fullmatch(r"#/(\$defs|definitions)/(.+)", reference)
        require(found and found[2] in root.get(found[1], {}), f"schema: cannot resolve {reference}")
        return _check_schema(root[found[1]][found[2]], root, (*inside, reference))
    require(node.keys() & {"type", "enum", "const", "anyOf", "allOf"}, "schema: no type")
    if "anyOf" in node:
        require(node.keys() - ANNOTATIONS == {"anyOf"}, "schema: anyOf must stand alone")
    if node.get("type") == "object":
        require(node.get("additionalProperties") is False, "schema: additionalProperties")
    choices = node.get("enum", [node.get("const")])
    require(choices and not any(isinstance(c, dict | list) for c in choices), "schema: enum")
    require(node.get("minItems", 0) in (0, 1), "schema: minItems must be 0 or 1")
    require(node.get("format", "date") in FORMATS, "schema: unsupported format")
    require(not re.search(r"\(\?<?[=!]|\\[bB1-9]", node.get("pattern", "")), "schema: pattern")
    fields = node.get("properties", {})
    counts = Counter(
        optional=len(fields.keys() - node.get("required", [])),
        union=sum("anyOf" in f or isinstance(f.get("type"), list) for f in fields.values()),
    )
    children = [*fields.values(), *node.get("anyOf", []), *node.get("allOf", [])]
    children += [node["items"]] if "items" in node else []
    return sum((_check_schema(child, root, inside) for child in children), counts)


def tokens(text):
    """An estimate, since Claude's tokenizer is not public: four characters a token."""
    return math.ceil(len(text) / 4)


def block_tokens(block):
    if block.get("type") in ("image", "document"):
        return MEDIA_TOKENS
    return tokens(block.get("text") or json.dumps(block))


@dataclass
class Usage:
    input_tokens: int
    cache_creation_input_tokens: int
    cache_read_input_tokens: int
    output_tokens: int = 0


class PromptCache:
    """Entries are written at breakpoints only, and found from a breakpoint up to 20 blocks on."""

    def __init__(self, clock):
        self._clock = clock
        self._entries = {}  # the digest of a prefix: (when last used, seconds it lives)

    def bill(self, body):
        now = self._clock()
        digests, sizes, marks = self._prefixes(body)
        nearby = {i for mark in marks for i in range(max(0, mark - 19), mark + 1)}
        hit = max((i for i in nearby if self._is_live(digests[i], now)), default=None)
        read = 0
        if hit is not None:
            read = sizes[hit]
            self._entries[digests[hit]] = (now, self._entries[digests[hit]][1])
        cached = read
        for i, seconds in marks.items():
            if sizes[i] >= MODELS[body["model"]].shortest_cached:
                self._entries[digests[i]] = (now, seconds)
                cached = max(cached, sizes[i])
        return Usage(sizes[-1] - cached, cached - read, read)

    def _is_live(self, digest, now):
        used, seconds = self._entries.get(digest, (now, 0))
        return now - used < seconds

    @staticmethod
    def _prefixes(body):
        # The output format becomes part of the system prompt, so changing it empties the cache.
        schema = json.dumps(schema_of(body)) if schema_of(body) else ""
        digest, size = hashlib.sha256((body["model"] + schema).encode()), tokens(schema)
        digests, sizes, marks = [], [], {}
        blocks = prompt_blocks(body)
        for i, (role, block) in enumerate(blocks):
            content = {key: value for key, value in block.items() if key != "cache_control"}
            digest.update(json.dumps([role, content]).encode())
            size += block_tokens(content)
            digests.append(digest.digest())
            sizes.append(size)
            if mark := block.get("cache_control") or (
                i == len(blocks) - 1 and body.get("cache_control")
            ):
                marks[i] = 3600 if mark.get("ttl") == "1h" else 300
        return digests, sizes, marks
