"""`desk doctor`'s checks of Slack: the tokens, the scopes, and who can read which channel."""

from collections.abc import Iterable, Iterator
from typing import Any

from agents.registry import ORCHESTRATOR, Agent, Registry
from bot.desk.platform import PlatformError, Undeliverable
from bot.doctor import Finding, Findings, ok, problem, warning
from bot.settings import Misconfigured, Settings
from bot.slack import api, connection, mrkdwn, platform, tokens
from bot.slack.directory import SlackDirectory, is_guest

MOST_NAMED = 8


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
            async for finding in _Survey(SlackDirectory(client), registry, users).everything():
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


class _Survey:
    def __init__(
        self, directory: SlackDirectory, registry: Registry, users: list[dict[str, Any]]
    ) -> None:
        self._directory, self._registry, self._config = directory, registry, registry.config
        self._users = {user["id"]: user for user in users}
        self._unknown: dict[str, str] = {}

    async def everything(self) -> Findings:
        listening = (*self._config.help_channels, *self._config.mention_only_channels)
        for channel in dict.fromkeys(_slacks(listening)):
            async for finding in self._channel(channel, None):
                yield finding
        for team in self._registry.front:
            for channel in _slacks(team.config.escalation_channel)[:1]:
                async for finding in self._channel(channel, team):
                    yield finding
        if not await self._people(self._config.admins):
            yield warning("Nobody is told when a post fails.", "Name `admins` in desk.yml.")
        for id, why in self._unknown.items():
            yield problem(f"The desk folder names {id}, which {why}.", "Correct or remove the id.")

    async def _channel(self, channel: str, team: Agent | None) -> Findings:
        role = "help channel"
        if team:
            role = f"escalation channel of {'the desk' if team.id == ORCHESTRATOR else team.id}"
        try:
            about = await self._directory.about(channel)
        except Undeliverable as error:
            fix = "Check the id. If the channel is private, /invite the app there."
            yield problem(f"{channel} ({role}) cannot be seen ({error}).", fix)
            return
        name = f"#{about.get('name', channel)} ({role})"
        if about.get("is_archived"):
            yield problem(f"{name} is archived.", "Unarchive it, or name another channel.")
        elif not about.get("is_member"):
            yield problem(f"The app is not in {name}.", "/invite the app there.")
        else:
            members = self._humans(await self._directory.members(channel))
            if team:
                checking = self._escalation_channel(name, about, members, team)
            else:
                checking = self._help_channel(name, about, members)
            for finding in [finding async for finding in checking] or [ok(f"{name} is in order.")]:
                yield finding

    async def _help_channel(self, name: str, about: dict[str, Any], members: set[str]) -> Findings:
        if about.get("is_ext_shared") and not self._config.allow_external_channels:
            yield problem(
                f"{name} is shared with another organisation, so nobody gets an answer there.",
                "Use an internal channel, or set `allow_external_channels: true`.",
            )
        elif (guests := self._guests(members)) and not self._config.allow_guests:
            yield warning(
                f"{name} has guests, so every answer moves to a direct message: {guests}.",
                "Remove them from the channel, or set `allow_guests: true`.",
            )

    async def _escalation_channel(
        self, name: str, about: dict[str, Any], members: set[str], team: Agent
    ) -> Findings:
        exposure = problem if team.config.private else warning
        if not about.get("is_private"):
            yield exposure(f"{name} is public, so anyone can read its cards.", "Make it private.")
        if about.get("is_ext_shared"):
            yield problem(f"{name} is shared with another organisation.", "Use an internal one.")
        if guests := self._guests(members):
            yield exposure(f"Guests can read {name}: {guests}.", "Remove them from the channel.")
        staff = members if about.get("is_private") else set()
        if _slacks(team.config.staff):
            staff = await self._people(team.config.staff)
        if not staff & members:
            fix = "Add staff to the channel. If it is public, name them under `staff:` too."
            yield problem(f"{name} has no staff, so nobody can claim a request.", fix)
        elif others := self._named(members - staff):
            fix = "Remove them from the channel, or add them to `staff:`."
            yield exposure(f"People who are not staff can read {name}: {others}.", fix)
        topics = [topic for topic in self._config.urgent if topic.agent == team.id]
        contacts = [id for topic in topics for id in topic.contact]
        for role, ids, level in (
            ("Staff", team.config.staff, warning),
            ("The backup", team.config.backup, warning),
            ("An urgent contact", contacts, problem),
        ):
            absent = self._named(await self._people(ids) - members)
            if absent and about.get("is_private"):
                fix = "Add them to the channel, or name someone who is in it."
                yield level(f"{role} cannot open the cards in {name}: {absent}.", fix)

    async def _people(self, ids: Iterable[str]) -> set[str]:
        found: set[str] = set()
        for id in _slacks(ids):
            try:
                people = await self._directory.expand(id)
                if id in people and id not in self._users:
                    await self._directory.person(id)  # who may be in another workspace
            except Undeliverable as error:
                self._unknown[id] = f"cannot be looked up ({error})"
                continue
            if self._users.get(id, {}).get("deleted"):
                self._unknown[id] = "is deactivated"
            found |= self._humans(people)
        return found

    def _humans(self, ids: Iterable[str]) -> set[str]:
        users = {id: self._users.get(id, {}) for id in ids}
        return {id for id, user in users.items() if not (user.get("is_bot") or user.get("deleted"))}

    def _guests(self, members: set[str]) -> str:
        return self._named({id for id in members if is_guest(self._users.get(id, {}))})

    def _named(self, ids: set[str]) -> str:
        names = sorted(self._users.get(id, {}).get("real_name", id) for id in ids)
        more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
        return ", ".join(names[:MOST_NAMED]) + more


def _slacks(ids: Iterable[str]) -> list[str]:
    return [id for id in ids if mrkdwn.ID.fullmatch(id)]
