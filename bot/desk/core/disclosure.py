"""What a team's staff may read of a session."""

from collections.abc import Sequence

from bot.store.tables import Escalation, Message, Role


def readable(messages: Sequence[Message], team: str) -> list[Message]:
    """The answered messages that a team's staff may read."""
    return [m for m in messages if m.agent and (not m.private or m.agent == team)]


def staff_replies(messages: Sequence[Message], escalation: Escalation) -> list[Message]:
    own = (m for m in messages if m.role is Role.STAFF and m.agent == escalation.team)
    return [message for message in own if message.text and message.at >= escalation.opened_at]
