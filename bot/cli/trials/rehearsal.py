"""`desk eval answers`: putting labelled questions to a whole desk, as requesters would."""

import asyncio
import dataclasses
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

from rich.console import Console
from sqlalchemy import select

from agents.evaluation import answers
from agents.evaluation.answers import Response, Trial
from agents.evaluation.measures import Report
from agents.evaluation.rows import AnswerRow
from agents.evaluation.standin import StandIn, Watched
from agents.llm.model import Model, Usage
from bot import app
from bot.desk.conversation import intake
from bot.desk.core.desk import Desk
from bot.domain.inputs import Incoming
from bot.domain.places import Place
from bot.platforms.terminal.platform import PLATFORM, Terminal, plain
from bot.settings import Settings
from bot.store.tables import Event, Session
from bot.views import content
from bot.views.content import Content

CHANNEL = "help"  # for a desk with no help channel, where it is mentioned instead


class Listener(Terminal):
    """Keeps what would have been shown. Each requester has direct messages of their own."""

    def __init__(self) -> None:
        super().__init__(Console(quiet=True), lambda: asyncio.sleep(0))
        self.posts: list[tuple[Place, Content]] = []

    async def direct(self, person: str) -> Place:
        return Place(PLATFORM, person, direct=True)

    async def send(self, post: str, place: Place, content: Content, only_for: str | None) -> str:
        self.posts.append((place, content))
        return post


async def run(path: Path, rows: Sequence[AnswerRow], tell: Callable[[object], None]) -> Report:
    async with app.on_trial(Settings(), path) as trial:
        desk = trial.desk
        for skipped in desk.expertise.skipped:
            tell(f"Skipped {skipped.path}: {skipped.cause}")
        await desk.expertise.learn_aloud(trial.vectors, tell)
        rehearsal, trials = Rehearsal(desk), []
        for number, row in enumerate(rows, 1):
            trials.append(await rehearsal.put(row))
            if doubt := answers.doubts(row, trials[-1].labelled):
                tell(f"Check line {row.line}: {doubt}.")
            if number % 25 == 0:
                tell(f"Asked {number:,} of {len(rows):,}")
    model = "Claude" if rehearsal.claude else "a stand-in for the model, since no key is set"
    tell(f"Asked {len(rows):,} rows with {model}, and again in quote mode.")
    tell("The figures named `response` and `offered` are quote mode's.")
    report = answers.report(trials, judged=rehearsal.claude is not None)
    if rehearsal.claude:
        report.figures["cost_usd"] = rehearsal.cost_usd
    return report


class Rehearsal:
    def __init__(self, desk: Desk) -> None:
        self._desk, self.claude = desk, desk.claude
        self._listener = desk.platforms[PLATFORM] = Listener()
        self._numbers = itertools.count()
        self.cost_usd = 0.0
        listening = set(desk.config.help_channels) - set(desk.config.mention_only_channels)
        self._channel, self._mentions = min(listening, default=CHANNEL), not listening

    async def put(self, row: AnswerRow) -> Trial:
        """Once with no model, and once with Claude or its stand-in, each time as a new person."""
        labelled = await asyncio.to_thread(answers.labelled, self._desk.expertise, row)
        stand_in = StandIn(row.question, labelled, row.evidence)
        earlier = [StandIn(said.user, reply=said.assistant or "") for said in row.history or ()]
        messages = [*earlier, stand_in]
        quoted = await self._converse([(message.question, None) for message in messages])
        asked = await self._converse([(m.question, self.claude or m) for m in messages])
        trial = Trial(row, labelled, quoted, asked)
        if self.claude is None:
            return trial
        verdict = await answers.judge(self.claude, self._desk.expertise, trial, self._spent)
        return dataclasses.replace(trial, verdict=verdict)

    async def _converse(self, messages: Sequence[tuple[str, Model | None]]) -> Response:
        """The response to the last message."""
        desk, person = self._desk, f"requester{next(self._numbers)}"
        place = Place(PLATFORM, self._channel, person)
        for number, (text, model) in enumerate(messages):
            watched = desk.claude = Watched(model) if model else None
            self._listener.posts.clear()
            ref = f"{person}.{number}" if number else person
            message = Incoming(
                place, ref, person, text, mentions_desk=self._mentions, own_thread=number > 0
            )
            await intake.receive(desk, message)
            await desk.queue.drain()
            calls = watched.calls if watched else []
            self.cost_usd += sum(call.cost_usd for call in calls)
            theirs = [
                p for p in self._listener.posts if p[0].conversation in (self._channel, person)
            ]
            place = next((place for place, _ in theirs if place.direct), place)
        shown = "\n".join(_words(part) for _, post in theirs for part in post.parts)
        return Response(shown.strip(), calls, await self._was_sure(person))

    async def _was_sure(self, person: str) -> bool:
        answered = select(Event.codes).join(Session).where(Session.requester == person)
        latest = answered.where(Event.kind == "answered").order_by(Event.id.desc()).limit(1)
        async with self._desk.reading() as db:
            codes = await db.scalar(latest) or {}
        return bool(codes.get("mode") == "quote" and codes["covered"])

    def _spent(self, usage: Usage) -> None:
        self.cost_usd += usage.cost_usd


def _words(part: content.Part) -> str:
    match part:
        case content.Prose(markdown):
            return markdown
        case content.Line(text) | content.Aside(text):
            return plain(text)
    return ""
