import asyncio
import io
import json
import logging
import traceback
from contextlib import aclosing
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pydantic import BaseModel, Field, create_model

from agents.config.keys import PricedModel, Tiers
from agents.llm import claude as model
from agents.llm.claude import Claude
from agents.llm.model import ModelFailed, Prompt
from agents.llm.transcript import Attachment, Said
from tests.loopback.claude import CutOff, Drop, Error, Hang, LoopbackClaude, Page, Stop

SONNET = Tiers().medium
HELLO = Prompt("You are the desk.", [], "Hello")
HI = {"reply": "Hi"}


class Fact(BaseModel):
    kind: Literal["device", "ticket"]
    value: str


Turn = create_model(
    "Turn",
    reply=(str, Field(max_length=50)),
    signal=(Literal["DONE", "ESCALATE"] | None, None),
    peer=(Literal["hr"] | None, None),
    cited=(list[int], []),
    facts=(list[Fact], []),
)


@pytest.fixture
async def claude():
    async with LoopbackClaude() as server:
        yield server


@pytest.fixture
async def client(claude):
    async with aclosing(Client(claude.api_key, claude.url)) as client:
        yield client


class Client(Claude):
    def __init__(self, *args):
        super().__init__(*args)
        self.spent = []

    aclose = Claude.close

    async def turn(self, prompt=HELLO, model=SONNET, seconds=30):
        return await self.ask(prompt, Turn, model=model, seconds=seconds, spent=self.spent.append)


def saved(kind, size=(8, 8)):
    file = io.BytesIO()
    Image.new("1", size).save(file, kind)
    return file.getvalue()


def kinds(request):
    return [block["type"] for block in request.messages[-1]["content"]]


async def test_a_reply_comes_back_typed_with_its_defaults(claude, client):
    claude.script({"reply": "Hi", "cited": [2]})
    assert await client.turn() == Turn(reply="Hi", cited=[2])
    (request,) = claude.requests
    assert (request.system, request.latest) == ("You are the desk.", "Hello")
    assert request.body["output_config"]["effort"] == "low"


@pytest.mark.parametrize("tier", ["small", "medium", "large"])
async def test_every_default_model_accepts_the_request(claude, client, tier):
    claude.script(HI)
    priced = getattr(Tiers(), tier)
    await client.check(priced)
    await client.turn(model=priced)
    assert [usage.model for usage in client.spent] == [priced.model]


async def test_choices_come_back_in_the_schema_s_letter_case_and_prose_is_untouched(claude, client):
    reply = {"reply": "done", "signal": "done", "peer": "HR"}
    claude.script(
        Stop("end_turn", json.dumps(reply | {"facts": [{"kind": "Device", "value": "HR"}]}))
    )
    assert await client.turn() == Turn(
        reply="done", signal="DONE", peer="hr", facts=[Fact(kind="device", value="HR")]
    )


async def test_each_turn_reads_the_earlier_history_from_the_cache(claude, client):
    claude.respond = lambda _: HI
    history = []
    for n in range(4):
        await client.turn(Prompt("rule " * 800, tuple(history), f"passages {n} " * 100))
        history += [Said("user", f"ask {n} " * 50), Said("assistant", f"say {n} " * 50)]
    first, *later = client.spent
    assert first.cache_read_tokens == 0
    for before, usage in zip(client.spent, later, strict=False):
        assert usage.cache_read_tokens == before.cache_read_tokens + before.cache_write_tokens
        assert (usage.cache_write_tokens, usage.input_tokens) == (150, 275)
    last = later[-1]
    microdollars = 275 * 2 + 150 * 2.5 + last.cache_read_tokens * 0.1 + last.output_tokens * 10
    assert last.cost_usd == pytest.approx(microdollars / 1e6)


texts = st.sampled_from(["", " \n", "\u00a0"]) | st.text(max_size=8)
histories = st.lists(st.builds(Said, st.sampled_from(["user", "assistant"]), texts), max_size=6)


@pytest.fixture(scope="module")
async def shared():
    async with LoopbackClaude() as claude, aclosing(Client(claude.api_key, claude.url)) as client:
        claude.respond = lambda _: HI
        yield claude, client


@settings(derandomize=True, deadline=None, max_examples=60)
@given(prompt=st.builds(Prompt, texts, histories, texts))
async def test_any_history_is_accepted_with_every_word_in_order(shared, prompt):
    claude, client = shared
    await client.turn(prompt)
    sent = iter(
        Said(message["role"], block["text"])
        for message in claude.requests[-1].messages
        for block in message["content"]
    )
    said = [*prompt.history, Said("user", prompt.latest)]
    assert all(each in sent for each in said if each.text.strip())


