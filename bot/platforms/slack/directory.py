"""Slack's people, groups and channels, remembered briefly."""

import asyncio
import time
from typing import Any

from async_lru import alru_cache
from slack_sdk.web.async_client import AsyncWebClient

from bot.desk.core.platform import Person
from bot.domain.places import Place
from bot.platforms.slack import api

PLATFORM = "slack"
SLACKBOT = "USLACKBOT"
# How long someone may still count as staff, or as a full member, after ceasing to be one.
MEMBERSHIP_SECONDS = 60
PROFILE_SECONDS = 600


def is_person(id: str) -> bool:
    return id.startswith(("U", "W"))


class SlackDirectory:
    def __init__(self, client: AsyncWebClient, team: str, enterprise: str | None) -> None:
        self._client, self._team, self._enterprise = client, team, enterprise
        self.forget()

    def is_guest(self, user: dict[str, Any]) -> bool:
        """`is_stranger` is false for another company's people once they share a channel with us."""
        flags = ("is_restricted", "is_ultra_restricted", "is_stranger")
        enterprise = user.get("enterprise_id") or user.get("enterprise_user", {}).get(
            "enterprise_id"
        )
        ours = user.get("team_id") == self._team or (enterprise and enterprise == self._enterprise)
        is_human = not user.get("is_bot") and user["id"] != SLACKBOT
        return is_human and (not ours or any(user.get(flag) for flag in flags))

    def forget(self) -> None:
        """Drop everything remembered. Callers that ask the same thing at once share one call."""
        self._roster: dict[str, Person] = {}
        self._roster_until = 0.0
        self._load_roster = alru_cache(ttl=PROFILE_SECONDS)(self._fetch_roster)
        self._person = alru_cache(maxsize=20_000, ttl=PROFILE_SECONDS)(self._fetch_person)
        self._group = alru_cache(maxsize=None, ttl=MEMBERSHIP_SECONDS)(self._fetch_group)
        self._private = alru_cache(maxsize=None, ttl=MEMBERSHIP_SECONDS)(self._fetch_private)
        self._guests = alru_cache(maxsize=2000, ttl=MEMBERSHIP_SECONDS)(self._fetch_guests)
        self.about = alru_cache(maxsize=2000, ttl=MEMBERSHIP_SECONDS)(self._fetch_about)
        self._direct = alru_cache(maxsize=20_000)(self._fetch_direct)

    async def person(self, person: str) -> Person:
        if person in self._roster and time.monotonic() < self._roster_until:
            return self._roster[person]
        return await self._person(person)

    async def expand(self, person_or_group: str) -> frozenset[str]:
        if person_or_group.startswith("S"):
            return await self._group(person_or_group)
        return frozenset({person_or_group})

    async def private_members(self, channel: str) -> frozenset[str]:
        return await self._private(channel)

    async def has_guests(self, channel: str) -> bool:
        return await self._guests(channel)

    async def direct(self, person: str) -> Place:
        return Place(PLATFORM, await self._direct(person), direct=True)

    async def is_external(self, channel: str) -> bool:
        return bool((await self.about(channel)).get("is_ext_shared"))

    async def members(self, channel: str) -> list[str]:
        return await api.every(
            "members", self._client.conversations_members, channel=channel, limit=1000
        )

    async def _fetch_roster(self) -> None:
        """One listing of everyone spares a call for each member of each channel."""
        users = await api.every("members", self._client.users_list, include_locale=True, limit=1000)
        self._roster = {user["id"]: self._as_person(user) for user in users}
        self._roster_until = time.monotonic() + 2 * PROFILE_SECONDS

    async def _fetch_person(self, person: str) -> Person:
        with api.sorted_errors():
            answer = await self._client.users_info(user=person, include_locale=True)
        return self._as_person(answer["user"])

    async def _fetch_group(self, group: str) -> frozenset[str]:
        with api.sorted_errors():
            return frozenset((await self._client.usergroups_users_list(usergroup=group))["users"])

    async def _fetch_about(self, channel: str) -> dict[str, Any]:
        with api.sorted_errors():
            return dict((await self._client.conversations_info(channel=channel))["channel"])

    async def _fetch_private(self, channel: str) -> frozenset[str]:
        about = await self._fetch_about(channel)
        return frozenset(await self.members(channel) if about.get("is_private") else ())

    async def _fetch_guests(self, channel: str) -> bool:
        members, _ = await asyncio.gather(self.members(channel), self._load_roster())
        return any([(await self.person(member)).guest for member in members])

    async def _fetch_direct(self, person: str) -> str:
        with api.sorted_errors():
            return str((await self._client.conversations_open(users=person))["channel"]["id"])

    def _as_person(self, user: dict[str, Any]) -> Person:
        profile = user.get("profile", {})
        fields = {
            "time zone": user.get("tz"),
            "locale": user.get("locale"),
            "title": profile.get("title"),
            "pronouns": profile.get("pronouns"),
        }
        return Person(
            id=user["id"],
            name=profile.get("real_name")
            or user.get("real_name")
            or user.get("name")
            or user["id"],
            guest=self.is_guest(user),
            locale=user.get("locale"),
            avatar=profile.get("image_72"),
            profile={name: value for name, value in fields.items() if value},
        )
