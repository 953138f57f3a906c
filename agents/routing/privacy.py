"""The screen for private topics, which runs before every route and every escalation."""

from enum import Enum, auto

from agents.routing import phrases
from agents.routing.expertise import Expertise

# How far above an even split a private specialist's share must be for a new request to go to it.
# That is well short of the classifier's confidence: a wrong private route costs one click, and a
# wrong public one cannot be taken back.
LEAN = 0.15


class Trust(Enum):
    """How far the classifier is believed."""

    NEVER = auto()
    WHEN_CONFIDENT = auto()
    WHEN_LEANING = auto()  # for text that no specialist is about to read, and so could pass on


async def screen(
    expertise: Expertise, text: str, active: str, *, sensitive: bool, trust: Trust
) -> str | None:
    """The private specialist that should have this text, if any.

    `sensitive` says that the text holds a phrase that is private on every desk.
    """
    private = [agent for agent in expertise.registry.specialists if agent.config.private]
    for agent in sorted(private, key=lambda agent: agent.id != active):
        if phrases.compiled(agent.config.private_phrases).scatter_in(text):
            return agent.id
    if not private or (trust is Trust.NEVER and not sensitive):
        return None
    route = await expertise.route(text)
    likeliest = max((agent.id for agent in private), key=lambda id: route.shares.get(id, 0))
    if sensitive:
        return active if any(agent.id == active for agent in private) else likeliest
    if route.confident:
        return likeliest if route.agent == likeliest else None
    leans = route.shares.get(likeliest, 0) >= 1 / len(route.shares) + LEAN
    return likeliest if leans and trust is Trust.WHEN_LEANING else None