@pytest.mark.parametrize(
    ("replies", "code", "billed"),
    [
        ([Stop("refusal", json.dumps(HI))], "refusal", 1),
        ([CutOff()], "cut_off", 1),
        ([Stop("model_context_window_exceeded")], "cut_off", 1),
        ([Stop(None, json.dumps(HI))], "cut_off", 1),
        ([Stop("schema_enforcement_failed", json.dumps(HI))] * 2, "invalid_output", 2),
        ([Stop("tool_use"), Stop("stop_sequence", json.dumps(HI))], "invalid_output", 2),
        ([Stop("end_turn", "Hi"), {"reply": "long" * 50}], "invalid_output", 2),
        ([Error(400)], "rejected", 0),
        ([Error(402)], "spend_limit", 0),
        ([Error(403)], "unauthorised", 0),
        ([Error(429, "enforced_spend_limit_reached")], "spend_limit", 0),
        ([Error(429, "contract_spend_limit_reached")], "spend_limit", 0),
        ([Error(429)] * 3, "rate_limited", 0),
        ([Error(529)] * 3, "unavailable", 0),
        ([Error(500), Error(500), Drop()], "unavailable", 0),
        ([Page()], "unavailable", 0),
        ([Page('{"type": "mess', "application/json")], "unavailable", 0),
        ([Page("{}", "application/json")], "unavailable", 0),
    ],
)
async def test_a_failure_has_a_code_and_is_still_billed(claude, client, replies, code, billed):
    claude.script(*replies)
    with pytest.raises(ModelFailed) as failure:
        await client.turn()
    assert failure.value.code == code
    assert (len(claude.requests), len(client.spent)) == (len(replies), billed)


@pytest.mark.parametrize(
    "fault", [Error(529), Error(429), Stop("schema_enforcement_failed"), Stop("end_turn", "[]")]
)
async def test_a_passing_fault_is_retried(claude, client, fault):
    claude.script(fault, HI)
    assert (await client.turn()).reply == "Hi"
    assert claude.requests[0].messages == claude.requests[1].messages


async def test_a_paused_turn_is_sent_back_to_continue(claude, client):
    claude.script(Stop("pause_turn"), HI)
    assert (await client.turn()).reply == "Hi"
    assert claude.requests[1].messages[-1]["role"] == "assistant"


@pytest.mark.parametrize("fault", [Hang(), Error(429, retry_after=3600)])
async def test_the_deadline_covers_silence_and_long_waits(claude, client, fault):
    claude.respond = lambda _: fault
    with pytest.raises(ModelFailed, match="deadline"):
        await client.turn(seconds=0.1)


async def test_cancelling_a_call_is_not_a_failure_of_the_model(claude, client):
    def cancel(_):
        call.cancel()
        return Hang()

    claude.respond = cancel
    call = asyncio.create_task(client.turn())
    with pytest.raises(asyncio.CancelledError):
        await call


async def test_pictures_and_pdfs_come_before_the_question(claude, client):
    claude.script(HI)
    files = [
        Attachment("error.png", "image/png", saved("PNG")),
        Attachment("bill.pdf", "application/pdf", saved("PDF")),
    ]
    await client.turn(Prompt("", [], "What is this?", files))
    assert kinds(claude.requests[0]) == ["text", "image", "text", "document", "text"]


async def test_attachments_at_the_limits_fit_in_one_request(claude, client):
    claude.script(HI)
    largest = saved("PNG").ljust(model.MAX_ATTACHMENT_BYTES, b"\0")
    files = [Attachment("fine.png", "image/png", largest)] * model.MAX_ATTACHMENTS
    await client.turn(Prompt("", [], "", files))
    assert kinds(claude.requests[0]).count("image") == model.MAX_ATTACHMENTS


@pytest.mark.parametrize(
    "file",
    [
        Attachment("damaged", "application/pdf", b"%PDF-1.7 and no more"),
        Attachment("mislabelled", "image/jpeg", saved("PNG")),
        Attachment("tall", "image/png", saved("PNG", (1, 8001))),
    ],
    ids=lambda file: file.name,
)
async def test_a_file_that_claude_cannot_take_is_a_rejection(claude, client, file):
    with pytest.raises(ModelFailed, match="rejected"):
        await client.turn(Prompt("", [], "See this", [file]))
    assert len(claude.rejected) == 1


async def test_neither_logs_nor_errors_hold_text(claude, caplog):
    words = "my " + "salary"
    claude.script(*[{"reply": words * 20}] * 2)
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "anthropic")
    async with aclosing(Client(claude.api_key, claude.url)) as client:
        with pytest.raises(ModelFailed) as failure:
            await client.turn(Prompt("", [], words))
    assert words not in caplog.text + "".join(traceback.format_exception(failure.value))


async def test_credentials_in_the_environment_are_ignored(claude, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "stray")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "stray")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "authorization: Bearer stray\nx-api-key: stray")
    claude.script(HI)
    async with aclosing(Client(claude.api_key, claude.url)) as client:
        await client.turn()
    assert "stray" not in str(claude.requests[0].headers)


@pytest.mark.parametrize(
    ("key", "name", "code"),
    [
        ("wrong", SONNET.model, "unauthorised"),
        (LoopbackClaude.api_key, "claude-sonet-5-6", "unknown_model"),
        (LoopbackClaude.api_key, "claude-sonnet-4-5", "retired_model"),
        (LoopbackClaude.api_key, "claude-haiku-4-5", "unsupported_model"),
    ],
)
async def test_a_check_names_what_is_wrong_without_asking_anything(claude, key, name, code):
    async with aclosing(Client(key, claude.url)) as client:
        with pytest.raises(ModelFailed, match=code):
            await client.check(PricedModel(model=name, input=0, output=0, cache_read=0))
    assert not claude.requests
