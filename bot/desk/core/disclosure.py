"""A session's texts, as a viewer may see them. Whatever shows them to anyone takes them here."""

from collections.abc import Iterable, Sequence
from typing import Any

from agents.session.blackboard import Blackboard, Entry
from bot.domain.visibility import OPEN, Viewer, may_see
from bot.store.tables import Escalation, Message, Role, Session


def messages(said: Iterable[Message], viewer: Viewer) -> list[Message]:
    """Until a turn has screened a message and given it to an agent, nobody else sees it."""
    return [message for message in said if message.agent and may_see(viewer, message.visibility)]


def notes(session: Session, *viewers: Viewer) -> dict[str, Entry]:
    """The blackboard's entries that one of the viewers may see. A status holds nobody's words."""
    return {
        key: entry
        for key, entry in Blackboard(session.blackboard).entries.items()
        for label in [OPEN if key.endswith(".status") else session.visibility]
        if entry.value and any(may_see(v, label.owned_by(entry.private_to)) for v in viewers)
    }


def facts(seen: dict[str, Entry]) -> dict[str, Any]:
    entities = (entry.value for key, entry in seen.items() if key.endswith(".entities"))
    return {name: value for own in entities for name, value in own.items()}


def derived(session: Session, viewer: Viewer) -> bool:
    """Whether the viewer may see what agents drew from the whole session, such as an objective."""
    return may_see(viewer, session.visibility)


def staff_replies(said: Sequence[Message], escalation: Escalation) -> list[Message]:
    own = (m for m in said if m.role is Role.STAFF and m.agent == escalation.team)
    return [message for message in own if message.text and message.at >= escalation.opened_at]
