"""An office: the real app on real Postgres, between a local Slack or Teams and a loopback Claude.

No worker runs by itself. Each step runs the jobs that it caused, so tests never wait or sleep.
"""

import asyncio
import base64
import contextlib
import datetime
import shutil
import uuid
from pathlib import Path

import yaml
from pydantic import SecretStr
from sqlalchemy import select, text

from bot import app, server
from bot.cli.running import STARTER
from bot.cli.trials import demo
from bot.platforms.slack import connection
from bot.sandbox import Channel, Person, Sandbox, Workspace
from bot.settings import Settings
from bot.store import backups, database
from bot.store.tables import Session, Table
from tests.loopback.claude import LoopbackClaude
from tests.loopback.teams import LoopbackTeams
from tests.loopback.teams_cards import HANDLE, teams_id

BROKERAGE = Path(__file__).parents[1] / "examples" / "brokerage"

HELP, GENERAL, SUPPORT, HR_SUPPORT = "C01HELP", "C01GENERAL", "C01SUPPORT", "C01HRSUPPORT"
EMMA, CHRIS, GUEST = "U01EMMA", "U01CHRIS", "U01GUEST"  # Chris is in the managers' group
SAM, SECURITY, HANA, ADMIN = "U01SAM", "U01SECURITY", "U01HRSTAFF", "U01ADMIN"

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
TUESDAY_MORNING = datetime.datetime(2027, 3, 9, 16, tzinfo=datetime.UTC)  # 10:00 in Chicago
TODAY = TUESDAY_MORNING.date()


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
    """Its steps happen in `chat`, which is `slack` or `teams`. With both, either can be chosen."""

    def __init__(self, slack, claude, settings, folder, teams=None):
        self.slack, self.claude, self.settings, self.folder = slack, claude, settings, folder
        self.teams, self.chat = teams, slack or teams
        self.clock = Clock()
        self._process = contextlib.AsyncExitStack()

    @property
    def desk(self):
        return self.app.desk

    def id(self, who):
        """The id under which the desk stores a person or a channel."""
        return teams_id(who) if self.chat is self.teams else who

    async def start(self):
        enter = self._process.enter_async_context
        self.app = await enter(app.opened(self.settings, self.folder, self.clock))
        self.url = await enter(server.serving(self.app, self.settings, work=False))
        if self.teams:
            self.teams.settle = self.settle
            await self.teams.install(f"{self.url}/teams/messages")
        if self.slack:
            if not self.settings.slack_app_token:
                self.slack.deliver_to(f"{self.url}/slack/events")
            await self.slack.connected()

    async def stop(self):
        await self._process.aclose()

    async def restart(self):
        await self.stop()
        await self.start()

    async def back_up(self):
        file = self.folder.with_name(f"{uuid.uuid4().hex}.zip")
        await asyncio.to_thread(backups.write, self.settings.database_url.get_secret_value(), file)
        return file

    async def restore(self, file, postgres):
        """Start again from a backup, in a new database. The chat keeps all that was posted."""
        await self.stop()
        url = await self._process.enter_async_context(database.scratch(postgres[0]))
        await asyncio.to_thread(backups.restore, url, file)
        self.settings.database_url = SecretStr(url)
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
        message = await self.chat.say(user, channel, text, **more)
        await self.settle()
        return message

    async def dm(self, text, user=EMMA, **more):
        return await self.ask(text, user, self.chat.dm(user), **more)

    async def reply(self, thread, text, user=EMMA, **more):
        return await self.ask(text, user, thread.channel, thread=thread, **more)

    async def click(self, user, message, button, answers=None):
        """Press a button and, with `answers`, submit the form that it opens."""
        await self.chat.click(user, message, button)
        if answers is not None:
            await self.chat.submit(user, answers)
        await self.settle()

    async def share(self, user=EMMA):
        """Let the team that has their request see their direct messages."""
        (*_, offer) = (
            m for m in self.chat.everything() if m.channel == self.chat.dm(user) and _sharing(m)
        )
        await self.click(user, offer, _sharing(offer))

    async def command(self, user, text):
        reply = await self.chat.command(user, text)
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
        return [message for message in self.chat.thread(thread) if message.from_app]

    def last(self, thread):
        return self.answers(thread)[-1]

    def direct(self, user=EMMA):
        """What the desk has posted at the top level of someone's direct messages."""
        return [message for message in self.chat.messages(self.chat.dm(user)) if message.from_app]

    def cards(self, channel=SUPPORT):
        return [message for message in self.chat.messages(channel) if message.from_app]

    def whispered(self, user):
        """The latest note that only this person saw."""
        return self.chat.ephemerals(user)[-1]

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
        if self.teams:
            add_teams_ids(self.folder / name for name in files)
        await self.app.reloader.reload()
        await self.settle()


def _sharing(message):
    return next((b for b in message.buttons if b.startswith("Share this conversation")), None)


def write(folder, files):
    """Text replaces a file, and a dict changes some keys of a YAML file."""
    for name, change in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(change, dict):
            before = yaml.load(path.read_text(), yaml.CSafeLoader) if path.exists() else {}
            change = yaml.dump(before | change, Dumper=yaml.CSafeDumper)
        path.write_text(change)


def add_teams_ids(paths):
    """Wherever the desk folder names someone in Slack, it then names them in Teams too."""
    for path in paths:
        if path.suffix in (".yml", ".md") and HANDLE.search(text := path.read_text()):
            path.write_text(HANDLE.sub(lambda id: f"{id[0]}, {teams_id(id[0])}", text))


@contextlib.asynccontextmanager
async def opened(
    url, folder, *, desk=STARTER, files=(), model=True, http=False, team=None, platforms=("slack",)
):
    shutil.copytree(desk, folder)
    write(folder, {"desk.yml": {"embedding_model": None}})
    write(folder, dict(files))
    async with contextlib.AsyncExitStack() as stack:
        enter, team = stack.enter_async_context, team or workspace()
        claude, slack, teams = await enter(LoopbackClaude()), None, None
        if "teams" in platforms:
            teams = await enter(LoopbackTeams(team))
            add_teams_ids(folder.rglob("*"))
        settings = Settings(
            database_url=url,
            desk_port=0,
            anthropic_api_key=claude.api_key if model else None,
            anthropic_base_url=claude.url,
            **teams.settings if teams else {},
        )
        if "slack" in platforms:
            slack = await enter(Sandbox(team, connection.manifest()))
            settings = demo.connected(settings, slack)
            settings.slack_signing_secret = SecretStr(slack.signing_secret)
            if http:
                settings.slack_app_token = None
        office = Office(slack, claude, settings, folder, teams)
        try:
            await office.start()
            yield office
        finally:
            await office.stop()
        assert not claude.rejected
