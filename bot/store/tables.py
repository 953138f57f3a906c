"""The schema. Text belongs to one session and is deleted with it; events hold ids and codes."""

import dataclasses
import datetime
import secrets
from enum import StrEnum
from typing import Any, ClassVar, Literal

from sqlalchemy import BigInteger, DateTime, Enum, ForeignKey, Identity, Index, MetaData, Text, text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from agents.config.keys import Priority
from bot.domain import session as states
from bot.domain.commands import Target
from bot.domain.session import Ending, SessionState, Status
from bot.domain.visibility import Visibility


class Role(StrEnum):
    REQUESTER = "requester"
    STAFF = "staff"
    AGENT = "agent"
    TOOL = "tool"  # the result of an approved call


class Stage(StrEnum):
    PENDING = "pending"  # not yet answered
    WITHHELD = "withheld"  # looked private while staff had the thread; the requester decides
    REMEMBERED = "remembered"  # part of an agent's history
    PAST = "past"


class Kind(StrEnum):
    REPLY = "reply"  # an agent's; a claim cancels it if it is still unsent
    NOTICE = "notice"
    ALERT = "alert"  # for a person or a group, whose members are looked up when it is sent
    COSMETIC = "cosmetic"  # gives way to the others when the platform is throttling


class Progress(StrEnum):
    PENDING = "pending"  # behind other tasks
    READY = "ready"  # its job is queued or running
    WAITING = "waiting"  # for a person or an event
    CALLING = "calling"  # a change has been sent, and must not be sent again
    DONE = "done"
    SKIPPED = "skipped"  # its condition did not hold
    FAILED = "failed"
    BLOCKED = "blocked"  # a task before it failed
    CANCELLED = "cancelled"


class Sending(StrEnum):
    PENDING = "pending"
    SENT = "sent"
    CANCELLED = "cancelled"
    FAILED = "failed"


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        int: BigInteger,
        str: Text,
        datetime.datetime: DateTime(timezone=True),
        list[str]: ARRAY(Text),
        dict[str, Any]: JSONB(none_as_null=True),
        list[dict[str, Any]]: JSONB(none_as_null=True),
        StrEnum: Enum(
            StrEnum, native_enum=False, length=20, values_callable=lambda e: [m.value for m in e]
        ),
    }


def _serial() -> Mapped[int]:
    return mapped_column(Identity(), primary_key=True)


def _session(*, index: bool = True) -> Mapped[Any]:
    return mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"), index=index)


def _person(on_erasure: Literal["delete", "unname"]) -> Mapped[Any]:
    """A column that names a person, so that export and erasure find it."""
    return mapped_column(info={"person": on_erasure})


def _where(name: str, condition: str, *columns: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, postgresql_where=text(condition))


def new_token() -> str:
    return secrets.token_hex(6)


class Aimable:
    """A row that buttons are aimed at."""

    id: Mapped[int]
    token: Mapped[str] = mapped_column(default=new_token)

    @property
    def target(self) -> Target:
        return Target(self.id, self.token)


class Labelled:
    """A row with text. Its label has no default, so it cannot be stored without one."""

    openly: Mapped[bool]
    shared_with: Mapped[list[str]]
    private_to: Mapped[str | None]
    restricted: Mapped[bool]

    @property
    def visibility(self) -> Visibility:
        return Visibility(
            self.openly, frozenset(self.shared_with), self.private_to, self.restricted
        )

    @visibility.setter
    def visibility(self, label: Visibility) -> None:
        for column, value in columns_of(label).items():
            setattr(self, column, value)


def columns_of(label: Visibility) -> dict[str, Any]:
    return dataclasses.asdict(label) | {"shared_with": sorted(label.shared_with)}


_STATES: dict[Status, Any] = {
    Status.OFFERED: states.Offered,
    Status.OPEN: states.Open,
    Status.WAITING: states.Waiting,
    Status.CLAIMED: states.Claimed,
    Status.CLOSED: states.Closed,
}


