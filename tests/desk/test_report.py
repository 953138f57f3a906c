import asyncio
import csv
import datetime
import io
import os
import re
import sys

from hypothesis import given
from hypothesis import strategies as st

from bot.desk.admin.reports import formats, periods, sections
from tests.harness import ADMIN, CHRIS, EMMA, SAM, says

VPN = "My VPN keeps dropping, how do I fix it?"


async def report(office, days=30):
    """The page, and the CSV's values by section, row and figure."""
    desk = office.desk
    period = periods.last(desk.config, days, office.clock())
    async with desk.connect() as db:
        gathered = await sections.gather(db, period, desk.registry, desk.words)
    _, *lines = csv.reader(io.StringIO(formats.as_csv(gathered)))
    values = {tuple(line[:3]): float(line[3]) if line[3] else None for line in lines}
    return formats.as_html(gathered), values


async def test_outcomes_are_separate_and_silence_is_not_success(quoting):
    solved, _, reopened, escalated = [await quoting.ask(VPN) for _ in range(4)]
    for thread in (solved, reopened):
        await quoting.click(EMMA, quoting.last(thread), "solved")
    await quoting.click(EMMA, quoting.last(solved), "rate_good")
    await quoting.reply(reopened, "talk to a human")
    await quoting.reply(escalated, "talk to a human")
    await quoting.wait(minutes=10)
    await quoting.click(SAM, quoting.cards()[1], "claim")
    await quoting.wait(minutes=20)
    await quoting.click(SAM, quoting.cards()[1], "resolve")
    await quoting.wait(days=1)
    await quoting.wait(days=2)
    _, values = await report(quoting)
    counts = {row: v for (_, row, figure), v in values.items() if figure == "count" and v}
    assert counts == {
        "All requests": 4,
        "Confirmed solved": 1,
        "…of which with no escalation": 1,
        "Resolved by staff": 1,
        "Went silent": 1,
        "No outcome yet": 1,
        "Escalated": 2,
        "Reopened": 1,
        "All escalations": 2,
        "Missed the target to claim": 1,
        "Missed the target to resolve": 1,
        "Good": 1,
        "Not rated": 3,
    }
    assert values["times", "To a claim", "median"] == 600
    assert values["times", "To resolution by staff", "median"] == 1800
    stats = (await quoting.command(ADMIN, "/desk stats")).shown
    for figure in ("solved*\n1 (25.0%)", "silent*\n1 (25.0%)", "claim*\nMedian 10.0 min"):
        assert figure in stats
    assert "*Requests*\n0" in (await quoting.command(ADMIN, "/desk stats 2 days")).shown


async def test_days_are_the_desks_own_across_a_clock_change(quoting):
    for moment in ("2027-03-14T05:59Z", "2027-03-14T06:00Z", "2027-03-15T05:00Z"):
        quoting.clock.now = datetime.datetime.fromisoformat(moment)
        await quoting.ask(VPN)
    _, values = await report(quoting, days=2)
    days = {
        row: v for (part, row, name), v in values.items() if (part, name) == ("volume", "requests")
    }
    assert days == {"2027-03-14": 1, "2027-03-15": 1}


async def test_cost_and_failed_checks_are_by_agent_and_private_ones_are_pooled(office):
    office.claude.script(says("No.", cited=[99]), says("Use TCP."), says("Twenty weeks."))
    await office.ask(VPN)
    await office.dm("How much parental leave do I get?", CHRIS)
    page, values = await report(office)
    [(spent,)] = await office.sql("SELECT sum(cost_usd) FROM model_calls WHERE agent = 'it'")
    assert values["cost", "Ivy from IT", "cost_each"] == round(spent, 6) > 0
    assert values["checks", "Ivy from IT", "rate"] == 0.5
    assert values["retries", "It cited a passage that was not supplied", "count"] == 1
    assert values["models", f"{office.desk.config.tiers.medium.model} (medium)", "calls"] == 3
    assert values["cost", "Private requests", "requests"] == 1
    for word in (office.desk.agent("hr").config.name, "parental", CHRIS, EMMA, "Tool calls"):
        assert word not in page + str(values)


async def test_tool_calls_are_by_outcome_and_names_stay_text(quoting):
    await quoting.ask(VPN)
    await quoting.dm("How much parental leave do I get?")
    for session, tool in ((1, "=1+<script>"), (2, "book_leave")):
        await quoting.sql(
            "INSERT INTO events (session_id, at, kind, codes) VALUES (:session, :at, 'tool_called',"
            " jsonb_build_object('tool', CAST(:tool AS text), 'outcome', 'ok'))",
            session=session,
            at=quoting.clock(),
            tool=tool,
        )
    page, values = await report(quoting)
    assert {row for part, row, _ in values if part == "tools"} == {
        "'=1+<script>: ok",
        "Private requests: ok",
    }
    assert "=1+&lt;script&gt;" in page
    assert not re.search("<script|https?:|src=|href=|book_leave", page)


@given(st.text("=+-@＝ \t\r\n;a1"))
def test_no_label_can_start_a_formula(label):
    cell = formats.inert(label)
    assert not re.search(r"^\s*[=+\-@＝]|[;\t\r\n]", cell)


async def test_the_command_writes_a_page_and_csv_for_an_empty_desk(quoting, database_url, tmp_path):
    arguments = "report", "--desk", quoting.folder, "--days", "100", "--out", tmp_path / "out"
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", "from bot.cli import app; app()", *arguments),
        env=os.environ | {"DATABASE_URL": database_url},
    )
    assert await process.wait() == 0
    assert "erased after 90 days" in (tmp_path / "out" / "desk-report.html").read_text()
    assert (
        "outcomes,All requests,count,0,count" in (tmp_path / "out" / "desk-report.csv").read_text()
    )
