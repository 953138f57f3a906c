"""Running `desk` beside an office: as a command, or as a replica that works by itself."""

import asyncio
import contextlib
import os
import sys
from pathlib import Path

from pydantic import SecretStr

from bot import app, server


@contextlib.asynccontextmanager
async def replica(office):
    async with (
        app.opened(office.settings, office.folder, office.clock) as opened,
        server.serving(opened, office.settings) as url,
    ):
        yield url


@contextlib.contextmanager
def deaf(office):
    """Slack sends no events at all."""
    subscribed, office.slack.team.app.events = office.slack.team.app.events, set()
    yield office.slack
    office.slack.team.app.events = subscribed


def environment(settings):
    return {
        name.upper(): value.get_secret_value() if isinstance(value, SecretStr) else str(value)
        for name, value in settings.model_dump(exclude_none=True).items()
    }


async def _start(arguments, env):
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", "from bot.cli import app; app()", *map(str, arguments)),
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2]), **env},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )


async def desk(*arguments, **env):
    """The exit code and the output."""
    process = await _start(arguments, env)
    output, _ = await process.communicate()
    return process.returncode, output.decode()


@contextlib.asynccontextmanager
async def running(*arguments, ready="ready", **env):
    """A process that has printed the word `ready`, and that line. It is stopped afterwards."""
    process = await _start(arguments, env)
    printed = []
    try:
        async with asyncio.timeout(120):
            while not printed or ready not in printed[-1]:
                printed.append((await process.stdout.readline()).decode())
                assert printed[-1], "".join(printed)
        yield process, printed[-1]
    finally:
        if process.returncode is None:
            process.terminate()
            await process.communicate()
