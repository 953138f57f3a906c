"""A label on every message and session, and a token on whatever a button is aimed at.

What a card had already shown to a team counts as shared with it. Any other words from a direct
message become their author's alone.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0007"
down_revision = "0006"

_AIMED = ("sessions", "escalations", "incidents", "tasks", "saved_articles", "citations")

_LABELS = """
UPDATE messages SET private_to = coalesce(agent, (
    SELECT private_to FROM sessions WHERE id = session_id), '/') WHERE private;

UPDATE messages SET restricted = true FROM sessions
WHERE sessions.id = session_id AND sessions.restricted AND role IN ('agent', 'tool');

UPDATE messages SET openly = false, shared_with = ARRAY(
    SELECT DISTINCT team FROM escalations
    WHERE escalations.session_id = sessions.id AND NOT sealed
    AND messages.at <= coalesce(escalations.closed_at, 'infinity'))
FROM sessions WHERE sessions.id = session_id AND direct
AND messages.conversation = sessions.conversation;

UPDATE messages SET openly = false, shared_with = '{}' WHERE stage = 'withheld';

UPDATE sessions SET openly = false, shared_with = ARRAY(
    SELECT DISTINCT team FROM escalations
    WHERE session_id = sessions.id AND NOT sealed AND NOT EXISTS (
        SELECT FROM messages WHERE session_id = sessions.id AND at > escalations.closed_at))
WHERE direct;

UPDATE escalations SET told_by = '' WHERE NOT sealed;

UPDATE posts SET has_words = true WHERE id IN (SELECT card FROM escalations WHERE NOT sealed);

UPDATE posts SET has_words = true FROM sessions
WHERE sessions.id = session_id AND posts.conversation <> sessions.conversation
AND posts.id NOT IN (SELECT card FROM escalations)
AND posts.id NOT IN (SELECT checklist FROM runs WHERE checklist IS NOT NULL)
AND posts.conversation NOT IN (SELECT conversation FROM threads WHERE session_id = sessions.id)
AND posts.id IN (  -- cards that ask for approval, and those that have been settled
    SELECT jsonb_array_elements(cards) ->> 'id' FROM tasks
    UNION SELECT replaces FROM posts)
"""


def upgrade() -> None:
    for table in _AIMED:
        _add(table, "token", sa.Text(), "")
    for table in "sessions", "messages":
        _add(table, "openly", sa.Boolean(), "true")
        _add(table, "shared_with", ARRAY(sa.Text()), "{}")
    _add("messages", "restricted", sa.Boolean(), "false")
    _add("posts", "has_words", sa.Boolean(), "false")
    _add("tasks", "asking", sa.Text(), "")
    op.add_column("messages", sa.Column("private_to", sa.Text()))
    op.add_column("escalations", sa.Column("told_by", sa.Text()))
    for statement in _LABELS.split(";"):
        op.execute(statement)
    op.drop_column("messages", "private")
    op.drop_column("handoffs", "private")
    op.drop_column("escalations", "sealed")


def _add(table: str, name: str, kind: sa.types.TypeEngine[Any], existing: str) -> None:
    """The value is for the rows that exist. New ones must give their own."""
    op.add_column(table, sa.Column(name, kind, nullable=False, server_default=existing))
    op.alter_column(table, name, server_default=None)
