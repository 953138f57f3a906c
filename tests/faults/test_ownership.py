"""Whatever people do in a thread, in whatever order, it has one owner and nothing is dropped."""

import asyncio
import contextlib
import functools

from hypothesis import HealthCheck, settings, stateful
from hypothesis import strategies as st

from bench.faults_count import tags
from bot.desk import dispatch
from bot.desk.conversation import snapshots, turns
from bot.desk.core.desk import Refused
from bot.domain.commands import Actor, Command
from bot.domain.session import Status
from tests.harness import CHRIS, EMMA, HELP, SAM, SECURITY, says

ANSWERS = {
    "team": "finance",
    "who": SECURITY,
    "priority": "high",
    "note": "Try again.",
    "text": "From staff.",
}
REQUESTERS = "solved person withdraw accept new_request rate_good rate_bad pick_team share"
REQUESTERS = [*REQUESTERS.split(), "ask_privately", "wrong_team"]
CARDS = ["claim", "release", "resolve", "suggest", "reassign", "move", "hand_back", "priority"]
CARDS += ["reply"]

# Any button may be pressed at any time, because old posts keep theirs.
deeds = st.one_of(
    st.just(("ask",)),
    st.sampled_from([("say", EMMA, "talk to a human"), ("press", EMMA, "person")]),
    st.tuples(st.just("say"), st.sampled_from([SAM, SECURITY, CHRIS]), st.just("Let me look.")),
    st.tuples(st.just("press"), st.just(EMMA), st.sampled_from(REQUESTERS)),
    st.tuples(st.just("press"), st.sampled_from([SAM, SAM, SECURITY]), st.sampled_from(CARDS)),
    st.tuples(st.just("press"), st.just(CHRIS), st.sampled_from(REQUESTERS + CARDS)),
)


def on_the_loop(method):
    """Hypothesis runs in a thread, and the office on the tests' event loop."""

    @functools.wraps(method)
    def run(self, **arguments):
        return asyncio.run_coroutine_threadsafe(method(self, **arguments), self.loop).result()

    return run


class Ownership(stateful.RuleBasedStateMachine):
    def __init__(self, office, loop):
        super().__init__()
        self.office, self.loop, self.thread = office, loop, None
        self.asked, self.unowed, self.asked_again, self.events = [], set(), set(), 0
        office.claude.respond = self.respond

    def respond(self, request):
        heard = tags(request.latest.rpartition("<message>")[2])
        return says(f"About {' '.join(heard)}: which office?", (), asking=True)

    @stateful.initialize()
    @on_the_loop
    async def begin(self):
        await self.ask()
        self.id = (await self.office.session()).id

    @stateful.rule(deed=deeds)
    @on_the_loop
    async def act(self, deed):
        await self.do(*deed)

    @stateful.rule(first=deeds, second=deeds)
    @on_the_loop
    async def act_together(self, first, second):
        await asyncio.gather(self.do(*first), self.do(*second))

    @stateful.rule(deed=deeds)
    @on_the_loop
    async def act_during_a_draft(self, deed):
        async def respond(request):
            self.office.claude.respond = self.respond
            await self.do(*deed)
            return self.respond(request)

        await self.do("ask")
        self.office.claude.respond = respond
        await turns.run(self.office.desk, str(self.id), 0)  # which leaves its reply unsent
        self.office.claude.respond = self.respond

    @stateful.rule(hours=st.sampled_from([0, 0, 5, 80]))
    @on_the_loop
    async def let_jobs_and_timers_run(self, hours):
        before, answers = await self.session(), self.answers()
        await self.office.settle()
        if before.status is Status.CLAIMED:
            assert self.answers() == answers
        await self.check_settled()
        if hours:
            await self.office.wait(hours=hours)
            assert (await self.session()).with_staff >= before.with_staff

    @stateful.invariant()
    @on_the_loop
    async def has_one_owner(self):
        status = (await self.session()).status
        live = await self.rows("claimer IS NOT NULL FROM escalations", "ending IS NULL")
        assert live == {Status.WAITING: [False], Status.CLAIMED: [True]}.get(status, [])
        if status is Status.CLAIMED:
            assert not await self.rows("id FROM posts", "kind = 'reply' AND state = 'pending'")
        with_staff = False
        for kind in await self.rows("kind FROM events", "true ORDER BY id"):
            with_staff = {"escalated": True, "escalation_ended": False}.get(kind, with_staff)
            assert not (with_staff and kind == "answered")

    @stateful.invariant()
    def answers_once_and_in_order(self):
        answered = [tag for tag in self.answers() if tag not in self.asked_again]
        assert answered == [tag for tag in self.asked if tag in answered]

    @on_the_loop
    async def teardown(self):
        await self.office.settle()
        if self.thread:
            await self.check_settled()

    async def check_settled(self):
        """Each message has its answer, unless a person took it or the requester let it go."""
        assert await snapshots.read(self.office.desk, self.id) is None
        assert await self.office.sql("SELECT args FROM procrastinate_jobs") == []
        assert not await self.rows("id FROM posts", "state IN ('pending', 'failed')")
        await self.excuse()
        assert set(self.asked) <= {*self.answers(), *self.unowed}

    async def do(self, verb, *arguments):
        await getattr(self, verb)(*arguments)
        await self.excuse()

    async def excuse(self):
        """What has been asked so far needs no answer if the agents have just lost the thread."""
        session = await self.session()
        kinds = await self.rows("kind FROM events", "true ORDER BY id")
        lost = {"escalated", "hushed", "closed"} & set(kinds[self.events :])
        self.events = len(kinds)
        if lost or session.with_staff or session.quiet:
            self.unowed.update(self.asked)

    async def ask(self):
        self.asked.append(f"t0m{len(self.asked)}")
        await self.say(EMMA, f"Why does my VPN keep dropping ({self.asked[-1]})?")

    async def say(self, user, text):
        message = await self.office.slack.say(user, HELP, text, self.thread)
        self.thread = self.thread or message

    async def press(self, user, name):
        aims = await self.rows("id || '.' || token FROM escalations", "true ORDER BY id") or ["0"]
        session = await self.session()
        value = aims[-1] if name in CARDS else f"{session.target}:{session.turns}/it"
        answers = ANSWERS if name in dispatch.FORMS else None
        action = Command.pressed(name, value, Actor("slack", user), answers)
        with contextlib.suppress(Refused):
            await dispatch.perform(self.office.desk, action)
            assert user != CHRIS
            if name in ("wrong_team", "pick_team"):
                self.asked_again.update(self.asked)

    def answers(self):
        posts = self.office.answers(self.thread)
        return [tag for post in posts if post.username for tag in tags(post.shown)]

    async def session(self):
        return next(row for row in await self.office.rows() if row.id == self.id)

    async def rows(self, selection, condition):
        statement = f"SELECT {selection} WHERE session_id = {self.id} AND {condition}"
        return [value for (value,) in await self.office.sql(statement)]


async def test_a_thread_has_one_owner_whatever_happens(open_office):
    office = await open_office(files={"desk.yml": {"limits": {"messages_per_minute": 10_000}}})
    machine = functools.partial(Ownership, office, asyncio.get_running_loop())
    quick = settings(max_examples=12, stateful_step_count=12, suppress_health_check=HealthCheck)
    await asyncio.to_thread(stateful.run_state_machine_as_test, machine, settings=quick)
