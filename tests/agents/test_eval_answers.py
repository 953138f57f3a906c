import asyncio
import json

import pytest
from typer.testing import CliRunner

from bot.cli import app
from tests.harness import says
from tests.learning import HR, IT, write_desk
from tests.loopback.claude import LoopbackClaude

HISTORY = [{"user": "Set up the VPN on Windows", "assistant": "Use Company Portal."}]
ROWS = [
    {
        "question": "When is my laptop replaced?",
        "documents": "it/laptops.md",
        "evidence": "Three years!",
    },
    {"question": "qzxv?", "documents": ["pay.md"], "evidence": ["two days before payday"]},
    {"question": "Who won the cup?", "documents": [], "evidence": []},
    {
        "question": "and a Mac?",
        "documents": "vpn.md",
        "evidence": "Self Service",
        "history": HISTORY,
    },
]


@pytest.fixture
def run(tmp_path, tmp_path_factory):
    def run(rows, **env):
        desk = write_desk(tmp_path / "desk", it=IT, hr=HR)
        (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        command = ["eval", "answers", str(tmp_path / "rows.jsonl"), "--desk", str(desk), "--json"]
        env["DESK_DATA_DIR"] = str(tmp_path_factory.getbasetemp() / "trials")
        return CliRunner().invoke(app, command, env=env)

    return run


def test_with_no_key_it_measures_what_a_model_would_be_given_and_what_is_quoted(run):
    report = json.loads(run(ROWS).stdout)
    assert {miss["line"] for miss in report["misses"]} == {2}
    assert (report["in_first_request"], report["in_first_response"]) == (0.5, 0.5)
    assert (report["model_calls"], report["follow_up_in_request"]) == (1.5, 1)
    assert (report["offered_precision"], "judged_right" in report) == (1, False)


def test_a_row_with_documents_needs_evidence(run):
    result = run([{"question": "VPN?", "documents": ["vpn.md"]}])
    assert (result.exit_code, "line 1: `evidence`" in result.stderr) == (1, True)


async def test_with_a_key_it_states_the_cost_and_has_each_reply_judged(run, monkeypatch):
    def respond(request):
        if "verdict" not in request.schema["properties"]:
            return says("Three years.", ())
        right = "<message>When is my laptop" in request.latest
        return {"verdict": "right" if right else "wrong", "explanation": "Because."}

    monkeypatch.setattr("bot.cli.running.run", asyncio.run)  # signals need the main thread
    async with LoopbackClaude() as claude:
        claude.respond = respond
        keys = {"ANTHROPIC_API_KEY": claude.api_key, "ANTHROPIC_BASE_URL": claude.url}
        result = await asyncio.to_thread(run, ROWS, **keys)
    assert result.stderr.startswith(
        "Claude will answer and judge 4 rows, which should cost about $"
    )
    report = json.loads(result.stdout)
    assert (report["judged_right"], report["judged_abstains"]) == (1 / 3, 0)
    assert report["cost_usd"] > 0
    assert "`wrong`: Because." in [miss["got"] for miss in report["misses"]]