class Session(Aimable, Labelled, Table):
    """Its label joins those of all that was said in it, and covers what agents drew from that."""

    __tablename__ = "sessions"
    __table_args__ = (
        Index(None, "requester", "id"),
        _where("ix_sessions_due", "due_at IS NOT NULL", "due_at"),
        _where("ix_sessions_incident", "incident_id IS NOT NULL", "incident_id"),
        _where("ix_sessions_unfinished", "status <> 'closed'", "id"),
    )

    id: Mapped[int] = _serial()
    parent_id: Mapped[int | None] = mapped_column(
        ForeignKey("sessions.id", ondelete="SET NULL"), index=True
    )
    version: Mapped[int] = mapped_column(default=0)  # a draft commits only on the one it read
    requester: Mapped[str] = _person("delete")
    locale: Mapped[str | None]
    status: Mapped[Status]
    agent: Mapped[str]
    blackboard: Mapped[dict[str, Any]] = mapped_column(default=dict)
    turns: Mapped[int] = mapped_column(default=0)

    # Where replies go.
    platform: Mapped[str]
    conversation: Mapped[str]
    thread: Mapped[str]
    direct: Mapped[bool]
    external: Mapped[bool]

    quiet: Mapped[bool] = mapped_column(default=False)  # a colleague has replied
    chosen: Mapped[bool] = mapped_column(default=False)  # a person picked the next turn's agent

    opened_at: Mapped[datetime.datetime] = mapped_column(index=True)
    active_at: Mapped[datetime.datetime] = mapped_column(index=True)
    answered_at: Mapped[datetime.datetime | None]
    closed_at: Mapped[datetime.datetime | None]
    due_at: Mapped[datetime.datetime | None]  # the next step for an idle thread
    checked_in: Mapped[bool] = mapped_column(default=False)
    ending: Mapped[Ending | None]
    depth: Mapped[int] = mapped_column(default=0)  # how many subscriptions led to it
    trace: Mapped[str | None]  # the parent of its spans
    passing: Mapped[dict[str, Any] | None]  # a handoff on its way to another process
    escalated: Mapped[bool] = mapped_column(default=False)
    reopened: Mapped[int] = mapped_column(default=0)
    rating: Mapped[int | None]  # 1 or -1
    incident_id: Mapped[int | None] = mapped_column(ForeignKey("incidents.id", ondelete="SET NULL"))

    @property
    def state(self) -> SessionState:
        """Only `Case.apply` sets it. Its parts are columns so that queries can use them."""
        if self.status is Status.CLOSED:
            return states.Closed(self.ending or Ending.CLOSED)
        if self.status is Status.OPEN:
            return states.Open(self.quiet, self.chosen, self.ending is not None, self.checked_in)
        state: SessionState = _STATES[self.status](self.quiet)
        return state

    @state.setter
    def state(self, state: SessionState) -> None:
        parts = dataclasses.asdict(state)
        self.status = next(status for status, kind in _STATES.items() if isinstance(state, kind))
        self.ending = Ending.SOLVED if parts.get("solved") else parts.get("ending")
        for flag in "quiet", "chosen", "checked_in":
            setattr(self, flag, parts.get(flag, False))

    @property
    def with_staff(self) -> bool:
        return self.status in (Status.WAITING, Status.CLAIMED)


class Thread(Table):
    """Binds a thread to its session. The top level of a direct message is the thread ''."""

    __tablename__ = "threads"

    platform: Mapped[str] = mapped_column(primary_key=True)
    conversation: Mapped[str] = mapped_column(primary_key=True)
    thread: Mapped[str] = mapped_column(primary_key=True)
    session_id: Mapped[int] = _session()


class Message(Labelled, Table):
    __tablename__ = "messages"
    __table_args__ = (
        _where(
            "ix_messages_ref", "ref IS NOT NULL", "platform", "conversation", "ref", unique=True
        ),
        _where("ix_messages_current", "stage <> 'past'", "session_id"),
        _where("ix_messages_early", "session_id IS NULL", "conversation", "thread"),
        _where("ix_messages_author", "role <> 'agent'", "author", "at"),
    )

    id: Mapped[int] = _serial()
    session_id: Mapped[int | None] = _session()  # None: early for its thread, or erased
    platform: Mapped[str]
    conversation: Mapped[str]
    thread: Mapped[str]
    ref: Mapped[str | None]  # the platform's id, for a message that came from there
    at: Mapped[datetime.datetime]
    author: Mapped[str] = _person("delete")
    role: Mapped[Role]
    text: Mapped[str]
    files: Mapped[list[dict[str, Any]] | None]
    addressed: Mapped[bool] = mapped_column(default=True)  # False while the desk is keeping quiet
    stage: Mapped[Stage]
    turn: Mapped[int | None]
    agent: Mapped[str | None]  # whose history it belongs to
    sources: Mapped[list[dict[str, Any]] | None]
    given: Mapped[dict[str, Any] | None]  # the keys of the passages that its agent got with it


