"""The loopback is only worth testing against while it is as strict as Claude."""

import anthropic
import jsonschema
import pytest

from tests.loopback.claude import LoopbackClaude

USER = {"role": "user", "content": "Hello"}
ASSISTANT = {"role": "assistant", "content": "Hi"}
STRING = {"type": "string"}


def marked(text):
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}


def says(*blocks):
    return {"messages": [{"role": "user", "content": list(blocks)}]}


def shaped(fields, **extra):
    schema = {"type": "object", "properties": fields, "additionalProperties": False} | extra
    return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}


@pytest.fixture(scope="module")
async def sdk():
    async with anthropic.AsyncAnthropic(
        api_key=LoopbackClaude.api_key, base_url="http://127.0.0.1"
    ) as client:
        yield client


async def send(sdk, claude, body):
    return await sdk.with_options(base_url=claude.url).messages.create(
        model="claude-sonnet-5-6", max_tokens=100, messages=[USER], extra_body=body
    )


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"model": "claude-opus-4-1"}, "model"),
        ({"temperature": 0}, "temperature"),
        ({"thinking": {"type": "enabled", "budget_tokens": 1024}}, "thinking"),
        ({"tool_choice": {"type": "any"}}, "forced"),
        ({"messages": [USER, ASSISTANT]}, "prefill"),
        ({"messages": [ASSISTANT, USER]}, "first message"),
        (says({"type": "text", "text": " "}), "non-whitespace"),
        (says(*[marked("a")] * 4) | {"cache_control": {"type": "ephemeral"}}, "at most 4"),
        (says({"type": "search_result", "citations": {"enabled": True}}) | shaped({}), "citations"),
        (shaped({}, additionalProperties=True), "additionalProperties"),
        (shaped({"a": {"type": "integer", "minimum": 1}}), "minimum"),
        (shaped({"a": {"oneOf": [STRING]}}), "oneOf"),
        (shaped({"a": {"$ref": "#/$defs/A"}}, **{"$defs": {"A": {"$ref": "#/$defs/A"}}}), "recurs"),
        (shaped({f"f{n}": STRING for n in range(25)}), "optional"),
        (shaped({f"f{n}": {"type": ["string", "null"]} for n in range(17)}), "union"),
    ],
)
async def test_it_rejects_what_claude_rejects(sdk, body, reason):
    async with LoopbackClaude() as claude:
        with pytest.raises((anthropic.BadRequestError, anthropic.NotFoundError), match=reason):
            await send(sdk, claude, body)
    assert (len(claude.rejected), claude.requests) == (1, [])


async def test_a_scripted_reply_that_claude_could_not_give_fails_the_test(sdk):
    claude = await LoopbackClaude().__aenter__()
    claude.script({"b": "x"})
    with pytest.raises(anthropic.InternalServerError):
        await send(sdk, claude, shaped({"a": STRING}))
    with pytest.raises(jsonschema.ValidationError):
        await claude.__aexit__()


@pytest.mark.parametrize(
    ("size", "seconds_later", "blocks_later", "read"),
    [(512, 299, 19, 512), (511, 0, 1, 0), (512, 300, 1, 0), (512, 0, 20, 0)],
)
async def test_only_a_long_recent_nearby_prefix_is_read_from_the_cache(
    sdk, size, seconds_later, blocks_later, read
):
    times = iter([0, seconds_later])
    prefix = "word" * size
    later = [{"type": "text", "text": text} for text in [prefix, *["more"] * (blocks_later - 1)]]
    async with LoopbackClaude(clock=lambda: next(times)) as claude:
        claude.script({}, {})
        await send(sdk, claude, says(marked(prefix)))
        usage = (await send(sdk, claude, says(*later, marked("last")))).usage
    assert usage.cache_read_input_tokens == read
    assert usage.cache_creation_input_tokens == size + blocks_later - read
