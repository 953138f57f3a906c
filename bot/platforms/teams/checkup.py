"""`desk doctor`'s checks of Teams: the secret, the permissions, and who can read which channel."""

import contextlib

import jwt
from sqlalchemy import exc
from sqlalchemy.ext.asyncio import async_sessionmaker

from agents.config.registry import Registry
from bot.desk.core.platform import PlatformError
from bot.platforms.findings import Findings, ok, problem
from bot.platforms.survey import Room, Survey
from bot.platforms.teams import api, connection, ids
from bot.platforms.teams.directory import TeamsDirectory
from bot.settings import Misconfigured, Settings
from bot.store import database, private

PERMISSIONS = {"User.Read.All", "GroupMember.Read.All"}


async def check(settings: Settings, registry: Registry) -> Findings:
    try:
        async with contextlib.AsyncExitStack() as stack:
            url = await stack.enter_async_context(database.located(settings))
            engine = await stack.enter_async_context(database.connected(url))
            reading = async_sessionmaker(engine)
            microsoft = await stack.enter_async_context(connection.signed_in(reading, settings))
            yield ok(f"Signed in to tenant {microsoft.tenant}.")
            async for finding in _examine(microsoft, registry):
                yield finding
    except (Misconfigured, private.PostgresUnavailable) as error:
        yield problem(str(error))
    except exc.DBAPIError:
        yield problem("The checks of Teams need the database.", "Start `desk serve` once first.")
    except PlatformError as error:
        yield problem(f"The checks of Teams stopped short ({error}).", "Fix the above and retry.")


async def _examine(microsoft: api.Api, registry: Registry) -> Findings:
    token = await microsoft.token(microsoft.cloud.environment.graph_scope)
    granted = jwt.decode(token, options={"verify_signature": False}).get("roles", ())
    if missing := PERMISSIONS - set(granted):
        yield problem(
            f"Microsoft Graph permissions are missing: {', '.join(sorted(missing))}.",
            "Add them to the app registration as application permissions, and grant admin consent.",
        )
    else:
        yield ok("The app can look up people and groups.")
    if not await microsoft.teams():
        yield problem(
            "No team has reached this desk yet.",
            "Point the bot's messaging endpoint at /teams/messages, start `desk serve`, and "
            "mention the app in a channel.",
        )
        return
    async for finding in Survey(_Tenant(TeamsDirectory(microsoft)), registry).everything():
        yield finding


class _Tenant:
    how_to_add = "Add the app to its team and, if it is private, to the channel. Mention it there."

    def __init__(self, directory: TeamsDirectory) -> None:
        self._directory = directory
        self._names: dict[str, str] = {}

    def owns(self, id: str) -> bool:
        return ids.is_ours(id)

    async def room(self, channel: str) -> Room:
        about = await self._directory.channel(channel)
        members = await self._directory.members(channel)
        self._names |= {member.id: member.name for member in members}
        return Room(
            name=about.name,
            private=about.kind == "private",
            shared=about.kind not in ("standard", "private"),
            members={member.id for member in members},
            guests={member.id for member in members if member.guest},
        )

    async def people(self, person_or_group: str) -> set[str]:
        people = set(await self._directory.expand(person_or_group))
        if len(people) == 1:
            person = await self._directory.person(*people)
            self._names[person.id] = person.name
        return people

    def name(self, person: str) -> str:
        return self._names.get(person, person)
