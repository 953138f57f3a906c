"""The tenant's people, groups and channels, from Microsoft Graph, remembered briefly."""

import contextlib
from dataclasses import dataclass
from urllib.parse import quote

from async_lru import alru_cache
from microsoft_teams.api import Account
from microsoft_teams.api.clients.conversation.params import CreateConversationParams

from bot.desk.core.platform import Person, Undeliverable
from bot.domain.places import Place
from bot.platforms.teams import api, ids
from bot.platforms.teams.api import Api, Json, NotFound

MEMBERSHIP_SECONDS = 60  # how long someone may still count as staff after ceasing to be
PROFILE_SECONDS = 600
_PROFILE = "id,displayName,userType,jobTitle,preferredLanguage"


@dataclass(frozen=True, slots=True)
class Channel:
    path: str  # in Graph
    name: str
    kind: str  # standard or private; anything else is shared


class TeamsDirectory:
    def __init__(self, microsoft: Api) -> None:
        self._api = microsoft
        self.forget()

    def forget(self) -> None:
        """Drop everything remembered. Callers that ask the same thing at once share one call."""
        self.user = alru_cache(maxsize=20_000, ttl=PROFILE_SECONDS)(self._fetch_user)
        self.channel = alru_cache(maxsize=2000, ttl=PROFILE_SECONDS)(self._fetch_channel)
        self._group = alru_cache(maxsize=None, ttl=MEMBERSHIP_SECONDS)(self._fetch_group)
        self.members = alru_cache(maxsize=2000, ttl=MEMBERSHIP_SECONDS)(self._fetch_members)
        self._group_of = alru_cache(maxsize=2000)(self._fetch_group_of)
        self._direct = alru_cache(maxsize=20_000)(self._fetch_direct)

    async def person(self, person: str) -> Person:
        if found := await self.user(person):
            return found
        raise NotFound("user_not_found")

    async def expand(self, person_or_group: str) -> frozenset[str]:
        if not ids.is_object(person_or_group):
            return frozenset({person_or_group})
        person = await self.user(person_or_group)
        return frozenset({person.id}) if person else await self._group(person_or_group)

    async def private_members(self, channel: str) -> frozenset[str]:
        if (await self.channel(channel)).kind != "private":
            return frozenset()
        return frozenset(member.id for member in await self.members(channel))

    async def has_guests(self, channel: str) -> bool:
        return any(member.guest for member in await self.members(channel))

    async def direct(self, person: str) -> Place:
        return Place(ids.PLATFORM, await self._direct(person), direct=True)

    async def object_id(self, conversation: str, member: str) -> str:
        conversations = (await self._api.connector()).conversations
        with api.sorted_errors():
            found = await conversations.get_member_by_id(conversation.partition(";")[0], member)
        return found.aad_object_id or member

    async def _fetch_user(self, id_or_address: str) -> Person | None:
        """None for a group, and for someone from another organisation."""
        try:
            user = await self._api.graph(f"/users/{quote(id_or_address)}?$select={_PROFILE}")
        except NotFound:
            return None
        fields = {"locale": user.get("preferredLanguage"), "title": user.get("jobTitle")}
        return Person(
            id=user["id"],
            name=user.get("displayName") or user["id"],
            guest=user.get("userType") != "Member",
            locale=fields["locale"],
            profile={name: value for name, value in fields.items() if value},
        )

    async def _fetch_group(self, group: str) -> frozenset[str]:
        members = await self._api.every(f"/groups/{group}/transitiveMembers?$select=id&$top=999")
        return frozenset(m["id"] for m in members if m["@odata.type"] == "#microsoft.graph.user")

    async def _fetch_channel(self, channel: str) -> Channel:
        """Graph finds a channel only through its team."""
        refusal: Undeliverable = NotFound("channel_not_found")
        for team in await self._api.teams(channel) if ids.is_channel(channel) else ():
            try:
                path = f"/teams/{await self._group_of(team)}/channels/{channel}"
                about = await self._api.graph(f"{path}?$select=displayName,membershipType")
            except Undeliverable as error:
                refusal = refusal if isinstance(error, NotFound) else error
            else:
                return Channel(path, about["displayName"], about["membershipType"])
        raise refusal

    async def _fetch_members(self, channel: str) -> list[Person]:
        members = await self._api.every(f"{(await self.channel(channel)).path}/allMembers?$top=999")
        return [self._as_person(member) for member in members]

    def _as_person(self, member: Json) -> Person:
        foreign = member.get("tenantId") not in (None, self._api.tenant)
        guest = foreign or "guest" in (member.get("roles") or ())
        return Person(member["userId"], member.get("displayName") or member["userId"], guest)

    async def _fetch_group_of(self, team: str) -> str | None:
        with api.sorted_errors():
            return (await (await self._api.connector()).teams.get_by_id(team)).aad_group_id

    async def _fetch_direct(self, person: str) -> str:
        """An object id does for someone who has the app. Others are found in a team that has it."""
        with contextlib.suppress(Undeliverable):
            return await self._open_chat(person)
        conversations = (await self._api.connector()).conversations
        for team in await self._api.teams():
            with contextlib.suppress(Undeliverable), api.sorted_errors():
                member = await conversations.get_member_by_id(team, person)
                return await self._open_chat(member.id)
        raise Undeliverable("app_not_installed")

    async def _open_chat(self, member: str) -> str:
        tenant = self._api.tenant
        chat = CreateConversationParams(
            members=[Account(id=member)], tenant_id=tenant, channel_data={"tenant": {"id": tenant}}
        )
        with api.sorted_errors():
            return (await (await self._api.connector()).conversations.create(chat)).id
