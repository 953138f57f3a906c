"""An office: the real app on real Postgres, between the local Slack and a loopback Claude.

No worker runs by itself. Each step runs the jobs that it caused, so tests never wait or sleep.
"""

import asyncio
import base64
import contextlib
import datetime
import shutil
from pathlib import Path

import yaml
from sqlalchemy import select, text

from bot import app, demo, server
from bot.commands.running import STARTER
from bot.sandbox import Channel, Person, Sandbox, Workspace
from bot.settings import Settings
from bot.slack import connection
from bot.store.tables import Session, Table
from tests.loopback.claude import LoopbackClaude

BROKERAGE = Path(__file__).parents[1] / "examples" / "brokerage"

HELP, GENERAL, SUPPORT, HR_SUPPORT = "C01HELP", "C01GENERAL", "C01SUPPORT", "C01HRSUPPORT"
EMMA, CHRIS, GUEST = "U01EMMA", "U01CHRIS", "U01GUEST"  # Chris is in the managers' group
SAM, SECURITY, HANA, ADMIN = "U01SAM", "U01SECURITY", "U01HRSTAFF", "U01ADMIN"

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
TUESDAY_MORNING = datetime.datetime(2027, 3, 9, 16, tzinfo=datetime.UTC)  # 10:00 in Chicago


def workspace():
    people = [
        Person(EMMA, "Emma Employee", title="Designer", tz="Europe/London"),
        Person(CHRIS, "Chris Colleague"),
        Person(GUEST, "Gus Guest", guest=True),
        Person(SAM, "Sam Staff"),
        Person(SECURITY, "Sid Security"),
        Person(HANA, "Hana HR"),
        Person(ADMIN, "Ada Admin"),
    ]
    members = {person.id for person in people if not person.guest}
    channels = [
        Channel(HELP, "help", members=members),
        Channel(GENERAL, "general", members=members),
        Channel(SUPPORT, "support", private=True, members={SAM, SECURITY}),
        Channel(HR_SUPPORT, "hr-support", private=True, members={HANA}),
    ]
    return Workspace(people, channels, {"S01MANAGERS": [CHRIS]})


def says(reply, cited=(1,), **more):
    """A model's ordinary reply."""
    return {"reply": reply, "cited": list(cited), **more}


def signals(signal, summary="A summary.", reply="", **more):
    return {"signal": signal, "reply": reply, "cited": [], "summary": summary, **more}


class Clock:
    def __init__(self, now=TUESDAY_MORNING):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += datetime.timedelta(**span)


class Office:
    def __init__(self, slack, claude, settings, folder):
        self.slack, self.claude, self.settings, self.folder = slack, claude, settings, folder
        self.clock = Clock()
        self._process = contextlib.AsyncExitStack()

    @property
    def desk(self):
        return self.app.desk

    async def start(self):
        enter = self._process.enter_async_context
        self.app = await enter(app.opened(self.settings, self.folder, self.clock))
        self.url = await enter(server.serving(self.app, self.settings, work=False))
        if not self.settings.slack_app_token:
            self.slack.deliver_to(f"{self.url}/slack/events")
        await self.slack.connected()

    async def stop(self):
        await self._process.aclose()

    async def restart(self):
        await self.stop()
        await self.start()

    async def settle(self):
        await self.desk.queue.drain()
        await asyncio.gather(*self.desk.background)

    async def hurry(self):
        """Run the jobs that are waiting out a back-off or a rate limit, as if it had passed."""
        await self.sql("UPDATE procrastinate_jobs SET scheduled_at = NULL")
        await self.sql("UPDATE posts SET slot = NULL")
        await self.sql("DELETE FROM holds")
        await self.settle()

    async def wait(self, **span):
        """Let time pass, then sweep twice at once, as two replicas would."""
        self.clock.advance(**span)
        for sweep in app.SWEEPS:
            await asyncio.gather(sweep(self.desk), sweep(self.desk))
        await self.settle()

    async def ask(self, text, user=EMMA, channel=HELP, **more):
        message = await self.slack.say(user, channel, text, **more)
        await self.settle()
        return message

    async def dm(self, text, user=EMMA, **more):
        return await self.ask(text, user, self.slack.dm(user), **more)

    async def reply(self, thread, text, user=EMMA, **more):
        return await self.ask(text, user, thread.channel, thread=thread, **more)

    async def click(self, user, message, button, answers=None):
        """Press a button and, with `answers`, submit the form that it opens."""
        await self.slack.click(user, message, button)
        if answers is not None:
            await self.slack.submit(user, answers)
        await self.settle()

    async def command(self, user, text):
        reply = await self.slack.command(user, text)
        await self.settle()
        return reply

    @contextlib.asynccontextmanager
    async def drafting(self, reply):
        """Run the waiting jobs, and hold the model's next reply back until the block ends."""
        asked, released = asyncio.Event(), asyncio.Event()
        afterwards = self.claude.respond

        async def hold(request):
            self.claude.respond = afterwards
            asked.set()
            await released.wait()
            return reply

        self.claude.respond = hold
        settling = asyncio.create_task(self.settle())
        await asyncio.wait_for(asked.wait(), 10)
        try:
            yield
        finally:
            released.set()
            await settling

    def answers(self, thread):
        """What the desk has posted in a thread."""
        return [message for message in self.slack.thread(thread) if message.from_app]

    def last(self, thread):
        return self.answers(thread)[-1]

    def direct(self, user=EMMA):
        """What the desk has posted at the top level of someone's direct messages."""
        return [message for message in self.slack.messages(self.slack.dm(user)) if message.from_app]

    def cards(self, channel=SUPPORT):
        return [message for message in self.slack.messages(channel) if message.from_app]

    def whispered(self, user):
        """The latest note that only this person saw."""
        return self.slack.ephemerals(user)[-1]

    async def sql(self, statement, **parameters):
        async with self.desk.connect.begin() as db:
            result = await db.execute(text(statement), parameters)
            return result.all() if result.returns_rows else None

    async def rows(self, table=Session):
        async with self.desk.reading() as db:
            return (await db.scalars(select(table).order_by(*table.__table__.primary_key))).all()

    async def session(self):
        """The newest session."""
        return (await self.rows(Session))[-1]

    async def stored(self):
        """Every row of every table and of the queue, as one text."""
        tables = [*Table.metadata.tables, "procrastinate_jobs"]
        return "\n".join([str(await self.sql(f"SELECT t::text FROM {t} t")) for t in tables])

    async def edit_desk(self, files):
        write(self.folder, files)
        await self.app.reloader.reload()
        await self.settle()


def write(folder, files):
    """Text replaces a file, and a dict changes some keys of a YAML file."""
    for name, change in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(change, dict):
            before = yaml.safe_load(path.read_text()) if path.exists() else {}
            change = yaml.safe_dump(before | change)
        path.write_text(change)


@contextlib.asynccontextmanager
async def opened(url, folder, *, desk=STARTER, files=(), model=True, http=False, team=None):
    shutil.copytree(desk, folder)
    write(folder, {"desk.yml": {"embedding_model": None}})
    write(folder, dict(files))
    async with (
        Sandbox(team or workspace(), connection.manifest()) as slack,
        LoopbackClaude() as claude,
    ):
        settings = Settings(
            database_url=url,
            anthropic_api_key=claude.api_key if model else None,
            anthropic_base_url=claude.url,
            slack_signing_secret=slack.signing_secret,
        )
        settings = demo.connected(settings, slack)
        if http:
            settings.slack_app_token = None
        office = Office(slack, claude, settings, folder)
        try:
            await office.start()
            yield office
        finally:
            await office.stop()
        assert not claude.rejected
