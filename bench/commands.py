"""Times every `/desk` command, App Home, `desk report` and `bench.flows` on a large database.

    python -m bench.commands [--sessions 100000] [--repeats 10] [--out FOLDER]

A time runs from the local Slack's sending the request, through Socket Mode and Bolt, to its
acknowledgement. The sessions are spread over the 90 days that the desk keeps by default.
"""

import argparse
import asyncio
import datetime
import functools
import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from bench.flows import Flows
from bot.desk.admin.commands import COMMANDS
from bot.store import private
from tests import harness
from tests.harness import ADMIN, EMMA, HANA, SAM, Office

TARGET_MS = 200

SEED = """
SELECT setseed(0.5);

CREATE TEMP TABLE plan ON COMMIT DROP AS
SELECT id, agent, escalated, luck, at,
       CASE WHEN id <= :sessions * 0.97 THEN 'closed' WHEN NOT escalated THEN 'open'
            WHEN luck < 0.5 THEN 'waiting' ELSE 'claimed' END AS status,
       CASE WHEN id % 1000 = 0 THEN 'U01EMMA' ELSE 'U' || 100000 + id % 5000 END AS requester,
       1700000000 + id || '.000100' AS thread
FROM (SELECT id, random() < 0.25 AS escalated, random() AS luck,
             (ARRAY['it', 'it', 'finance', 'hr', 'orchestrator'])[1 + floor(random() * 5)] AS agent,
             now() - interval '90 days' * (1 - id::float / :sessions) AS at
      FROM generate_series(1, :sessions) id) drawn;

INSERT INTO sessions (token, openly, shared_with,
    depth, id, version, requester, status, agent, blackboard, turns, platform,
    conversation, thread, direct, external, quiet, chosen, private_to, restricted, opened_at,
    active_at, answered_at, closed_at, checked_in, ending, escalated, reopened, rating)
SELECT '', true, '{}', 0, id, 5, requester, status, agent,
       jsonb_build_object(agent || '.intent', jsonb_build_object(
           'owner', agent, 'version', 1, 'value', repeat('a made-up intent ', 12))),
       5, 'slack', 'C01HELP', thread, false, false, false, false,
       CASE WHEN agent = 'hr' THEN agent END, false, at, at, at + interval '6 s' * random(),
       CASE WHEN status = 'closed' THEN at + interval '1 day' END, false,
       CASE WHEN status <> 'closed' THEN NULL WHEN escalated THEN 'resolved'
            WHEN luck < 0.6 THEN 'solved' ELSE 'silent' END,
       escalated, (random() < 0.05)::int,
       CASE WHEN luck < 0.2 THEN 1 WHEN luck > 0.96 THEN -1 END
FROM plan;

INSERT INTO threads SELECT 'slack', 'C01HELP', thread, id FROM plan;

INSERT INTO messages (session_id, platform, conversation, thread, ref, at, author, role, text,
    addressed, stage, turn, agent, private_to, openly, shared_with, restricted)
SELECT id, 'slack', 'C01HELP', thread, CASE WHEN n % 2 = 0 THEN thread || n END, at,
       CASE WHEN n % 2 = 0 THEN requester ELSE agent END,
       CASE WHEN n % 2 = 0 THEN 'requester' ELSE 'agent' END, repeat('made-up words ', 15),
       true, 'remembered', n / 2 + 1, agent, CASE WHEN agent = 'hr' THEN agent END,
       true, '{}', false
FROM plan, generate_series(0, 9) n ORDER BY id, n;

INSERT INTO handoffs (session_id, at, turn, source, target, why, packet)
SELECT id, at, 1, 'orchestrator', agent, 'classifier', '{"objective": "A question."}'
FROM plan WHERE agent <> 'orchestrator';

INSERT INTO model_calls (session_id, at, agent, provider, model, input_tokens, output_tokens,
    cache_read_tokens, cache_write_tokens, cost_usd)
SELECT id, at, agent, 'Anthropic',
       CASE WHEN random() < 0.02 THEN 'claude-opus-5-6' ELSE 'claude-sonnet-5-6' END,
       1200, 150, 2000, 0, 0.002 + 0.004 * random()
FROM plan, generate_series(1, 5) n ORDER BY id, n;

SELECT setval(pg_get_serial_sequence('sessions', 'id'), :sessions);

INSERT INTO escalations (session_id, team, private, token, reason, priority, channel, card,
    claimer, opened_at, claimed_at, closed_at, ending, claim_by, resolve_by, claim_alerts,
    resolve_alerts)
SELECT id, agent, agent = 'hr', '', 'asked',
       (ARRAY['urgent', 'high', 'normal', 'low'])[1 + id % 4],
       CASE WHEN agent = 'hr' THEN 'C01HRSUPPORT' ELSE 'C01SUPPORT' END, 'card' || id,
       CASE WHEN status <> 'waiting' THEN 'U01SAM' END, at,
       CASE WHEN status <> 'waiting' THEN at + interval '5 h' * luck ^ 3 END,
       CASE WHEN status = 'closed' THEN at + interval '30 h' * luck ^ 2 END,
       CASE WHEN status = 'closed' THEN 'resolved' END,
       at + interval '4 h', at + interval '24 h', 0, 0
FROM plan WHERE escalated;

INSERT INTO events (session_id, at, kind, agent, codes)
SELECT id, at, kind, agent, CAST(codes AS jsonb)
FROM plan, LATERAL (VALUES
    ('opened', '{}', 1),
    ('answered', '{"mode": "model", "covered": true}', 5),
    ('check_failed', '{"check": "citation"}', (id % 13 = 0)::int),
    ('check_failed', '{"check": "link"}', (id % 47 = 0)::int),
    ('tool_called', '{"tool": "look_up", "outcome": "ok"}', (id % 10 = 0)::int),
    ('tool_called', '{"tool": "look_up", "outcome": "failed"}', (id % 190 = 0)::int),
    ('escalated', '{"reason": "asked"}', escalated::int),
    ('claimed', '{"claimer": "U01SAM"}', (escalated AND status <> 'waiting')::int),
    ('closed', '{"ending": "solved"}', (status = 'closed')::int)
) AS happened (kind, codes, times), generate_series(1, times) ORDER BY id
"""


