"""An escalation's targets, and when its next alert is due."""

import datetime

from agents.config.keys import Priority, Target
from bot.desk.core.desk import Desk
from bot.domain import hours
from bot.store.tables import Escalation


def set_targets(desk: Desk, escalation: Escalation) -> None:
    target: Target = getattr(desk.config.targets, escalation.priority)
    escalation.claim_by = _after(desk, escalation, escalation.opened_at, target.claim_minutes)
    escalation.resolve_by = _after(desk, escalation, escalation.opened_at, target.resolve_minutes)
    schedule(desk, escalation)


def expect_claimer(desk: Desk, escalation: Escalation, now: datetime.datetime) -> None:
    """The claimer has just acted, so a nudge is due only after a fresh silence."""
    escalation.nudge_at = _after(desk, escalation, now, desk.config.timers.nudge_hours * 60)
    schedule(desk, escalation)


def alerts(desk: Desk, escalation: Escalation) -> dict[str, datetime.datetime]:
    """When each outstanding alert is due.

    A missed target brings a reminder and, half the target later, a call for the backup.
    """
    if escalation.ending:
        return {}
    target: Target = getattr(desk.config.targets, escalation.priority)
    steps = {"resolve": (escalation.resolve_by, target.resolve_minutes, escalation.resolve_alerts)}
    due = {}
    if escalation.claimer is None:
        steps["claim"] = (escalation.claim_by, target.claim_minutes, escalation.claim_alerts)
    elif escalation.nudge_at:
        due["nudge"] = escalation.nudge_at
    for name, (deadline, minutes, sent) in steps.items():
        if not sent:
            due[f"{name}_reminder"] = deadline
        elif sent == 1:
            due[f"{name}_backup"] = _after(desk, escalation, deadline, minutes / 2)
    return due


def schedule(desk: Desk, escalation: Escalation) -> None:
    escalation.due_at = min(alerts(desk, escalation).values(), default=None)


def _after(
    desk: Desk, escalation: Escalation, start: datetime.datetime, minutes: float
) -> datetime.datetime:
    """Urgent requests count every minute, and the others count working minutes."""
    urgent = escalation.priority is Priority.URGENT
    team_hours = None if urgent else desk.agent(escalation.team).config.hours
    return hours.after(team_hours, start, datetime.timedelta(minutes=minutes))
