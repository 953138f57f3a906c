"""The privacy screen, with the desk's own phrases."""

from agents import privacy
from agents.registry import ORCHESTRATOR
from bot.desk import manners
from bot.desk.desk import Desk
from bot.store.tables import Session

SHORT_ANSWER = 6  # words; the classifier's leaning says little about "at home" or "since Monday"


async def private_team(desk: Desk, text: str, session: Session | None = None) -> str | None:
    """The private specialist that should have this text, said in this session or on its own."""
    heard, active = desk.wording.heard, session.agent if session else ORCHESTRATOR
    if not manners.has_topic(desk.wording, text):
        return None
    if (named := manners.team_asked_for(desk, text)) and named.config.private:
        return named.id
    if desk.agent(active).config.private and heard("refers_back").occur_in(text):
        return active
    relayed = session is not None and session.with_staff and len(text.split()) > SHORT_ANSWER
    for_staff = relayed or manners.wants_person(desk, text)
    sensitive, lean = heard("sensitive").scatter_in(text), active == ORCHESTRATOR or for_staff
    return await privacy.screen(desk.expertise, text, active, sensitive=sensitive, lean=lean)
