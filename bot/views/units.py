"""How figures are written for people."""

from enum import StrEnum

from agents.config.keys import DeskConfig


class Unit(StrEnum):
    COUNT = "count"
    SHARE = "share"  # from 0 to 1
    SECONDS = "seconds"
    DOLLARS = "usd"

    def show(self, value: float | None) -> str:
        if value is None:
            return "–"
        match self:
            case Unit.COUNT:
                return f"{value:,.0f}"
            case Unit.SHARE:
                return f"{value:.1%}"
            case Unit.SECONDS:
                return _duration(value)
            case Unit.DOLLARS:
                return f"${value:.4f}" if 0 < value < 1 else f"${value:,.2f}"


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def tier_of(config: DeskConfig, model: str) -> str | None:
    """The tier that uses a model today. A reply may name the model with a date after it."""
    return next((tier for tier, priced in config.tiers if model.startswith(priced.model)), None)


def _duration(seconds: float) -> str:
    for name, length, least in (("days", 86_400, 2), ("h", 3600, 1.5), ("min", 60, 1.5)):
        if seconds >= least * length:
            return f"{seconds / length:.1f} {name}"
    return f"{seconds:.1f} s"
