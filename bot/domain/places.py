"""Where something is said."""

from pydantic.dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """A thread, or the top level of a conversation. A person's id stands for their messages."""

    platform: str
    conversation: str
    thread: str = ""
    direct: bool = False
    external: bool = False