class Handoff(Table):
    __tablename__ = "handoffs"

    id: Mapped[int] = _serial()
    session_id: Mapped[int] = _session()
    at: Mapped[datetime.datetime]
    turn: Mapped[int]
    source: Mapped[str]
    target: Mapped[str]
    why: Mapped[str]
    packet: Mapped[dict[str, Any] | None]


class Escalation(Aimable, Table):
    __tablename__ = "escalations"
    __table_args__ = (
        _where("ix_escalations_live", "ending IS NULL", "session_id", unique=True),
        _where("ix_escalations_due", "due_at IS NOT NULL", "due_at"),
    )

    id: Mapped[int] = _serial()
    session_id: Mapped[int] = _session()
    team: Mapped[str]  # an agent's id
    private: Mapped[bool]
    # The post that told the requester that this team reads what they write next. It is None until
    # they are told, and empty once they have shown that they know.
    told_by: Mapped[str | None]
    reason: Mapped[str]
    priority: Mapped[Priority]
    channel: Mapped[str]
    card: Mapped[str]  # the id of its post
    claimer: Mapped[str | None] = _person("unname")
    opened_at: Mapped[datetime.datetime] = mapped_column(index=True)
    claimed_at: Mapped[datetime.datetime | None]
    closed_at: Mapped[datetime.datetime | None]
    ending: Mapped[Ending | None]

    link: Mapped[dict[str, Any] | None]  # to a ticket in the company's tracker

    claim_by: Mapped[datetime.datetime]
    resolve_by: Mapped[datetime.datetime]
    nudge_at: Mapped[datetime.datetime | None]
    claim_alerts: Mapped[int] = mapped_column(default=0)  # 1: reminded; 2: the backup was told
    resolve_alerts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime.datetime | None]  # the next of the alerts above

    @property
    def is_review(self) -> bool:
        """It is for a reply that draft mode holds, and the requester asked for no person."""
        return self.reason == "review"


class Incident(Aimable, Table):
    """A known outage."""

    __tablename__ = "incidents"

    id: Mapped[int] = _serial()
    title: Mapped[str]
    latest: Mapped[str | None]  # the most recent update
    opened_at: Mapped[datetime.datetime]
    closed_at: Mapped[datetime.datetime | None]


class Run(Table):
    """A runbook, a plan or a single tool call, under way or finished."""

    __tablename__ = "runs"
    __table_args__ = (_where("ix_runs_cause", "cause IS NOT NULL", "cause", "source", unique=True),)

    id: Mapped[int] = _serial()
    session_id: Mapped[int] = _session()
    source: Mapped[str]  # the runbook's id, or what else started it
    name: Mapped[str]
    turn: Mapped[int]  # whose messages are the request
    cause: Mapped[int | None]  # the event, for a subscription
    depth: Mapped[int]
    checklist: Mapped[str | None]  # the id of its post
    checklist_in: Mapped[str | None]
    opened_at: Mapped[datetime.datetime]
    closed_at: Mapped[datetime.datetime | None]


class Task(Aimable, Table):
    __tablename__ = "tasks"
    __table_args__ = (
        _where("ix_tasks_due", "due_at IS NOT NULL", "due_at"),
        _where("ix_tasks_child", "child_id IS NOT NULL", "child_id"),
    )

    id: Mapped[int] = _serial()
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    session_id: Mapped[int] = _session()
    version: Mapped[int] = mapped_column(default=0)  # a job commits only on the one it read
    name: Mapped[str]
    plan: Mapped[str | None]  # the name of the plan that it is part of
    step: Mapped[dict[str, Any]]  # its own copy, so that an edit of the runbook cannot strand it
    progress: Mapped[Progress] = mapped_column(default=Progress.PENDING)
    agent: Mapped[str | None]
    private: Mapped[bool] = mapped_column(default=False)  # its result is for its agent alone
    tainted: Mapped[bool] = mapped_column(default=False)  # its result draws on untrusted text
    result: Mapped[dict[str, Any]] = mapped_column(default=dict)
    call: Mapped[dict[str, Any] | None]  # the exact call that is put up for approval
    cards: Mapped[list[dict[str, Any]] | None]  # the posts that ask for it
    asking: Mapped[str] = mapped_column(default="")  # a token, new each time that they are posted
    approver: Mapped[str | None] = _person("unname")
    child_id: Mapped[int | None] = mapped_column(ForeignKey("sessions.id", ondelete="SET NULL"))
    due_at: Mapped[datetime.datetime | None]  # when waiting for an approval or a form expires
    tokens: Mapped[int] = mapped_column(default=0)
    cost_usd: Mapped[float] = mapped_column(default=0)
    large_cost_usd: Mapped[float] = mapped_column(default=0)  # the same tokens on the large tier