async def seed(office: Office, sessions: int) -> None:
    async with office.app.engine.begin() as connection:
        script = SEED.replace(":sessions", str(sessions)).replace("%", "%%")
        await connection.exec_driver_sql(script)
    async with office.desk.reading() as db:
        await (await db.connection()).exec_driver_sql("VACUUM ANALYZE")
    for table in ("sessions", "messages", "events", "model_calls", "escalations"):
        [(count,)] = await office.sql(f"SELECT count(*) FROM {table}")
        print(f"{count:>11,} {table}")


async def timed(label: str, attempt: Callable[[], Awaitable[object]], repeats: int) -> None:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        await attempt()
        times.append(1000 * (time.perf_counter() - started))
    median = statistics.median(times)
    print(f"{label:<46}{median:>8.0f}{max(times):>8.0f}{'  over' if median > TARGET_MS else ''}")


async def time_commands(office: Office, sessions: int, repeats: int) -> None:
    unfinished = "SELECT id FROM sessions WHERE status = 'open' AND agent = 'it' LIMIT :most"
    ids = [id for (id,) in await office.sql(unfinished, most=repeats)]
    link = f"{office.slack.url}archives/{harness.HELP}/p{1_700_000_000 + ids[0]}000100"
    # Who types it, the text, and something that only a successful reply holds.
    cases = [
        (ADMIN, "help", "For admins"),
        (EMMA, "mine", "Your open requests"),
        (EMMA, "receipt", "Who received"),
        (ADMIN, "sessions", " of "),
        (ADMIN, f"sessions page:{sessions // 10}", " of "),
        (ADMIN, "sessions status:waiting", "Waiting"),
        (ADMIN, "sessions agent:finance older:30d", " of "),
        (ADMIN, f"sessions requester:{EMMA}", EMMA),
        (HANA, "sessions", " of "),
        (ADMIN, "show {id}", "Timeline"),
        (ADMIN, f"show {link}", "Timeline"),
        (ADMIN, "queue", "Unclaimed"),
        (SAM, "queue", "Unclaimed"),
        (EMMA, "run", "onboarding"),
        (SAM, "gaps", "No question is"),
        (SAM, "articles", "None yet. After"),
        (SAM, "recall", "Nobody is waiting"),
        (ADMIN, "agents", "Articles"),
        (ADMIN, "stats", "Median"),
        (ADMIN, "stats 30", "Median"),
        (ADMIN, "stats 90", "Median"),
        (ADMIN, "pause all", "aused"),
        (ADMIN, "resume all", "Ivy"),
        (ADMIN, "reroute {id} finance", "is now with"),
        (ADMIN, "close {id}", "is closed"),
        (ADMIN, "incident", "no open incident"),
        (ADMIN, f"erase {EMMA}", "This erases"),
        (ADMIN, f"export {EMMA}", "desk export"),
    ]
    if untimed := COMMANDS.keys() - {text.split()[0] for _, text, _ in cases}:
        print(f"Not timed: {', '.join(sorted(untimed))}")
    each_id = itertools.cycle(ids)

    async def send(user: str, text: str, expected: str) -> None:
        reply = await office.slack.command(user, f"/desk {text.format(id=next(each_id))}")
        assert expected in reply.shown, reply

    print(f"\n{f'Milliseconds, of {repeats} tries':<46}{'median':>8}{'worst':>8}")
    for user, text, expected in cases:
        label = f"{user[3:].lower()}: {text.replace(link, 'LINK')}"
        await timed(label, functools.partial(send, user, text, expected), repeats)
    for user in (EMMA, SAM, ADMIN):
        opening = functools.partial(office.slack.open_home, user)
        await timed(f"{user[3:].lower()}: App Home", opening, repeats)
        assert "Your open requests" in office.slack.home(user).shown


async def time_report(url: str, desk: Path, out: Path) -> None:
    for days in ("30", "90"):
        started = time.perf_counter()
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", "from bot.cli import app; app()", "report", "--desk", desk),
            *("--days", days, "--out", out / f"{days}-days.html"),
            env=os.environ | {"DATABASE_URL": url},
            stdout=asyncio.subprocess.DEVNULL,
        )
        assert await process.wait() == 0
        print(f"desk report --days {days}: {time.perf_counter() - started:.1f} s, with start-up")


async def main(sessions: int, repeats: int, out: Path | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        async with (
            private.running(folder / "data") as url,
            harness.opened(url, folder / "desk", platforms=("slack", "teams")) as office,
        ):
            await seed(office, sessions)
            office.clock.now = datetime.datetime.now(datetime.UTC)
            await time_commands(office, sessions, repeats)
            await Flows(office).run(repeats)
            await time_report(url, office.folder, out or folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sessions", type=int, default=100_000, help="each has ten messages")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--out", type=Path, help="keep the reports in this folder")
    asyncio.run(main(**vars(parser.parse_args())))
