"""`desk doctor`'s checks of Slack: the tokens, the scopes, and who can read which channel."""

from collections.abc import Iterable, Iterator
from typing import Any

from agents.config.registry import Registry
from bot.desk.core.platform import PlatformError, Undeliverable
from bot.platforms.findings import Finding, Findings, ok, problem, warning
from bot.platforms.slack import api, connection, mrkdwn, platform, tokens
from bot.platforms.slack.directory import SlackDirectory
from bot.platforms.survey import Room, Survey
from bot.settings import Misconfigured, Settings


async def check(settings: Settings, registry: Registry) -> Findings:
    try:
        tokens.check(settings, listen=True)
        token = settings.required("slack_bot_token")
        async with platform.clients(token, settings.slack_api_url) as (_, client):
            me = await connection.sign_in(client)
            yield ok(f"Signed in to {me.url}")
            for finding in _scopes(me):
                yield finding
            users = await api.every("members", client.users_list, limit=1000)
            async for finding in Survey(
                _Workspace(SlackDirectory(client, me.team, me.enterprise), users), registry
            ).everything():
                yield finding
            if settings.slack_app_token:
                await connection.socket_url(client, settings.required("slack_app_token"))
                yield ok("SLACK_APP_TOKEN can open a Socket Mode connection.")
    except Misconfigured as error:
        yield problem(str(error))
    except PlatformError as error:
        yield problem(f"The checks of Slack stopped short ({error}).", "Fix the above and retry.")


def _scopes(me: platform.Identity) -> Iterator[Finding]:
    wanted = set(connection.manifest()["oauth_config"]["scopes"]["bot"])
    fix = "Paste manifest.yml into the app's settings, then reinstall the app."
    if me.scopes is None:
        yield warning("Slack's reply listed no scopes.", "Let a proxy pass on x-oauth-scopes.")
    elif missing := wanted - me.scopes:
        yield problem(f"Scopes are missing: {', '.join(sorted(missing))}.", fix)
    else:
        yield ok("The app has every scope in the manifest.")
    if me.scopes and (extra := me.scopes - wanted):
        yield warning(f"Scopes are not needed: {', '.join(sorted(extra))}.", fix)


class _Workspace:
    how_to_add = "/invite the app there."

    def __init__(self, directory: SlackDirectory, users: list[dict[str, Any]]) -> None:
        self._directory, self._users = directory, {user["id"]: user for user in users}

    def owns(self, id: str) -> bool:
        return bool(mrkdwn.ID.fullmatch(id))

    async def room(self, channel: str) -> Room:
        about = await self._directory.about(channel)
        archived, has_app = bool(about.get("is_archived")), bool(about.get("is_member"))
        readable = has_app and not archived
        members = self._humans(await self._directory.members(channel) if readable else ())
        return Room(
            name=about.get("name", channel),
            private=bool(about.get("is_private")),
            shared=bool(about.get("is_ext_shared")),
            members=members,
            guests={id for id in members if (await self._directory.person(id)).guest},
            archived=archived,
            has_app=has_app,
        )

    async def people(self, person_or_group: str) -> set[str]:
        people = await self._directory.expand(person_or_group)
        if person_or_group in people and person_or_group not in self._users:
            await self._directory.person(person_or_group)  # who may be in another workspace
        if self._users.get(person_or_group, {}).get("deleted"):
            raise Undeliverable("deactivated")
        return self._humans(people)

    def name(self, person: str) -> str:
        return str(self._users.get(person, {}).get("real_name", person))

    def _humans(self, ids: Iterable[str]) -> set[str]:
        users = {id: self._users.get(id, {}) for id in ids}
        return {id for id, user in users.items() if not (user.get("is_bot") or user.get("deleted"))}
