"""What the desk hears with no model. Each test reads many wordings on one desk."""

from bot.desk.core import recognition
from bot.desk.core.recognition import Verdict
from bot.domain.inputs import Incoming
from bot.domain.places import Place
from tests.harness import EMMA, HELP


async def test_asking_for_a_person_is_told_from_talking_about_people(quoting):
    asks = [
        "talk to a human",
        "Can I SPEAK with a real person?!",
        "human please",
        "This is useless. Get me someone.",
        "I don't want a bot, I want a human",
        "Can a real person look at this?",
        "can I speak to IT",
    ]
    others = [
        "I don't need to talk to a person, just the link",
        "How do I get a personal printer code?",
        "Where is the human resources policy?",
        "VPN won't connect me to the shared drive",
        "My headset cuts out when I talk to someone on Zoom",
        "I talked to support last week",
    ]
    assert [text for text in asks + others if recognition.wants_person(quoting.desk, text)] == asks


async def test_an_urgent_topic_needs_its_words_close_together(quoting):
    urgent = ["Someone has stolen my laptop", "I left my laptop on the train", "I want to die"]
    others = [
        "My laptop died, I want to get a new one",
        "How do I kill the process myself?",
        "I lost the Excel file on my laptop",
    ]
    assert [
        text for text in urgent + others if recognition.urgent_topic(quoting.desk, text)
    ] == urgent


async def test_a_request_that_opens_like_an_announcement_is_not_chatter(quoting):
    verdicts = {
        "FYI my laptop was stolen": Verdict.REQUEST,
        "Updated my Mac and now the VPN won't connect": Verdict.REQUEST,
        "Quick update: I'm still locked out": Verdict.UNSURE,
        "Reminder: report any suspicious email to Security": Verdict.CHATTER,
        "FYI the printer is broken": Verdict.CHATTER,
    }
    place = Place("slack", HELP, "1.1")
    judged = {t: recognition.judge(quoting.desk, Incoming(place, "1.1", EMMA, t)) for t in verdicts}
    assert judged == verdicts
