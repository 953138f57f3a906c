"""A local Slack that an unmodified Bolt app connects to, for the demo, tests and benchmarks."""

from bot.sandbox.api import Call
from bot.sandbox.driver import Sandbox
from bot.sandbox.errors import NotAcknowledged, NotPossible
from bot.sandbox.surfaces import File, Message, View
from bot.sandbox.workspace import Channel, Person, Workspace

__all__ = [
    "Call",
    "Channel",
    "File",
    "Message",
    "NotAcknowledged",
    "NotPossible",
    "Person",
    "Sandbox",
    "View",
    "Workspace",
]
