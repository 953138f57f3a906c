"""The forms of Teams' ids, and links to what they name."""

import re
from urllib.parse import quote, unquote

from bot.domain.places import Place

PLATFORM = "teams"

_OBJECT = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_CHANNEL = re.compile(r"19:[\w-]+@thread\.\w+")
_LINK = re.compile(rf"/l/message/({_CHANNEL.pattern})/(\d+)(?:\S*?[?&]parentMessageId=(\d+))?")


def is_object(id: str) -> bool:
    """A person or a group in Microsoft Entra."""
    return bool(_OBJECT.fullmatch(id))


def is_member(id: str) -> bool:
    """A person, by the id that only the connector and this app know."""
    return id.startswith("29:")


def is_channel(id: str) -> bool:
    return bool(_CHANNEL.fullmatch(id))


def is_ours(id: str) -> bool:
    """Whether an id from the desk folder is one of Teams'."""
    return is_object(id) or is_channel(id)


def is_chat(id: str) -> bool:
    return id.startswith("a:")


def address(place: Place, root: str = "") -> str:
    """To the connector, each thread of a channel is a conversation. A chat has no threads."""
    root = place.thread or root
    threaded = root and is_channel(place.conversation)
    return f"{place.conversation};messageid={root}" if threaded else place.conversation


def link(site: str, tenant: str, place: Place) -> str:
    channel = quote(place.conversation, safe="")
    if not place.thread:
        return f"{site}/l/channel/{channel}/channel?tenantId={tenant}"
    query = f"tenantId={tenant}&parentMessageId={place.thread}"
    return f"{site}/l/message/{channel}/{place.thread}?{query}"


def locate(link: str) -> Place | None:
    found = _LINK.search(unquote(link))
    return Place(PLATFORM, found[1], found[3] or found[2]) if found else None
