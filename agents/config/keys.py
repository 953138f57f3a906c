"""The keys of `desk.yml` and `agent.yml`, with their defaults."""

import datetime
import re
from enum import StrEnum
from typing import Annotated, Any, Literal, Self, get_args, get_origin
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from agents.config.values import BadValue, Day, Icon, Ids, Region, Time, Url, Weekdays, Zone

Tier = Literal["small", "medium", "large"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
Subscribable = Literal["escalated", "escalation_ended", "closed", "rated", "run_finished"]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
Words = Annotated[str, Field(min_length=1)]

# Left empty, these would open to everyone what their author set out to close.
_NEVER_EMPTY = ("audience", "private", "approver", "approvers", "identity")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")


class Priority(StrEnum):
    URGENT = "urgent"
    HIGH = "high"
    NORMAL = "normal"
    LOW = "low"


class Config(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, keys: Any) -> Any:
        """An empty key is left out, one value is a list of one, and a group may be partial."""
        if not isinstance(keys, dict):
            return keys
        tidy = {}
        for key, value in keys.items():
            field = cls.model_fields.get(key)
            if field is None or key in _NEVER_EMPTY:
                tidy[key] = value
            elif value == "" or (value is None and key != "embedding_model"):
                continue
            elif get_origin(field.annotation) is tuple and isinstance(value, str | dict):
                tidy[key] = [value]
            elif isinstance(field.default, Config) and isinstance(value, dict):
                tidy[key] = field.default.model_dump() | value
            else:
                tidy[key] = value
        return tidy


class Hours(Config):
    """When a team works. A shift that ends before it starts runs past midnight."""

    timezone: Zone = ZoneInfo("UTC")
    days: Annotated[tuple[Weekday, ...], Weekdays] = ("mon", "tue", "wed", "thu", "fri")
    start: Time = datetime.time(9)
    end: Time = datetime.time(17)
    holidays: Region | None = None  # a country or region, such as US or GB-ENG
    closed: tuple[Day, ...] = ()


class Target(Config):
    """Working minutes within which an escalation should be claimed, and resolved."""

    claim_minutes: PositiveInt
    resolve_minutes: PositiveInt


class Targets(Config):
    urgent: Target = Target(claim_minutes=15, resolve_minutes=240)
    high: Target = Target(claim_minutes=60, resolve_minutes=480)
    normal: Target = Target(claim_minutes=240, resolve_minutes=1440)
    low: Target = Target(claim_minutes=480, resolve_minutes=2400)


class Timers(Config):
    check_in_hours: PositiveFloat = 24
    close_hours: PositiveFloat = 48  # after the check-in
    nudge_hours: PositiveFloat = 4  # working hours of silence from a claimer
    approval_hours: PositiveFloat = 72  # then an approval or a form expires


class UrgentTopic(Config):
    """A topic that skips the articles and alerts someone at any hour."""

    name: Words
    phrases: tuple[Words, ...] = Field(min_length=1)
    unless: tuple[Words, ...] = ()  # in the same sentence, these rule a match out
    text: Words
    contact: Ids = Field(min_length=1)
    agent: str | None = None


class Limits(Config):
    message_characters: PositiveInt = 12_000
    messages_per_minute: PositiveInt = 60
    daily_spend_usd: PositiveFloat = 50
    model_seconds: PositiveFloat = 45
    hops: PositiveInt = 3
    tokens: PositiveInt = 400_000  # for one message, over every agent, retry and tool round
    seconds: PositiveFloat = 180  # likewise
    plan_tokens: PositiveInt = 300_000
    plan_seconds: PositiveInt = 300


class PricedModel(Config):
    """A model, how hard it thinks, and its prices in dollars for a million tokens."""

    model: Words
    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float = Field(ge=0)
    effort: Effort = "low"

    def harder(self, steps: int) -> Self:
        """The same model with more effort, for a retry."""
        efforts: tuple[Effort, ...] = get_args(Effort)
        effort = efforts[min(efforts.index(self.effort) + steps, len(efforts) - 1)]
        return self.model_copy(update={"effort": effort})


class Tiers(Config):
    small: PricedModel = PricedModel(
        model="claude-haiku-5-5", input=0.10, output=0.50, cache_read=0.01
    )
    medium: PricedModel = PricedModel(
        model="claude-sonnet-5-6", input=2, output=10, cache_read=0.10
    )
    large: PricedModel = PricedModel(model="claude-opus-5-6", input=4, output=20, cache_read=0.20)


class Documents(Config):
    """A folder of documents kept elsewhere. A relative path starts at the file that names it."""

    path: Words
    url: Url | None = None
    audience: Ids = ()

    @model_validator(mode="before")
    @classmethod
    def _path_alone(cls, keys: Any) -> Any:
        return {"path": keys} if isinstance(keys, str) else keys


class Remote(Config):
    """Another organisation's A2A agent."""

    url: Url  # its card is at /.well-known/agent-card.json below this
    token: str | None = None  # the environment variable that holds a bearer token
    seconds: PositiveFloat = 60
    link_hosts: tuple[Words, ...] = ()  # its links to any other host are taken out
    label: Words = "outside agent"  # follows its name wherever that is shown

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @field_validator("url")
    @classmethod
    def _encrypted(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.username or parts.query:
            raise BadValue("it holds a sign-in or a query", "Put a secret in `token`'s variable")
        if parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
            raise BadValue("messages would travel unencrypted", "Start it with https://")
        return url

    @field_validator("token")
    @classmethod
    def _variable(cls, name: str) -> str:
        _require_variables([name])
        return name

    @field_validator("link_hosts")
    @classmethod
    def _hosts(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        hosts = tuple(re.findall(r"[^\s,]+", " ".join(given).lower()))
        for host in hosts:
            if not re.fullmatch(r"[a-z0-9.-]+", host):
                raise BadValue(f"`{host}` is not a host", "Write it as partner.example")
        return hosts


def _require_variables(names: list[Any]) -> None:
    if not all(_VARIABLE.fullmatch(str(name)) for name in names):
        # It may be the secret itself, so it is not repeated.
        fix = "Name environment variables in capitals, such as HR_TOKEN, never their values"
        raise BadValue("this is not the name of an environment variable", fix)


class AgentKeys(Config):
    """Keys that a specialist and the orchestrator share."""

    name: Words
    icon: Icon | None = None
    instructions: str = ""
    tier: Tier = "medium"
    url: Url | None = None  # where the agent's own folder is published
    documents: tuple[Documents, ...] = ()
    escalation_channel: Ids = ()  # one for each platform
    staff: Ids = ()
    backup: Ids = ()
    hours: Hours | None = None


class AgentConfig(AgentKeys):
    description: Words
    team: str | None = None  # what its staff are called, such as "IT"
    formerly: tuple[Words, ...] = ()  # earlier names of its folder, whose requests it takes over
    examples: tuple[Words, ...] = ()
    private: bool = False
    private_phrases: tuple[Words, ...] = ()
    takes_requests: bool = True  # False: it only does the tasks of plans and runbooks
    takes_plans: bool = True  # False: a model's plan can give it no task
    own_worker: bool = False  # it runs only in `desk worker --agent`
    remote: Remote | None = None
    draft: bool = False  # staff send, edit or discard each reply
    audience: Ids = ()
    on: dict[Subscribable, Words] = Field(default_factory=dict)  # the task that an event gives it
    skills: tuple[Words, ...] = ()
    input_limit: PositiveInt = 100_000  # tokens in one call
    tools: tuple[Words, ...] = ()
    # From the name that its tools know, to the environment variable that holds the value.
    credentials: dict[str, str] = Field(default_factory=dict)

    @field_validator("credentials", mode="before")
    @classmethod
    def _variables(cls, given: Any) -> dict[str, str]:
        names = re.findall(r"[^\s,]+", given) if isinstance(given, str) else given
        if isinstance(names, list | tuple):
            names = {str(name): name for name in names}
        _require_variables([*names, *names.values()] if isinstance(names, dict) else [names])
        return dict(names)

    @model_validator(mode="after")
    def _remote_is_trusted_with_nothing(self) -> Self:
        for key in ("private", "tools", "credentials") if self.remote else ():
            if getattr(self, key):
                raise BadValue(f"a remote agent cannot have `{key}`", f"Remove `{key}` or `remote`")
        return self


class DeskConfig(AgentKeys):
    escalation_channel: Ids = Field(min_length=1)
    help_channels: Ids = ()
    mention_only_channels: Ids = ()
    admins: Ids = ()
    language: str = "en"
    allow_guests: bool = False
    allow_external_channels: bool = False
    retention_days: PositiveInt = 90
    embedding_model: str | None = "Xenova/all-MiniLM-L6-v2"
    urgent: tuple[UrgentTopic, ...] = ()
    targets: Targets = Targets()
    timers: Timers = Timers()
    limits: Limits = Limits()
    tiers: Tiers = Tiers()
