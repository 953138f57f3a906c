"""The privacy screen, with the desk's own phrases."""

from agents.config.registry import ORCHESTRATOR
from agents.routing import privacy
from agents.routing.privacy import Trust
from bot.desk.core import recognition
from bot.desk.core.desk import Desk
from bot.store.tables import Session

# Words. "At home" may answer an agent's question, and is then no question about remote work.
SHORT_ANSWER = 4


async def private_team(desk: Desk, text: str, session: Session | None = None) -> str | None:
    """The private specialist that should have this text, said in this session or on its own."""
    heard, active = desk.wording.heard, desk.holder(session).id if session else ORCHESTRATOR
    if not recognition.has_topic(desk.wording, text):
        return None
    if (named := recognition.team_asked_for(desk, text)) and named.config.private:
        return named.id
    if desk.agent(active).config.private and heard("refers_back").occur_in(text):
        return active
    sensitive, trust = heard("sensitive").scatter_in(text), _trust(desk, text, session)
    return await privacy.screen(desk.expertise, text, active, sensitive=sensitive, trust=trust)


def _trust(desk: Desk, text: str, session: Session | None) -> Trust:
    if session is None or session.agent == ORCHESTRATOR or recognition.wants_person(desk, text):
        return Trust.WHEN_LEANING
    if len(text.split()) <= SHORT_ANSWER and not recognition.is_question(text):
        return Trust.NEVER
    return Trust.WHEN_LEANING if session.with_staff else Trust.WHEN_CONFIDENT
