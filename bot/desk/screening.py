"""The privacy screen, with the desk's own phrases."""

from agents.config.registry import ORCHESTRATOR
from agents.routing import privacy
from agents.routing.privacy import Heed
from bot.desk import manners
from bot.desk.desk import Desk
from bot.store.tables import Session

# Words. "At home" may answer an agent's question, and is then no question about remote work.
SHORT_ANSWER = 4


async def private_team(desk: Desk, text: str, session: Session | None = None) -> str | None:
    """The private specialist that should have this text, said in this session or on its own."""
    heard, active = desk.wording.heard, session.agent if session else ORCHESTRATOR
    if not manners.has_topic(desk.wording, text):
        return None
    if (named := manners.team_asked_for(desk, text)) and named.config.private:
        return named.id
    if desk.agent(active).config.private and heard("refers_back").occur_in(text):
        return active
    sensitive, heed = heard("sensitive").scatter_in(text), _heed(desk, text, session)
    return await privacy.screen(desk.expertise, text, active, sensitive=sensitive, heed=heed)


def _heed(desk: Desk, text: str, session: Session | None) -> Heed:
    if session is None or session.agent == ORCHESTRATOR or manners.wants_person(desk, text):
        return Heed.WHEN_LEANING
    if len(text.split()) <= SHORT_ANSWER and not manners.is_question(text):
        return Heed.NEVER
    return Heed.WHEN_LEANING if session.with_staff else Heed.WHEN_CONFIDENT
