"""Cursors and time windows over sorted lists."""

import base64
import bisect
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from bot.sandbox.blockkit import Json
from bot.sandbox.errors import ApiError
from bot.sandbox.surfaces import Message
from bot.sandbox.team import BY_TS

T = TypeVar("T")


def page(
    items: Sequence[T], key: Callable[[T], str], cursor: str, limit: int, backwards: bool = False
) -> tuple[Sequence[T], Json]:
    """A cursor names the next item, so posts and deletions between pages shift nothing."""
    limit = limit or 100
    if backwards:
        end = bisect.bisect_right(items, _position(cursor), key=key) if cursor else len(items)
        found = items[max(end - limit - 1, 0) : end][::-1]
    else:
        start = bisect.bisect_left(items, _position(cursor), key=key) if cursor else 0
        found = items[start : start + limit + 1]
    following = f"next:{key(found[limit])}" if len(found) > limit else ""
    next_cursor = base64.b64encode(following.encode()).decode()
    return found[:limit], {"response_metadata": {"next_cursor": next_cursor}}


def _position(cursor: str) -> str:
    try:
        _, position = base64.b64decode(cursor).decode().split("next:")
    except ValueError:
        raise ApiError("invalid_cursor") from None
    return position


def between(
    messages: Sequence[Message], oldest: str | float, latest: str | float, inclusive: bool
) -> Sequence[Message]:
    after, before = bisect.bisect_right, bisect.bisect_left
    if inclusive:
        after, before = before, after
    start = after(messages, _ts(oldest, "oldest"), key=BY_TS) if oldest else 0
    end = before(messages, _ts(latest, "latest"), key=BY_TS) if latest else len(messages)
    return messages[start:end]


def _ts(given: str | float, name: str) -> str:
    match = re.fullmatch(r"(\d{1,10})(?:\.(\d{1,6}))?", str(given))
    if match is None:
        raise ApiError(f"invalid_ts_{name}")
    return f"{match[1]:0>10}.{match[2] or '':0<6}"