class Artifact(Table):
    """A long output: immutable, and named by the hash of its content."""

    __tablename__ = "artifacts"

    session_id: Mapped[int] = mapped_column(
        ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True
    )
    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    text: Mapped[str]


class Post(Table):
    """The outbox. Posts of one lane leave in order, and lose their content once they have left."""

    __tablename__ = "posts"
    __table_args__ = (
        _where("ix_posts_pending", "state = 'pending'", "lane", "position"),
        _where("ix_posts_ref", "ref IS NOT NULL", "conversation", "ref"),
        _where("ix_posts_message", "message_id IS NOT NULL", "message_id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)  # random: it travels with the post
    position: Mapped[int] = mapped_column(Identity())
    session_id: Mapped[int | None] = _session()
    message_id: Mapped[int | None]  # the stored message that it shows
    lane: Mapped[str]
    kind: Mapped[Kind]
    at: Mapped[datetime.datetime]
    platform: Mapped[str]
    conversation: Mapped[str]
    thread: Mapped[str]
    under: Mapped[str | None]  # the post whose thread it joins
    replaces: Mapped[str | None]  # the post that it edits or, with no content, deletes
    only_for: Mapped[str | None] = _person("delete")
    content: Mapped[dict[str, Any] | None]
    has_words: Mapped[bool] = mapped_column(default=False)  # it shows others the requester's words
    state: Mapped[Sending] = mapped_column(default=Sending.PENDING)
    attempts: Mapped[int] = mapped_column(default=0)
    uncertain: Mapped[bool] = mapped_column(default=False)  # an attempt may have got through
    slot: Mapped[datetime.datetime | None]  # its place in line while the platform is throttling
    ref: Mapped[str | None]


class Event(Table):
    """The audit trail, append-only."""

    __tablename__ = "events"
    __table_args__ = (
        Index(None, "kind", "at"),
        _where("ix_events_actor", "actor IS NOT NULL", "actor"),
    )

    id: Mapped[int] = _serial()
    session_id: Mapped[int | None] = _session()
    at: Mapped[datetime.datetime]
    kind: Mapped[str]
    actor: Mapped[str | None] = _person("unname")
    agent: Mapped[str | None]
    codes: Mapped[dict[str, Any]]


class ModelCall(Table):
    __tablename__ = "model_calls"

    id: Mapped[int] = _serial()
    session_id: Mapped[int] = _session()
    at: Mapped[datetime.datetime] = mapped_column(index=True)
    agent: Mapped[str]
    provider: Mapped[str]
    model: Mapped[str]
    input_tokens: Mapped[int]
    output_tokens: Mapped[int]
    cache_read_tokens: Mapped[int]
    cache_write_tokens: Mapped[int]
    cost_usd: Mapped[float]


class Spending(Table):
    """A day's total (UTC), which outlives the sessions that ran it up."""

    __tablename__ = "spending"

    day: Mapped[datetime.date] = mapped_column(primary_key=True)
    usd: Mapped[float]


class Pause(Table):
    __tablename__ = "pauses"

    agent: Mapped[str] = mapped_column(primary_key=True)


class Health(Table):
    """An agent's faults since it last did well."""

    __tablename__ = "health"

    agent: Mapped[str] = mapped_column(primary_key=True)
    faults: Mapped[int]
    at: Mapped[datetime.datetime]  # of the latest


class Hold(Table):
    """A platform's rate limit that was hit, and the next moment that is free in it."""

    __tablename__ = "holds"

    bucket: Mapped[str] = mapped_column(primary_key=True)
    until: Mapped[datetime.datetime]


class Mark(Table):
    """Something that has been done, and that no other replica should do again."""

    __tablename__ = "marks"

    key: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[datetime.datetime]


class Vector(Table):
    __tablename__ = "vectors"

    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[bytes]
