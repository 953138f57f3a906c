import asyncio
import dataclasses
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.config import folder
from agents.tools import gateway as limits
from agents.tools.gateway import Call, Gateway, ToolRefused
from knowledge.articles import Article
from tests.agents.toolshed import CHRIS, EMMA, LOOK_UP, TOOLS, caller, desk
from tests.loopback import mcp_server

ROOT = Path(__file__).parents[2]
REMOTE = {
    "days": {"server": "hris", "remote_name": "balance", "identity": "employee", **LOOK_UP},
    "book_leave": {"server": "hris", "identity": "employee"},
    "process": {"server": "hris", **LOOK_UP},
    "crash": {"server": "hris"},
}


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger"


@pytest.fixture
async def gateway(ledger):
    environ = {"PEOPLE_LEDGER": str(ledger), "OTHER": "theirs", "TOKEN": mcp_server.TOKEN}
    async with Gateway(environ) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    return desk(tmp_path_factory.mktemp("desk"), credentials={"LEDGER": "PEOPLE_LEDGER"})


def served(path, tools=REMOTE, **more):
    servers = {"hris": {"command": mcp_server.COMMAND, "seconds": 60}}
    credentials = {"LEDGER": "PEOPLE_LEDGER"}
    return desk(path / "desk", tools=tools, servers=servers, credentials=credentials, **more)


async def use(gateway, registry, tool, who=None, /, **arguments):
    who = who or caller(registry)
    call = await gateway.prepare(registry, who, tool, arguments)
    return await gateway.run(registry, who, call, approved=True)


async def refusal(attempt):
    with pytest.raises(ToolRefused) as refused:
        await attempt
    return refused.value.code


async def test_a_tool_needs_the_agent_the_person_and_the_task_to_allow_it(gateway, tmp_path):
    tools = {"echo": TOOLS["echo"] | {"audience": "S01MANAGERS"}}
    registry = desk(tmp_path, tools=tools, uses=["balance", "echo"])
    manager = caller(registry, groups=["S01MANAGERS"])
    narrowed = dataclasses.replace(manager, scopes=frozenset({"echo", "payroll"}))
    for who, offered in [
        (manager, ["balance", "echo"]),
        (caller(registry), ["balance"]),
        (narrowed, ["echo"]),
    ]:
        assert [spec.name for spec in await gateway.offered(registry, who)] == offered
    assert await refusal(use(gateway, registry, "payroll", narrowed)) == "unlisted"
    assert await refusal(use(gateway, registry, "echo", text="x")) == "audience"
    assert await refusal(use(gateway, registry, "balance", narrowed)) == "not_delegated"


async def test_code_supplies_the_identity_and_no_model_sees_it(gateway, registry):
    assert "employee" not in str(
        [s.schema for s in await gateway.offered(registry, caller(registry))]
    )
    assert "17 days" in (await use(gateway, registry, "balance")).text
    assert await refusal(use(gateway, registry, "balance", employee=CHRIS)) == "identity"
    assert await refusal(use(gateway, registry, "balance", caller(registry, ""))) == "identity"
    forged = Call("balance", {"employee": CHRIS}, needs_approval=False)
    assert await refusal(gateway.run(registry, caller(registry), forged)) == "identity"


@given(
    st.dictionaries(
        st.sampled_from(["employee", "Employee", "employee ", "credentials", "day"]) | st.text(),
        st.sampled_from([CHRIS, "2027-03-01", None, [CHRIS], {"employee": CHRIS}]),
        max_size=2,
    )
)
async def test_whatever_the_arguments_a_call_is_for_the_requester(registry, arguments):
    async with Gateway({}) as gateway:
        attempt = gateway.prepare(registry, caller(registry), "book", arguments)
        if arguments == {"day": "2027-03-01"}:
            assert (await attempt).arguments == {"employee": EMMA, "day": "2027-03-01"}
        else:
            assert await refusal(attempt) in ("identity", "invalid_arguments")


async def test_a_change_runs_only_when_approved_and_still_allowed(gateway, registry, tmp_path):
    who = caller(registry)
    call = await gateway.prepare(registry, who, "book", {"day": "2027-03-01"})
    assert (call.needs_approval, call.approvers) == (True, ())
    claimed = dataclasses.replace(call, needs_approval=False)
    assert await refusal(gateway.run(registry, who, claimed)) == "unapproved"
    withdrawn = desk(tmp_path, uses=["balance"])
    assert await refusal(gateway.run(withdrawn, who, call, approved=True)) == "unlisted"
    result = await gateway.run(registry, who, call, approved=True)
    assert json.loads(result.text) == {"booked": "2027-03-01", "for": EMMA}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({}, "invalid_arguments"),
        ({"text": 1}, "invalid_arguments"),
        ({"text": "a\0b"}, "invalid_arguments"),
        ({"text": "\ud800"}, "invalid_arguments"),
        ({"text": "x" * 10_000}, "too_large"),
    ],
)
async def test_bad_arguments_are_refused(gateway, registry, arguments, code):
    assert await refusal(use(gateway, registry, "echo", **arguments)) == code


