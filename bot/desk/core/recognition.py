"""Telling a request from chatter, with no model."""

import re
from enum import Enum, auto

from agents.config.keys import UrgentTopic
from agents.config.registry import Agent
from agents.routing import phrases
from bot.desk.core.desk import Desk
from bot.domain.inputs import Incoming
from bot.views.wording import Wording
from knowledge.search import questions

_EMOJI = re.compile(r":[\w+'-]+:")
_ADDRESS = re.compile(r"https?://\S+")
_SALUTATION = re.compile(r"\s*(?:(?:hi|hey|hello|thanks|cc)\W+)?", re.I)


class Verdict(Enum):
    REQUEST = auto()
    UNSURE = auto()
    CHATTER = auto()


def judge(desk: Desk, message: Incoming) -> Verdict:
    """What a new message in a help channel is, when it does not mention the desk."""
    wording, text = desk.wording, message.text
    if is_small_talk(wording, text):
        return Verdict.UNSURE if message.files else Verdict.CHATTER
    question = is_question(text)
    asks, own = (
        question or wording.heard("request").occur_in(text),
        wording.heard("own").occur_in(text),
    )
    calls = wants_person(desk, text) or urgent_topic(desk, text)
    announces = message.broadcast or wording.heard("announcement").open(_EMOJI.sub("", text))
    if calls and (own or not announces):
        return Verdict.REQUEST
    if announces:
        return Verdict.UNSURE if question or (asks and own) else Verdict.CHATTER
    if message.to_colleague:
        return Verdict.UNSURE if asks else Verdict.CHATTER
    return Verdict.REQUEST if asks else Verdict.UNSURE


def wants_person(desk: Desk, text: str) -> bool:
    wording = desk.wording
    if any(_only(wording, line, "person_alone") for line in text.splitlines()[-1:]):
        return True
    asks = wording.heard("person").occur_in(text, unless=wording.heard("not_person"))
    return asks or team_asked_for(desk, text) is not None


def team_asked_for(desk: Desk, text: str) -> Agent | None:
    """The team in "can I talk to HR?"."""
    wording = desk.wording
    if not wording.heard("person_at").occur_in(text):
        return None
    for agent in desk.registry.specialists:
        named = tuple(f"{start} {agent.team}" for start in wording.listed("person_at"))
        if phrases.compiled(named, stem=False).occur_in(text, unless=wording.heard("not_person")):
            return agent
    return None


def urgent_topic(desk: Desk, text: str) -> UrgentTopic | None:
    """Of several, one that belongs to a private specialist comes first."""
    matches = [
        topic
        for topic in desk.config.urgent
        if phrases.compiled(topic.phrases).gather_in(text, unless=phrases.compiled(topic.unless))
    ]
    return max(matches, key=lambda t: desk.agent(t.agent or "").config.private, default=None)


def is_question(text: str) -> bool:
    return questions.asks(_ADDRESS.sub("", text))


def is_greeting(wording: Wording, text: str) -> bool:
    return _only(wording, text, "greeting")


def is_salutation(text: str) -> bool:
    """Whether a mention that follows this text still opens its message."""
    return bool(_SALUTATION.fullmatch(text))


def is_done(wording: Wording, text: str) -> bool:
    return wording.heard("done").occur_in(text) and is_small_talk(wording, text)


def is_small_talk(wording: Wording, text: str) -> bool:
    return wording.heard("greeting", "pleasantry", "done").make_up(_EMOJI.sub("", text))


def has_topic(wording: Wording, text: str) -> bool:
    """False for small talk, and for a bare request for a person, which must not be routed."""
    empty = wording.heard("greeting", "pleasantry", "done", "person", "person_alone", "filler")
    return not empty.make_up(_EMOJI.sub("", text))


def _only(wording: Wording, text: str, name: str) -> bool:
    text = _EMOJI.sub("", text)
    return wording.heard(name).open(text) and wording.heard(name).make_up(text)
