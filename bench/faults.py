"""The fault run: conversations on three real processes, while everything around them breaks.

python -m bench.faults [--threads 1000] [--messages 10] [--seed 1]
"""

import argparse
import asyncio
import collections
import contextlib
import dataclasses
import itertools
import math
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from bench import faults_cluster, faults_count
from bench.faults_cluster import Cluster
from bench.faults_count import TAG, Draft, Thread, tags
from bot.cli.running import STARTER
from bot.platforms.slack import connection, gaps
from bot.sandbox import Channel, Message, NotAcknowledged, Person, Sandbox, Workspace
from tests import harness
from tests.harness import SAM, SUPPORT
from tests.loopback import claude as model

CHANNELS = [f"C01HELP{number}" for number in range(10)]
SLACK_FAULTS = 0.03  # the share of calls that get a 429 or a 5xx, hang, or lose their reply
MODEL_FAULTS = 0.06
MODEL_FAILURES = (model.Error(429), model.Error(529), model.Hang(), model.Drop(), model.CutOff())
RETRY_DELAYS = (0, 6, 30)  # a tenth of Slack's
# After a 429 a channel gets one post a second until its backlog is gone, which can take minutes.
LIFT_HOLDS = """
WITH freed AS (DELETE FROM holds),
    unslotted AS (UPDATE posts SET slot = NULL WHERE slot IS NOT NULL)
UPDATE procrastinate_jobs SET scheduled_at = NULL WHERE task_name = 'deliver' RETURNING id
"""
# Any of these above zero fails the run.
FAILURES = (
    *faults_count.FAILURES,
    "notices posted twice",
    "taken for poison",
    "message text in logs",
    "unclean exits",
)


@dataclass(frozen=True)
class Plan:
    threads: int = 1000
    messages: int = 10  # in each thread
    seed: int = 1
    at_once: int = 200  # threads
    patience: float = 15  # seconds that a requester waits for an answer before writing again
    short: bool = False  # each fault once and all together, and no waiting for back-offs after


