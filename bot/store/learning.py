"""What the desk learns from its staff. Only a saved article outlives the session behind it."""

import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from bot.store.tables import Aimable, Table, _person, _serial, _session, _where


class Lack(StrEnum):
    """How a question showed that the articles fall short."""

    UNANSWERED = "unanswered"
    ESCALATED = "escalated"
    RATED = "rated"


def _message() -> Mapped[int]:
    """Rows point to a message and hold no copy, so they follow its edits and its erasure."""
    return mapped_column(ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True)


class Gap(Table):
    __tablename__ = "gaps"
    __table_args__ = (Index(None, "agent", "at"),)

    message_id: Mapped[int] = _message()
    lack: Mapped[Lack] = mapped_column(primary_key=True)
    session_id: Mapped[int] = _session()
    at: Mapped[datetime.datetime] = mapped_column(index=True)
    agent: Mapped[str]
    nearest: Mapped[str | None]  # the version of the article that search then took for an answer


class Correction(Table):
    """Staff said that a question belongs to this agent."""

    __tablename__ = "corrections"

    message_id: Mapped[int] = _message()
    session_id: Mapped[int] = _session()
    agent: Mapped[str]
    teaches: Mapped[bool]  # it is a routing example as well as a case


class SavedArticle(Aimable, Table):
    __tablename__ = "saved_articles"

    id: Mapped[int] = _serial()
    escalation_id: Mapped[int | None] = mapped_column(
        ForeignKey("escalations.id", ondelete="SET NULL"), index=True, unique=True
    )
    agent: Mapped[str]
    path: Mapped[str]  # within its agent's folder; it stays the same through edits and export
    title: Mapped[str]
    text: Mapped[str]
    approver: Mapped[str] = _person("unname")
    at: Mapped[datetime.datetime]
    exported: Mapped[bool] = mapped_column(default=False)  # and not edited since


class Edition(Table):
    """One row, whose number rises with every change to the saved articles."""

    __tablename__ = "editions"

    name: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int]


class Citation(Aimable, Table):
    """A session was answered from this version of an article, and has had no correction."""

    __tablename__ = "citations"
    __table_args__ = (
        Index(None, "agent", "path", "version"),
        _where("ix_citations_untold", "NOT told", "agent", "path", "version"),
    )

    id: Mapped[int] = _serial()
    session_id: Mapped[int] = _session()
    message_id: Mapped[int] = mapped_column(
        ForeignKey("messages.id", ondelete="CASCADE"), index=True
    )
    at: Mapped[datetime.datetime]
    agent: Mapped[str]
    path: Mapped[str]
    version: Mapped[str]
    title: Mapped[str]
    restricted: Mapped[bool]
    told: Mapped[bool] = mapped_column(default=False)  # its team has heard of a newer version


class HeldReply(Table):
    """An agent's reply that waits for staff to send, edit or discard it."""

    __tablename__ = "held_replies"

    escalation_id: Mapped[int] = mapped_column(
        ForeignKey("escalations.id", ondelete="CASCADE"), primary_key=True
    )
    session_id: Mapped[int] = _session()
    answers: Mapped[int]  # the id of the last message that the agent had read
    text: Mapped[str]
    sources: Mapped[list[dict[str, Any]]]
    first: Mapped[dict[str, Any]]  # the content that goes before the text
    last: Mapped[dict[str, Any]]
    codes: Mapped[dict[str, Any]]  # of its `answered` event
