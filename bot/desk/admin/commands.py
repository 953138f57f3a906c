"""`/desk`: every command, by name. Replies are private."""

import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from bot.desk.admin import (
    arguments,
    controls,
    layout,
    learning,
    queue,
    sessions,
    show,
    stats,
    viewers,
)
from bot.desk.admin.viewers import Access, Asked
from bot.desk.core.desk import Desk, Refused
from bot.desk.privacy import erasure, receipts
from bot.desk.runs import starting
from bot.desk.support import incidents, staff
from bot.domain.commands import Command
from bot.domain.inputs import SlashCommand
from bot.views.content import Content, Heading, Line, Part


class Entry(NamedTuple):
    """The handler is given the text after the name. `help_NAME` in the wording describes it."""

    handler: Callable[[Desk, Asked], Awaitable[Content]]
    access: Access


async def _help(desk: Desk, asked: Asked) -> Content:
    words = desk.words
    parts: list[Part] = [Heading(desk.config.name), Line(words("how_to_ask"))]
    for access in filter(asked.viewer.has, Access):
        usages = [words(f"help_{name}") for name, e in COMMANDS.items() if e.access is access]
        parts.append(layout.titled(words.plain(f"access_{access}"), usages))
    return Content(tuple(parts))


COMMANDS: dict[str, Entry] = {
    "mine": Entry(sessions.mine, Access.EVERYONE),
    "receipt": Entry(receipts.command, Access.EVERYONE),
    "run": Entry(starting.typed, Access.EVERYONE),
    "help": Entry(_help, Access.EVERYONE),
    "queue": Entry(queue.command, Access.STAFF),
    "incident": Entry(incidents.typed, Access.STAFF),
    "gaps": Entry(learning.list_gaps, Access.STAFF),
    "articles": Entry(learning.list_articles, Access.STAFF),
    "recall": Entry(learning.list_recalls, Access.STAFF),
    "sessions": Entry(sessions.command, Access.READERS),
    "show": Entry(show.command, Access.READERS),
    "agents": Entry(controls.agents, Access.ADMINS),
    "stats": Entry(stats.command, Access.ADMINS),
    "pause": Entry(controls.pause, Access.ADMINS),
    "resume": Entry(controls.resume, Access.ADMINS),
    "reroute": Entry(controls.reroute, Access.ADMINS),
    "close": Entry(controls.close, Access.ADMINS),
    "erase": Entry(erasure.erase_command, Access.ADMINS),
    "export": Entry(erasure.export_command, Access.ADMINS),
}


async def run(desk: Desk, given: SlashCommand) -> Content:
    typed, *rest = re.sub(r"[^\S\n]+", " ", given.text).split(maxsplit=1) or ["help"]
    viewer = await viewers.look_up(desk, given.platform, given.person)
    entry = COMMANDS.get(arguments.bare(typed))
    if entry is None:
        usable = [name for name, entry in COMMANDS.items() if viewer.has(entry.access)]
        raise arguments.unknown(desk, "unknown_command", typed, usable)
    if not viewer.has(entry.access):
        for_staff = entry.access is Access.STAFF
        raise Refused(desk.words("only_staff_or_admins" if for_staff else "only_admins"))
    text = "".join(rest).strip()
    return await entry.handler(desk, Asked(given.platform, given.person, text, viewer))


async def press(desk: Desk, command: Command) -> Content:
    """A button that stands for a command, and is checked as if it had been typed."""
    return await run(desk, SlashCommand(command.actor.platform, command.actor.person, command.text))


async def claim_from_queue(desk: Desk, command: Command) -> Content:
    await staff.claim(desk, command)
    return await run(desk, SlashCommand(command.actor.platform, command.actor.person, "queue"))