class Run:
    def __init__(
        self, plan: Plan, slack: Sandbox, claude: model.LoopbackClaude, cluster: Cluster
    ) -> None:
        self.plan, self.slack, self.cluster = plan, slack, cluster
        self.threads = [Thread() for _ in range(plan.threads)]
        self.injected = collections.Counter[str]()
        self._drafting = collections.defaultdict[str, asyncio.Event](asyncio.Event)
        self._claims: dict[int, Message] = {}
        self._dice = random.Random(f"{plan.seed}:model")
        claude.respond = self._respond

    async def _respond(self, request: model.Request) -> object:
        message = request.latest.rpartition("<message>")[2]
        draft = Draft(tags(message), time.time())
        self.threads[int(TAG.findall(message)[0])].drafts.append(draft)
        for tag in draft.tags:
            self._drafting[tag].set()
        await asyncio.sleep(self._dice.uniform(0.05, 0.5))
        draft.answered = time.time()
        if self._dice.random() < MODEL_FAULTS:
            self.injected["model faults"] += 1
            return self._dice.choice(MODEL_FAILURES)
        return harness.says(f"About {' '.join(draft.tags)}: which office?", (), asking=True)

    async def converse(self, number: int) -> None:
        """One thread in ten is a direct message, and staff claim two others during a draft."""
        dice, thread = random.Random(f"{self.plan.seed}:{number}"), self.threads[number]
        user, direct = _requester(number), number % 10 == 0
        channel = self.slack.dm(user) if direct else dice.choice(CHANNELS)
        late = max(dice.choices(range(1, self.plan.messages), k=2))
        claim_at = late if number % 10 in (1, 2) else math.inf
        for index in range(self.plan.messages):
            tag = f"t{number}m{index}"
            root = thread.said[0] if thread.said and not direct else None
            text = f"Why does my VPN keep dropping ({tag})?"
            thread.said.append(await self.slack.say(user, channel, text, root, wait=False))
            if index == claim_at:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._drafting[tag].wait(), self.plan.patience)
                await asyncio.sleep(dice.uniform(0, 0.5))
                await self._claim(number)
            elif index > claim_at or dice.random() < 0.25:
                await asyncio.sleep(dice.uniform(0, 0.6))
            else:
                await self._await_answer(thread)

    async def _await_answer(self, thread: Thread) -> None:
        last, deadline = thread.said[-1], time.monotonic() + self.plan.patience
        top = self.slack.team.timelines[last.channel]
        seen = top if last.channel.startswith("D") else thread.said[0].replies
        while not (seen and seen[-1].from_app) and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    async def _claim(self, number: int) -> None:
        """Staff reply in the thread, or the requester asks for a person and staff press Claim."""
        thread, user = self.threads[number], _requester(number)
        root = thread.said[0]
        offers = [post for post in root.replies if "Talk to a person" in post.buttons]
        if number % 10 == 2 and offers:
            with contextlib.suppress(NotAcknowledged, TimeoutError):  # Slack never repeats a click
                await self.slack.click(user, offers[0], "person")
                cards = await self.slack.until(lambda: self._cards(number), self.plan.patience)
                notes = len(self.slack.ephemerals(SAM))
                await self.slack.click(SAM, cards[0], "claim")
                if len(self.slack.ephemerals(SAM)) == notes:  # or they were told to try again
                    thread.claimed = time.time()
                    return
        self._claims[number] = await self.slack.say(SAM, root.channel, "On it.", root, wait=False)

    def _cards(self, number: int) -> list[Message]:
        named = f"<@{_requester(number)}>"
        return [card for card in self.slack.messages(SUPPORT) if named in card.text]

    async def talk(self) -> None:
        numbers = iter(range(self.plan.threads))

        async def requester() -> None:
            for number in numbers:
                await self.converse(number)
                if number % 100 == 99:
                    print(f"thread {number + 1} is over", file=sys.stderr)

        await asyncio.gather(*(requester() for _ in range(self.plan.at_once)))

    async def disrupt(self, talking: asyncio.Future[None]) -> None:
        dice, cluster = random.Random(f"{self.plan.seed}:faults"), self.cluster
        order = dice.choices(cluster.processes, k=100)
        victims = itertools.cycle(reversed(cluster.processes) if self.plan.short else order)
        faults: dict[str, Callable[[], Awaitable[None]]] = {
            "kill -9": lambda: cluster.kill(next(victims)),
            "freeze": lambda: cluster.freeze(next(victims)),
            "dropped sockets": lambda: self.slack.drop_sockets(abruptly=dice.random() < 0.5),
            "Postgres crash": cluster.crash_postgres,
        }

        async def inflict(name: str, after: float) -> None:
            await asyncio.sleep(after)
            self.injected[name] += 1
            await faults[name]()

        if self.plan.short:
            await asyncio.gather(*map(inflict, faults, (1, 1.5, 6, 3)))
            return
        faults["SIGTERM"] = lambda: cluster.terminate(next(victims))
        faults["kill -9 of all three"] = cluster.kill_all
        while not talking.done():
            for name in dice.sample([*faults, "kill -9"], len(faults) + 1):
                if not talking.done():
                    await inflict(name, dice.uniform(3, 8))

    async def settle(self) -> None:
        """Wait until every process is healthy and has had nothing to do for a while."""
        self.slack.faults.clear()
        await self.cluster.sql(LIFT_HOLDS)
        calm = time.monotonic()
        while time.monotonic() - calm < gaps.TICK_SECONDS + 1:
            if self.plan.short:
                await self.cluster.sql(
                    "UPDATE procrastinate_jobs SET scheduled_at = NULL"
                    " WHERE scheduled_at > now() + interval '2 s' RETURNING id"
                )
            healthy = [await process.is_healthy() for process in self.cluster.processes]
            jobs = await self.cluster.sql("SELECT 1 FROM procrastinate_jobs LIMIT 1")
            if jobs or not all(healthy) or (self.slack.delivery.in_flight and not self.plan.short):
                calm = time.monotonic()
            await asyncio.sleep(0.3)

    def count(self) -> collections.Counter[str]:
        places = collections.defaultdict[tuple[str, str | None], list[Message]](list)
        for post in self.slack.everything():
            if post.from_app:
                places[post.channel, post.thread_ts].append(post)
        counts = collections.Counter(dict.fromkeys(FAILURES, 0))
        for number, thread in enumerate(self.threads):
            root, named = thread.said[0], f"<@{_requester(number)}>"
            thread.posts = places[root.channel, None if root.channel.startswith("D") else root.ts]
            for card in (card for card in places[SUPPORT, None] if named in card.text):
                thread.for_staff += [card, *places[SUPPORT, card.ts]]
            heard = self._claims[number].acknowledged_at if number in self._claims else None
            told = [float(post.ts) for post in thread.posts if "has picked this up" in post.shown]
            thread.claimed = min([thread.claimed, heard or math.inf, *told])
            found = faults_count.count(thread, self.cluster.freezes)
            found["lost"] += number in self._claims and not told
            counts.update(found)
            if any(found[name] for name in FAILURES):
                print(f"Thread {number}: {+found}\n{thread}", file=sys.stderr)
        for process in self.cluster.processes:
            counts["message text in logs"] += len(tags(process.log.read_text()))
        counts["unclean exits"] = sum(code != 0 for code in self.cluster.exits)
        return counts


