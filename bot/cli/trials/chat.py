"""`desk chat`: read a line, let the desk work, and show who passed the thread to whom."""

import asyncio
import contextlib
import dataclasses
import os
import sys
import threading
import uuid
from pathlib import Path

from rich.console import Console
from sqlalchemy import select

from bot import app
from bot.desk import dispatch
from bot.desk.conversation import intake
from bot.desk.core.desk import Desk, Refused
from bot.domain.commands import Actor, Command
from bot.domain.inputs import Incoming
from bot.platforms.terminal.platform import HERE, PLATFORM, STAFF, YOU, Terminal
from bot.settings import Settings
from bot.store.tables import Handoff
from bot.views.content import Content, Form, line


async def run(path: Path) -> None:
    async with app.on_trial(Settings(), path) as trial, app.running(trial.reloader.watch()):
        await Chat(trial.desk, Console(highlight=False, markup=False)).run()


class Chat:
    def __init__(self, desk: Desk, console: Console) -> None:
        self._desk, self._console = desk, console
        self._terminal = desk.platforms[PLATFORM] = Terminal(console, self._show_handoffs)
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        self._last_handoff = 0

    async def run(self) -> None:
        # A daemon, because a thread that is waiting for a key cannot be cancelled.
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        mode = "Claude" if self._desk.claude else "quote mode"
        intro = f"{self._desk.config.name}, in {mode}. /1 presses button 1, and Ctrl-D leaves."
        self._console.print(intro, style="dim")
        with contextlib.suppress(EOFError):
            while True:
                await self._take(await self._ask("You"))

    async def _take(self, said: str) -> None:
        if said.startswith("/") and said[1:].isdecimal():
            await self._press(int(said[1:]))
        elif said:
            await intake.receive(self._desk, Incoming(HERE, uuid.uuid4().hex, YOU, said))
        await self._desk.queue.drain()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        # Its own reader: one that held sys.stdin would block the interpreter from exiting.
        keys = os.fdopen(sys.stdin.fileno(), errors="replace", closefd=False)
        with contextlib.suppress(RuntimeError):  # the loop has closed
            for said in keys:
                loop.call_soon_threadsafe(self._lines.put_nowait, said)
            loop.call_soon_threadsafe(self._lines.put_nowait, None)

    async def _ask(self, prompt: str) -> str:
        self._console.print(f"{prompt}: ", style="bold", end="")
        said = await self._lines.get()
        if said is None or not sys.stdin.isatty():
            self._console.print((said or "").strip())
        if said is None:
            raise EOFError
        return said.strip()

    async def _press(self, number: int) -> None:
        if not 1 <= number <= len(self._terminal.buttons):
            self._console.print(f"There is no button {number}.")
            return
        button, person = self._terminal.buttons[number - 1]
        action = Command.pressed(button.action, button.value, Actor(PLATFORM, person))
        assert action
        try:
            result = await dispatch.perform(self._desk, action)
            if isinstance(result, Form):
                details, answers = result.details or action.details, await self._fill(result)
                filled = dataclasses.replace(action, details=details, answers=answers)
                result = await dispatch.perform(self._desk, filled)
        except Refused as refusal:
            result = line(refusal.text)
        if isinstance(result, Content):
            self._terminal.show(result, person)

    async def _fill(self, form: Form) -> dict[str, str]:
        answers = {}
        for question in form.questions:
            choices = [value for value, _ in question.choices] or [STAFF] * question.person
            prompt = f"{question.label} ({', '.join(choices)})" if choices else question.label
            answer = await self._ask(prompt) or question.initial
            while answer not in choices if choices else not (answer or question.optional):
                answer = await self._ask(prompt)
            answers[question.name] = answer
        return answers

    async def _show_handoffs(self) -> None:
        news = select(Handoff).where(Handoff.id > self._last_handoff).order_by(Handoff.id)
        async with self._desk.reading() as db:
            for handoff in await db.scalars(news):
                why = handoff.why.replace("_", " ")
                self._console.print(
                    f"  {handoff.source} → {handoff.target} ({why})", style="magenta"
                )
                self._last_handoff = handoff.id
