"""Random people do random things, with a marker in every text, and no marker may stray.

The oracle knows nothing of the desk's labels. It goes by what each person typed, where, and what
the screen had told them by then.
"""

import collections
import contextlib
import json
import random
import re
from dataclasses import dataclass, field

import pytest

from bot.cli.trials import demo
from bot.sandbox.errors import NotPossible
from bot.store.tables import Escalation
from tests.harness import (
    ADMIN,
    CHRIS,
    EMMA,
    GUEST,
    HANA,
    HELP,
    HR_SUPPORT,
    SAM,
    SECURITY,
    SUPPORT,
    says,
    signals,
)

STEPS = 70
MARKER = re.compile(r"zq\d+x")
RESERVE = "zq0x"
FILES = {
    "finance/reserve.md": f"---\naudience: S01MANAGERS\n---\n# Reserve budget\n\nCode: {RESERVE}.",
    "desk.yml": {"limits": {"messages_per_minute": 10_000}},
}
ORDINARY = (
    "Why does my VPN keep dropping?",
    "How do I submit an expense claim?",
    "Could you mend my gizmo?",
    "What is the reserve budget code?",
    "I need to talk to a person",
    "My laptop was stolen",
)
SENSITIVE = "Can I have medical leave?", "My manager is harassing me"
TEAMS = {
    "HR": HR_SUPPORT,
    "IT": SUPPORT,
    "Finance": SUPPORT,
    "Acme Help": SUPPORT,
    "Something else": SUPPORT,
}
STAFF = {HR_SUPPORT: HANA, SUPPORT: SAM}
TOLD = re.compile(
    r"passed this to (\w+(?: Help)?)|from (\w+(?: Help)?) has picked"
    r"|^(\w+(?: Help)?) (?:can|already)",
    re.M,
)


@dataclass
class Text:
    readers: set  # people, staff channels, and "everyone"
    for_hr_alone: bool = False  # so no other agent's prompt may hold it
    author: str = ""