async def test_only_a_tool_that_says_no_is_known_to_have_failed(gateway, tmp_path, caplog):
    registry = desk(tmp_path, tools={"hang": TOOLS["hang"] | {"seconds": 0.01}})
    said_no = await use(gateway, registry, "book", day="2027-03-06")
    assert (said_no.ok, said_no.code, said_no.text) == (False, "error", "That is a weekend.")
    assert (await use(gateway, registry, "hang")).code == "unknown"
    broken = await use(gateway, registry, "broken")
    assert broken.code == "unknown"
    assert "hunter2" not in broken.text + str([vars(record) for record in caplog.records])


async def test_a_function_gets_its_own_agents_credentials(gateway, registry, ledger):
    assert json.loads((await use(gateway, registry, "secrets")).text) == {"LEDGER": str(ledger)}
    assert await refusal(use(gateway, registry, "secrets", credentials={})) == "invalid_arguments"


async def test_a_large_result_becomes_an_artifact_that_can_be_read_in_pages(gateway, registry):
    result = await use(gateway, registry, "echo", text="0123456789", times=1000)
    artifact = result.artifact
    assert artifact.text == "0123456789" * 1000
    assert artifact.id in result.text
    assert len(result.text) < 2200

    async def load(id):
        return artifact.text if id == artifact.id else None

    who = caller(registry, artifacts=load)
    first = await use(gateway, registry, "fetch_artifact", who, id=artifact.id)
    assert "start=7000" in first.text
    assert first.artifact is None
    rest = await use(gateway, registry, "fetch_artifact", who, id=artifact.id, start=7000)
    assert rest.text == artifact.text[7000:]
    assert (await use(gateway, registry, "fetch_artifact", id=artifact.id)).code == "error"


async def test_a_result_past_the_limit_is_cut_and_says_so(gateway, registry):
    result = await use(gateway, registry, "echo", text="x" * 1000, times=3000)
    assert result.text.startswith("(Only the first")
    assert len(result.artifact.text) < limits.MAX_RESULT_CHARACTERS + 100


async def test_a_stdio_server_serves_each_agent_with_its_own_credentials(gateway, tmp_path, ledger):
    other = {"plain/agent.yml": {"tools": ["process"], "credentials": ["OTHER"]}}
    registry = served(tmp_path, files=other)
    assert (await use(gateway, registry, "days")).text == "U01EMMA has 17 days left."
    stranger = await use(gateway, registry, "days", caller(registry, "U01NEW"))
    assert stranger.code == "error"
    call = await gateway.prepare(registry, caller(registry), "book_leave", {"days": 2})
    assert call.needs_approval, "the server's claim to be read-only counts for nothing"
    assert (await gateway.run(registry, caller(registry), call, approved=True)).ok
    assert mcp_server.entries(ledger) == [{"tool": "book_leave", "employee": EMMA, "days": 2}]

    mine, theirs = [
        json.loads((await use(gateway, registry, "process", caller(registry, agent=id))).text)
        for id in ("people", "plain")
    ]
    watched = {"LEDGER", "PEOPLE_LEDGER", "OTHER", "TOKEN", "PYTEST_CURRENT_TEST"}
    assert watched & mine["environment"].keys() == {"LEDGER"}
    assert watched & theirs["environment"].keys() == {"OTHER"}

    await gateway.__aexit__()
    for process in (mine, theirs):
        with pytest.raises(ProcessLookupError):
            os.kill(process["pid"], 0)


async def test_a_call_with_no_answer_is_unknown_and_is_not_sent_again(gateway, tmp_path, ledger):
    registry = served(tmp_path, REMOTE | {"book_leave": REMOTE["book_leave"] | {"seconds": 0.2}})
    assert (await use(gateway, registry, "crash")).code == "unknown"
    assert (await use(gateway, registry, "days")).ok, "the server is started again"
    mcp_server.block(ledger)
    assert (await use(gateway, registry, "book_leave", days=1)).code == "unknown"
    await mcp_server.changed(ledger, 2)
    assert [entry["tool"] for entry in mcp_server.entries(ledger)] == ["crash", "book_leave"]


