"""Who and what exists before the first message: people, channels and user groups."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

TEAM_ID = "T0SANDBOX"
APP_ID = "A0SANDBOX"
BOT_ID = "B0SANDBOX"
BOT_USER_ID = "U0APP"


@dataclass
class Person:
    id: str
    name: str
    role: str = "employee"  # a label for the page; the app never sees it
    title: str = ""
    tz: str = "UTC"
    locale: str = "en-US"
    guest: bool = False
    bot: bool = False
    team: str = TEAM_ID  # another, for someone met through Slack Connect

    @property
    def handle(self) -> str:
        return self.name.lower().replace(" ", ".")

    def to_json(self, include_locale: bool) -> dict[str, Any]:
        return {
            "id": self.id,
            "team_id": self.team,
            "name": self.handle,
            "real_name": self.name,
            "deleted": False,
            "tz": self.tz,
            "is_bot": self.bot,
            "is_restricted": self.guest,
            "is_ultra_restricted": False,
            "profile": {"real_name": self.name, "display_name": self.name, "title": self.title},
        } | ({"locale": self.locale} if include_locale else {})


@dataclass
class Channel:
    id: str
    name: str
    private: bool = False
    members: set[str] = field(default_factory=set)
    external: bool = False
    topic: str = ""
    has_app: bool = True
    archived: bool = False
    dm_with: str | None = None

    @property
    def kind(self) -> str:
        """The `channel_type` of its events."""
        return "im" if self.dm_with else "group" if self.private else "channel"

    @property
    def family(self) -> str:
        """The word for it in scopes (`groups:read`) and event names (`message.groups`)."""
        return "im" if self.dm_with else f"{self.kind}s"

    @property
    def everyone(self) -> list[str]:
        return sorted(self.members | {BOT_USER_ID} if self.has_app else self.members)

    def open_to(self, person: Person) -> bool:
        return person.id in self.members or not (self.private or person.guest)

    def to_json(self) -> dict[str, Any]:
        shared = {"id": self.id, "is_im": bool(self.dm_with), "is_archived": self.archived}
        if self.dm_with:
            return shared | {"user": self.dm_with}
        return shared | {
            "name": self.name,
            "is_channel": True,
            "is_mpim": False,
            "is_private": self.private,
            "is_member": self.has_app,
            "is_shared": self.external,
            "is_ext_shared": self.external,
            "topic": {"value": self.topic},
        }


@dataclass
class Workspace:
    people: Sequence[Person]
    channels: Sequence[Channel]
    groups: Mapping[str, Iterable[str]] = field(default_factory=dict)
    name: str = "Sandbox"


class Installation:
    """What the app's manifest entitles it to."""

    def __init__(self, manifest: Mapping[str, Any]) -> None:
        features, settings = manifest.get("features", {}), manifest.get("settings", {})
        home = features.get("app_home", {})
        self.name: str = manifest["display_information"]["name"]
        self.scopes: set[str] = set(manifest["oauth_config"]["scopes"]["bot"])
        self.events: set[str] = set(settings.get("event_subscriptions", {}).get("bot_events", ()))
        self.commands = {entry["command"]: entry for entry in features.get("slash_commands", ())}
        self.interactive: bool = settings.get("interactivity", {}).get("is_enabled", False)
        self.has_home: bool = home.get("home_tab_enabled", False)