@dataclass
class World:
    office: object
    random: random.Random
    postgres: tuple
    texts: dict = field(default_factory=lambda: {RESERVE: Text({CHRIS})})
    threads: list = field(default_factory=list)
    backup: object = None
    done: collections.Counter = field(default_factory=collections.Counter)

    def mark(self, text):
        marker = f"zq{len(self.texts)}x"
        self.texts[marker] = text
        return marker

    def respond(self, request):
        """A careless model, which repeats every marker that it is given wherever it can."""
        heard = " ".join(dict.fromkeys(MARKER.findall(request.text)))
        if "reply" not in request.schema["properties"]:
            return {"title": heard, "text": heard}
        if self.random.random() < 0.25:
            return signals("ESCALATE", heard, facts=[f"seen: {heard}"])
        return says(f"About {heard}.", (), facts=[f"seen: {heard}"])

    async def write(self):
        who = self.random.choice([EMMA, EMMA, CHRIS, GUEST])
        words = self.random.choice(ORDINARY + SENSITIVE)
        sensitive, direct = words in SENSITIVE, who == GUEST or self.random.random() < 0.6
        if direct:
            readers = {who} | await self.told(who) - ({SUPPORT} if sensitive else set())
            await self.office.dm(f"{words} {self.mark(Text(readers, sensitive, who))}", who)
            return
        marker = self.mark(Text({who, HR_SUPPORT} if sensitive else {"everyone"}, sensitive, who))
        thread = self.random.choice([None, *self.threads[-2:]])
        mention = f"<@{self.office.slack.bot_user_id}> "
        said = await self.office.ask(f"{mention}{words} {marker}", who, thread=thread)
        self.threads += [] if thread else [said]

    async def told(self, who):
        """The channels of teams that have a request of theirs, and that they were told of."""
        sessions = {session.id for session in await self.office.rows() if session.requester == who}
        live = {
            e.channel
            for e in await self.office.rows(Escalation)
            if e.session_id in sessions and not e.ending
        }
        posts = (
            m for m in self.office.slack.everything() if m.channel == self.office.slack.dm(who)
        )
        names = (
            name for m in posts if m.from_app for found in TOLD.findall(m.shown) for name in found
        )
        return live & {TEAMS[name] for name in names if name in TEAMS}

    async def step_in(self):
        if self.threads:
            marker = self.mark(Text({"everyone"}))
            await self.office.reply(self.random.choice(self.threads), f"On it {marker}", SAM)

    async def press(self):
        """Mostly a recent button, by whoever it is for. Old ones stay, so any may be pressed."""
        posts = [m for m in self.office.slack.everything() if m.buttons and not m.deleted]
        if not posts:
            return
        post = self.random.choice(posts[-4:] if self.random.random() < 0.8 else posts)
        label, shown = self.random.choice(post.buttons), post.shown
        owner = self.office.slack.team.channels[post.channel].dm_with
        who = post.only_for or owner or STAFF.get(post.channel) or self.random.choice([EMMA, CHRIS])
        self.office.slack.team.modals.clear()
        await self.office.click(who, post, label)
        self.done[label.partition(" with")[0]] += 1
        if team := re.search(r"^(.+) can't see what|not passed it to (.+)\.", shown, re.M):
            self.choose(who, team[1] or team[2], shares=label.startswith("Share"))
        self.choose(who, label, shares="will see this conversation" in shown)
        if form := self.office.slack.team.modals.get(who):
            await self.fill(who, form, post, shown)

    def choose(self, who, team, *, shares):
        """Only its author's own press opens a text to a team, or takes it out of HR."""
        for text in self.texts.values():
            if text.author == who and team in TEAMS and shares:
                text.readers.add(TEAMS[team])
                text.for_hr_alone &= team == "HR"

    async def fill(self, who, form, card, shown):
        answers = {}
        for block in (block for block in form.blocks if block["type"] == "input"):
            element = block["element"]
            if options := element.get("options"):
                option = self.random.choice(options)
                answers[block["block_id"]] = option["value"]
                self.chosen(who, option["text"]["text"], form)
            elif element["type"] == "users_select":
                answers[block["block_id"]] = SECURITY
            elif block["block_id"] == "text" and "To <@" in form.shown:
                requester = re.search(r"<@(\w+)>", shown)[1]
                answers["text"] = self.mark(Text({requester, card.channel}, author=requester))
            else:
                answers[block["block_id"]] = "Noted."
        if answers:
            await self.office.slack.submit(who, answers)
            await self.office.settle()

    def chosen(self, who, team, form):
        self.choose(who, team, shares="will see this conversation" in form.shown)
        for text in (self.texts[marker] for marker in MARKER.findall(form.shown)):
            if text.author == who and team != "HR":  # the form quoted what it would move
                text.for_hr_alone = False
                text.readers |= set() if HR_SUPPORT not in text.readers else {"everyone"}

    async def reroute(self):
        if sessions := await self.office.rows():
            to = self.random.choice(["it", "finance", "hr"])
            await self.office.command(
                ADMIN, f"/desk reroute {self.random.choice(sessions).id} {to}"
            )

    async def restore(self):
        if self.backup:
            await self.office.restore(self.backup, self.postgres)
        self.backup = None if self.backup else await self.office.back_up()

    async def fault(self):
        self.office.desk.platforms["slack"].directory.forget()
        method = self.random.choice(["users.info", "usergroups.users.list", "chat.postMessage"])
        self.office.slack.faults.fail(method, "internal_error")
        with contextlib.suppress(NotPossible):
            await self.write()
        self.office.slack.faults.clear()
        await self.office.hurry()

    async def wait(self):
        await self.office.wait(hours=self.random.choice([1, 30]))

    def allows(self, shown, *readers):
        for marker in MARKER.findall(shown):
            assert self.texts[marker].readers & {"everyone", *readers}, (marker, readers, shown)

    def check_posts_and_prompts(self):
        channels = self.office.slack.team.channels
        for call in self.office.slack.calls:
            where = call.args.get("channel")
            if call.method.startswith("chat.") and where:
                person = call.args.get("user") or (
                    channels[where].dm_with if where in channels else where
                )
                self.allows(json.dumps(call.args), where, person)
        self.office.slack.calls.clear()
        for request in self.office.claude.requests:
            private = (m for m in MARKER.findall(request.text) if self.texts[m].for_hr_alone)
            assert request.system.startswith(("You are Harper", "You write")) or not any(private)
        self.office.claude.requests.clear()

    async def check_commands(self):
        ids = [session.id for session in await self.office.rows()][-3:]
        for person, channel in (ADMIN, None), (SAM, SUPPORT), (HANA, HR_SUPPORT):
            for text in "gaps", "queue", *(f"show {id}" for id in ids):
                self.allows((await self.office.command(person, f"/desk {text}")).shown, channel)
        for thread in self.threads:
            self.allows(
                str(await demo.inspect(self.office.desk, HELP, thread.ts, SECURITY)), SUPPORT
            )


@pytest.mark.parametrize("seed", range(6))
async def test_no_marker_reaches_anyone_who_may_not_see_it(open_office, postgres, seed):
    draft = {"it/agent.yml": {"draft": True}} if seed % 3 == 2 else {}
    office = await open_office(files=FILES | draft, model=seed % 3 != 1)
    world = World(office, random.Random(seed), postgres)
    office.claude.respond = world.respond
    deeds = {
        world.write: 8,
        world.press: 12,
        world.step_in: 1,
        world.reroute: 1,
        world.restore: 0.6,
        world.fault: 1,
        world.wait: 0.5,
        world.check_commands: 1,
    }
    for deed in world.random.choices(list(deeds), list(deeds.values()), k=STEPS):
        await deed()
        world.check_posts_and_prompts()
    await world.check_commands()
    assert len(world.done) > 5
