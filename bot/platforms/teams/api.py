"""Calling the connector and Microsoft Graph, with failures sorted into the desk's three kinds."""

import contextlib
import functools
import re
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

import httpx
from async_lru import alru_cache
from microsoft_teams.api import ApiClient, ApiClientSettings
from microsoft_teams.common import Client, ClientOptions
from sqlalchemy.ext.asyncio import AsyncSession

from bot.desk.core.platform import PlatformError, Throttled, Undeliverable
from bot.platforms.teams import clouds
from bot.settings import Settings
from bot.store import teams as store

Json = dict[str, Any]
Reading = Callable[[], contextlib.AbstractAsyncContextManager[AsyncSession]]

CALL_SECONDS = 10
TOKEN_SECONDS = 300  # a token lasts an hour, but only a new one carries a new consent
# Statuses that pass by themselves, or when someone renews the secret, so that posts should wait.
_PASSING = frozenset({401, 408, 409, 412})
_CODE = re.compile(r'"(?:code|error)"\s*:\s*"(\w{1,60})"')


class NotFound(Undeliverable):
    pass


@contextlib.contextmanager
def sorted_errors() -> Iterator[None]:
    try:
        yield
    except httpx.HTTPStatusError as error:
        raise _sort(error.response) from None
    except (httpx.HTTPError, ValueError) as error:  # the second for an answer that is not Teams'
        raise PlatformError(type(error).__name__) from None


def _sort(response: httpx.Response) -> PlatformError:
    status, named = response.status_code, _CODE.search(response.text)
    code = named[1] if named else f"http_{status}"
    if status == 429:
        wait = response.headers.get("Retry-After", "")
        return Throttled(int(wait) if wait.isdecimal() else 2)
    if status in _PASSING or status >= 500:
        return PlatformError(code)
    return NotFound(code) if status == 404 else Undeliverable(code)


class Api:
    """The SDK's clients, without its `App`, which takes settings from variables such as CLIENT_ID,
    can fall back to a managed identity, and signs in on the event loop.
    """

    def __init__(self, reading: Reading, settings: Settings) -> None:
        self.client_id = settings.required("teams_client_id")
        self.tenant = settings.required("teams_tenant_id")
        self.cloud = clouds.chosen(settings)
        self._reading, self._secret = reading, settings.required("teams_client_secret")
        self.token = alru_cache(ttl=TOKEN_SECONDS)(self._fetch_token)
        self.connector = alru_cache(ttl=60)(self._find_connector)
        self.remember = alru_cache(maxsize=5000, ttl=3600)(self._store)
        bot_token = functools.partial(self.token, self.cloud.environment.bot_scope)
        self._client = Client(ClientOptions(timeout=CALL_SECONDS, token=bot_token))
        self.http: httpx.AsyncClient = self._client.http  # which sends no token of itself

    async def graph(self, path: str) -> Json:
        token = await self.token(self.cloud.environment.graph_scope)
        with sorted_errors():
            return dict((await self._client.get(self.cloud.graph + path, token=token)).json())

    async def pages(self, path: str) -> AsyncIterator[list[Json]]:
        while path:
            page = await self.graph(path)
            yield page["value"]
            following = page.get("@odata.nextLink", "")
            path = following and "/" + following.partition("/v1.0/")[2]

    async def every(self, path: str) -> list[Json]:
        return [item async for page in self.pages(path) for item in page]

    async def teams(self, channel: str | None = None) -> list[str]:
        async with self._reading() as db:
            return await store.teams(db, channel)

    async def _fetch_token(self, scope: str) -> str:
        url = f"{self.cloud.environment.login_endpoint}/{self.tenant}/oauth2/v2.0/token"
        grant = {"grant_type": "client_credentials", "scope": scope}
        credentials = {"client_id": self.client_id, "client_secret": self._secret}
        try:
            with sorted_errors():
                response = await self.http.post(url, data=grant | credentials)
                return str(response.raise_for_status().json()["access_token"])
        except Undeliverable as error:
            raise PlatformError(str(error)) from None

    async def _find_connector(self) -> ApiClient:
        async with self._reading() as db:
            url = await store.service_url(db) or self.cloud.connector
        environment = self.cloud.environment
        options = ApiClientSettings(oauth_url=environment.token_service_url)
        return ApiClient(url, self._client, options, environment)

    async def _store(self, channel: str, team: str, service_url: str) -> None:
        async with self._reading() as db:
            await store.remember(db, channel, team, service_url)
        self.connector.cache_clear()
