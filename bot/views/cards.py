"""An escalation's card. It shows the story that it is given, and reads no text for itself."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agents.session.handoff import brief
from bot.domain.places import Place
from bot.domain.session import Ending
from bot.store.tables import Escalation, Session
from bot.views import markdown, sources
from bot.views.content import (
    Aside,
    Button,
    Buttons,
    Content,
    Facts,
    Line,
    Link,
    Mention,
    Moment,
    Part,
    Prose,
    Quote,
    Strong,
    Text,
    ThreadLink,
    clipped,
    joined,
)
from bot.views.wording import Words

MOST_SHOWN = 4  # of the requester's messages, and of the agents'


class Reply(NamedTuple):
    agent: str  # its name
    text: str
    sources: Sequence[Mapping[str, Any]]


@dataclass(frozen=True, slots=True)
class Story:
    """What a team's staff may see of a request."""

    said: Sequence[str] = ()
    replies: Sequence[Reply] = ()
    summary: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)
    draft: Reply | None = None  # that awaits review
    is_task: bool = False
    changed: bool = False  # a tool has changed something
    restricted: bool = False  # a reply is left out, since it drew on restricted material
    unshared: bool = False  # something is left out, since the requester has not shared it

    @property
    def has_words(self) -> bool:
        return bool(self.said or self.replies or self.summary or self.facts or self.draft)


def live(
    words: Words, session: Session, escalation: Escalation, team: str, story: Story
) -> Content:
    facts = {
        "card_priority": words(f"priority_{escalation.priority}"),
        "card_status": status(words, escalation),
        "card_reason": words(f"reason_{escalation.reason}"),
        "card_age": (Moment(escalation.opened_at, relative=True),),
    }
    direct = words("in_direct" if escalation.is_review else "card_direct")
    where = direct if session.direct else _thread(words, session)
    return Content(
        (
            _title(words, session, escalation, team),
            Facts(tuple((words.plain(label), value) for label, value in facts.items())),
            *_story(words, story, reviewing=escalation.is_review),
            *_ticket(words, escalation),
            Buttons(_buttons(words, session, escalation, story)),
            Aside(words("card_footer", id=session.id, where=where)),
        )
    )


def ended(
    words: Words, session: Session, escalation: Escalation, team: str, offer: Sequence[Part]
) -> Content:
    """A finished card keeps none of the request, so there is nothing left on it to erase."""
    footer = words("card_ended", id=session.id, status=status(words, escalation))
    footer += () if session.direct else (" · ", _thread(words, session))
    title = _title(words, session, escalation, team)
    return Content((title, Aside(footer), *_ticket(words, escalation), *offer))


def status(words: Words, escalation: Escalation) -> Text:
    who = Mention(escalation.claimer) if escalation.claimer else ""
    if escalation.is_review and escalation.ending is Ending.HANDED_BACK:
        return words("review_card_sent", who=who)
    if escalation.is_review and not (escalation.ending or who):
        return words("review_card_waiting")
    if escalation.ending:
        return words(f"card_ended_{escalation.ending}", who=who)
    return words("card_claimed", who=who) if who else words("card_waiting")


def _title(words: Words, session: Session, escalation: Escalation, team: str) -> Line:
    heading = "review_card_title" if escalation.is_review else "card_title"
    return Line(words(heading, requester=Mention(session.requester), team=Strong(team)))


def _thread(words: Words, session: Session) -> ThreadLink:
    place = Place(session.platform, session.conversation, session.thread)
    return ThreadLink(place, words.plain("card_thread"))


def _ticket(words: Words, escalation: Escalation) -> list[Part]:
    return [Aside(words("run_link", link=Link(**escalation.link)))] if escalation.link else []


def _story(words: Words, story: Story, *, reviewing: bool) -> Iterator[Part]:
    def titled(key: str, *lines: Text) -> Line:
        return Line(joined("\n", [Strong(words.plain(key)), *lines]))

    said, replies = story.said, story.replies[-MOST_SHOWN:]
    if story.summary and not any(brief(text).startswith(story.summary) for text in said):
        yield titled("card_summary", (brief(story.summary),))
    if said:
        yield titled("card_task" if story.is_task else "card_words")
        yield Quote("\n".join(clipped(t, 500) for t in [said[0], *said[1:][1 - MOST_SHOWN :]]))
    if story.facts:
        yield titled("card_facts", *((f"• {name}: {v}",) for name, v in story.facts.items()))
    if story.changed:
        yield Line(words("card_changed"))
    steps = [
        words("card_step", agent=reply.agent, text=clipped(markdown.plain(reply.text), 160))
        for reply in replies
    ]
    steps += [words("card_restricted")] if story.restricted else []
    if steps or not (reviewing or story.unshared):
        yield titled("card_tried", *(steps or [words("card_nothing_tried")]))
    if named := sources.named(words, (source for reply in replies for source in reply.sources)):
        yield Aside(words("sources", sources=named))
    if story.unshared:
        yield Aside(words("card_partly_shared" if said else "card_sealed"))
    if draft := story.draft:
        yield Line((Strong(words.plain("review_card_draft", agent=draft.agent)),))
        yield Prose(markdown.split(draft.text)[0])
        named = sources.named(words, draft.sources)
        yield Aside(words("sources", sources=named) if named else words("review_card_unsourced"))


def _buttons(
    words: Words, session: Session, escalation: Escalation, story: Story
) -> tuple[Button, ...]:
    if escalation.is_review:
        names = ["send_held", "edit_held"] if story.draft else []
        names += ["discard_held", "move", *(["reassign"] if escalation.claimer else [])]
    elif escalation.claimer:
        reply = ["reply"] if session.direct else []
        names = [
            "resolve",
            *reply,
            "suggest",
            "hand_back",
            "release",
            "reassign",
            "move",
            "priority",
        ]
    else:
        names = ["claim", "reassign", "move", "priority"]
    first, *rest = names
    others = (words.button(name, escalation.target) for name in rest)
    return (words.button(first, escalation.target, "primary"), *others)