def _requester(number: int) -> str:
    return f"U{number:07}"


def _workspace(plan: Plan) -> Workspace:
    office = harness.workspace()
    people = [Person(_requester(number), f"Requester {number}") for number in range(plan.threads)]
    channels = [Channel(id, id.lower(), members={SAM}) for id in CHANNELS]
    return dataclasses.replace(
        office, people=[*office.people, *people], channels=[*office.channels, *channels]
    )


async def run(plan: Plan, folder: Path) -> collections.Counter[str]:
    """The figures of one run, which leaves its logs in `folder`."""
    shutil.copytree(STARTER, folder / "desk")
    limits = {"model_seconds": 6, "daily_spend_usd": 10_000}
    changes = {"help_channels": CHANNELS, "embedding_model": None, "limits": limits}
    harness.write(folder / "desk", {"desk.yml": changes})
    async with contextlib.AsyncExitStack() as stack:
        slack = await stack.enter_async_context(
            Sandbox(
                _workspace(plan), connection.manifest(), retry_delays=RETRY_DELAYS, seed=plan.seed
            )
        )
        claude = await stack.enter_async_context(model.LoopbackClaude())
        environment = {
            "DESK_DIR": str(folder / "desk"),
            "SLACK_API_URL": slack.api_url,
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
            "ANTHROPIC_BASE_URL": claude.url,
            "ANTHROPIC_API_KEY": claude.api_key,
        }
        cluster = await stack.enter_async_context(faults_cluster.running(folder, environment))
        this, began = Run(plan, slack, claude, cluster), time.monotonic()
        slack.faults.fail_randomly(SLACK_FAULTS)
        slack.faults.disturb_events(duplicate=0.1, delay=0.1, lose_offline=True)
        talking = asyncio.ensure_future(this.talk())
        await asyncio.gather(talking, this.disrupt(talking))
        async with asyncio.timeout(600):
            await this.settle()
        counts = this.count()
        counts.update(this.injected)
        counts["Slack faults"] = sum(call.fault is not None for call in slack.calls)
        poison = await cluster.sql("SELECT id FROM escalations WHERE reason = 'crashed'")
        counts["taken for poison"] = len(poison)
        counts["slowest takeover (s)"] = math.ceil(max(cluster.takeovers, default=0))
        counts["duration (s)"] = round(time.monotonic() - began)
        return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("threads", "messages", "seed", "at_once"):
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=getattr(Plan, name))
    folder = Path(tempfile.mkdtemp(prefix="deskhand-faults-"))
    print(f"Logs are in {folder}", file=sys.stderr)
    counts = asyncio.run(run(Plan(**vars(parser.parse_args())), folder))
    for name, value in counts.items():
        print(f"{name:30}{value:7,}")
    sys.exit(any(counts[name] for name in FAILURES))


if __name__ == "__main__":
    main()
