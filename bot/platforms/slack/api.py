"""Calling Slack's Web API, with its failures sorted into the desk's three kinds."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.desk.core.platform import PlatformError, Throttled, Undeliverable

# Errors that pass by themselves, or when someone renews the token, so that posts should wait.
_PASSING = frozenset({
    "account_inactive", "fatal_error", "internal_error", "invalid_auth", "request_timeout",
    "service_unavailable", "team_added_to_org", "token_expired", "token_revoked",
})  # fmt: skip


@contextlib.contextmanager
def sorted_errors() -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        raise sort(error.response) from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise PlatformError(type(error).__name__) from None


def sort(response: AsyncSlackResponse | aiohttp.ClientResponse) -> PlatformError:
    """The SDK hands over aiohttp's own response when a body is not JSON."""
    if isinstance(response, aiohttp.ClientResponse):
        return PlatformError(f"http_{response.status}")
    code = response.data.get("error") if isinstance(response.data, dict) else None
    if response.status_code == 429 or code in ("ratelimited", "rate_limited"):
        return Throttled(float(response.headers.get("Retry-After", 1)))
    if code is None or code in _PASSING or response.status_code >= 500:
        return PlatformError(code or f"http_{response.status_code}")
    return Undeliverable(code)


async def every(
    key: str, method: Callable[..., Awaitable[AsyncSlackResponse]], **arguments: Any
) -> list[Any]:
    """The items under `key`, from all the pages of a method."""
    with sorted_errors():
        pages = await method(**{"limit": 200, **arguments})
        return [item async for page in pages for item in page.get(key, [])]
