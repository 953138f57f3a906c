"""The keys of `desk.yml` and `agent.yml`, with their defaults."""

import datetime
from enum import StrEnum
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

Tier = Literal["small", "medium", "large"]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
Words = Annotated[str, Field(min_length=1)]


class Priority(StrEnum):
    URGENT = "urgent"
    HIGH = "high"
    NORMAL = "normal"
    LOW = "low"


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Hours(Config):
    """When a team works. A shift that ends before it starts runs past midnight."""

    timezone: ZoneInfo = ZoneInfo("UTC")
    days: tuple[Weekday, ...] = Field(("mon", "tue", "wed", "thu", "fri"), min_length=1)
    start: datetime.time = datetime.time(9)
    end: datetime.time = datetime.time(17)
    holidays: str | None = None  # a country or region, such as US or GB-ENG
    closed: tuple[datetime.date, ...] = ()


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


class UrgentTopic(Config):
    """A topic that skips the articles and alerts someone at any hour."""

    name: Words
    phrases: tuple[Words, ...] = Field(min_length=1)
    text: Words
    contact: Words
    agent: str | None = None


class Limits(Config):
    message_characters: PositiveInt = 12_000
    messages_per_minute: PositiveInt = 60
    daily_spend_usd: PositiveFloat = 50
    model_seconds: PositiveFloat = 45
    hops: PositiveInt = 3


class PricedModel(Config):
    """A model and its prices, in dollars for a million tokens."""

    model: Words
    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float = Field(ge=0)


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
    url: str | None = None
    audience: tuple[str, ...] = ()


class AgentKeys(Config):
    """Keys that a specialist and the orchestrator share."""

    name: Words
    icon: str | None = None
    instructions: str = ""
    tier: Tier = "medium"
    url: str | None = None  # where the agent's own folder is published
    documents: tuple[Documents, ...] = ()
    escalation_channel: str | None = None
    staff: tuple[str, ...] = ()
    backup: tuple[str, ...] = ()
    hours: Hours | None = None


class AgentConfig(AgentKeys):
    description: Words
    team: str | None = None  # what its staff are called, such as "IT"
    examples: tuple[Words, ...] = ()
    private: bool = False
    private_phrases: tuple[Words, ...] = ()
    audience: tuple[str, ...] = ()


class DeskConfig(AgentKeys):
    escalation_channel: Words
    help_channels: tuple[str, ...] = ()
    mention_only_channels: tuple[str, ...] = ()
    admins: tuple[str, ...] = ()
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