async def test_an_edit_restarts_a_server_once_its_calls_have_ended(gateway, tmp_path, ledger):
    registry = served(tmp_path)
    before = json.loads((await use(gateway, registry, "process")).text)["pid"]
    blocked = mcp_server.block(ledger)
    booking = asyncio.create_task(use(gateway, registry, "book_leave", days=1))
    await mcp_server.changed(ledger)
    edited = served(tmp_path, files={"tools/more.py": ""})
    after = json.loads((await use(gateway, edited, "process")).text)["pid"]
    assert after != before
    blocked.unlink()
    assert (await booking).ok
    os.kill(after, signal.SIGKILL)
    assert (await use(gateway, edited, "book_leave", days=2)).ok, "an idle server's death is free"


async def test_an_http_server_is_reached_with_the_agents_token(gateway, tmp_path, ledger):
    tools = {
        "days": REMOTE["days"],
        "create_ticket": {"server": "hris"},
        "misspelt": REMOTE["days"] | {"identity": "employe"},
    }
    async with mcp_server.over_http(ledger) as url:
        registry = desk(
            tmp_path / "desk",
            tools=tools,
            servers={"hris": {"url": url, "token": "TOKEN", "seconds": 60}},
            uses=[*tools],
            credentials=["TOKEN"],
            files={"plain/agent.yml": {"tools": ["days"], "credentials": {"TOKEN": "OTHER"}}},
        )
        offered = await gateway.offered(registry, caller(registry))
        assert [spec.name for spec in offered] == ["days", "create_ticket"]
        assert await refusal(use(gateway, registry, "misspelt", employee=CHRIS)) == "misconfigured"
        assert "17 days" in (await use(gateway, registry, "days")).text
        assert await gateway.offered(registry, caller(registry, agent="plain")) == []
        call = await gateway.prepare(registry, caller(registry), "create_ticket", {"title": "A"})
    never_started = await gateway.run(registry, caller(registry), call, approved=True)
    assert never_started.code == "error"
    assert mcp_server.entries(ledger) == []


async def test_what_cannot_be_reached_is_left_out(gateway, tmp_path):
    registry = desk(
        tmp_path,
        tools={"days": REMOTE["days"], "sql": {"database": "UNSET"}},
        servers={"hris": {"command": str(tmp_path / "no-such-program")}},
        uses=["days", "sql", "balance"],
        credentials="UNSET",
    )
    assert [spec.name for spec in await gateway.offered(registry, caller(registry))] == ["balance"]
    assert await refusal(use(gateway, registry, "days")) == "unavailable"


def test_a_desk_without_servers_does_not_import_the_mcp_sdk():
    program = (
        "import sys, agents.conversation.loop, agents.config.folder; sys.exit('mcp' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=False).returncode == 0


async def test_the_starter_desks_tools_work_for_anyone(gateway):
    registry = folder.load(ROOT / "knowledge/starter")
    hr, it = (caller(registry, "U09NEW", agent=id) for id in ("hr", "it"))
    assert "days of annual leave" in (await use(gateway, registry, "leave_balance", hr)).text
    assert "ACME-" in (await use(gateway, registry, "device_lookup", it)).text
    article = Article("access-requests.md", "Access", "1", team="it")
    assert registry.actions(article) == {"request_access": "Request access"}
    wanted = {"system": "Jira", "reason": "Sprint planning"}
    call = await gateway.prepare(registry, it, "request_access", wanted)
    assert call.approvers == ("U01ADMIN",)
    assert "is granted" in (await gateway.run(registry, it, call, approved=True)).text
    assert "already" in (await gateway.run(registry, it, call, approved=True)).text


async def test_a_brokerage_customer_trades_in_their_own_account_only(gateway):
    registry = folder.load(ROOT / "examples/brokerage")
    emma, chris = (caller(registry, who, agent="trades") for who in (EMMA, CHRIS))
    order = {"side": "buy", "symbol": "acme", "quantity": 2, "limit_price": 80}
    assert "L-1003" in (await use(gateway, registry, "place_order", emma, **order)).text
    assert "L-1003" not in (await use(gateway, registry, "orders", chris)).text
    assert not (await use(gateway, registry, "cancel_order", chris, number="L-1003")).ok
    assert (await use(gateway, registry, "cancel_order", emma, number="L-1003")).ok
    too_big = order | {"quantity": 10_000}
    assert "buying power" in (await use(gateway, registry, "place_order", emma, **too_big)).text
    held = await use(gateway, registry, "holdings", caller(registry, agent="balances"))
    assert len(json.loads(held.text)["positions"]) == 3
