"""An escalation's card. It is built from stored rows, so it never waits on a model."""

from collections.abc import Iterator, Sequence

from agents.blackboard import Blackboard
from agents.handoff import brief
from bot.desk import markdown, sources
from bot.desk.case import Case
from bot.desk.content import (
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
    Place,
    Quote,
    Strong,
    Text,
    ThreadLink,
    clipped,
    joined,
)
from bot.desk.wording import Words
from bot.store.tables import Escalation, Kind, Message, Post, Role

MOST_SHOWN = 4  # of the requester's messages, and of the agents'


async def post(case: Case, escalation: Escalation) -> None:
    escalation.card = _send(case, escalation, await _card(case, escalation)).id


async def refresh(case: Case, escalation: Escalation) -> None:
    shown = await _card(case, escalation)
    _send(case, escalation, shown, kind=Kind.COSMETIC, replaces=escalation.card)


def under(
    case: Case,
    escalation: Escalation,
    *parts: Part,
    message_id: int | None = None,
) -> None:
    """Post in the card's thread, which the requester never sees."""
    _send(case, escalation, Content(parts), under=escalation.card, message_id=message_id)


def readable(messages: Sequence[Message], team: str) -> list[Message]:
    """The answered messages that a team's staff may read."""
    return [m for m in messages if m.agent and (not m.private or m.agent == team)]


def status(words: Words, escalation: Escalation) -> Text:
    who = Mention(escalation.claimer) if escalation.claimer else ""
    if escalation.ending:
        return words(f"card_ended_{escalation.ending}", who=who)
    return words("card_claimed", who=who) if who else words("card_waiting")


def _send(
    case: Case,
    escalation: Escalation,
    shown: Content,
    kind: Kind = Kind.NOTICE,
    **columns: str | int | None,
) -> Post:
    place = Place(case.session.platform, escalation.channel)
    lane = f"{case.session.id}:{escalation.channel}"
    return case.work.post(place, shown, lane=lane, kind=kind, session_id=case.session.id, **columns)


async def _card(case: Case, escalation: Escalation) -> Content:
    """A finished card keeps none of the request, so there is nothing left on it to erase."""
    words, session = case.desk.words, case.session
    team = Strong(case.desk.agent(escalation.team).team)
    title = Line(words("card_title", requester=Mention(session.requester), team=team))
    link = ThreadLink(case.place, words.plain("card_thread"))
    ticket = [Aside(words("run_link", link=Link(**escalation.link)))] if escalation.link else []
    if escalation.ending:
        footer = words("card_ended", id=session.id, status=status(words, escalation))
        return Content((title, Aside(footer + (() if session.direct else (" · ", link))), *ticket))
    facts = {
        "card_priority": words(f"priority_{escalation.priority}"),
        "card_status": status(words, escalation),
        "card_reason": words(f"reason_{escalation.reason}"),
        "card_age": (Moment(escalation.opened_at, relative=True),),
    }
    if escalation.sealed:
        story: list[Part] = [Aside(words("card_sealed"))]
    else:
        story = list(_story(case, escalation.team, await case.messages()))
    where = words("card_direct") if session.direct else link
    return Content(
        (
            title,
            Facts(tuple((words.plain(label), value) for label, value in facts.items())),
            *story,
            *ticket,
            Buttons(_buttons(case, escalation)),
            Aside(words("card_footer", id=session.id, where=where)),
        )
    )


def _story(case: Case, team: str, messages: Sequence[Message]) -> Iterator[Part]:
    words, restricted = case.desk.words, case.session.restricted
    messages = readable(messages, team)
    if any(message.agent == team and message.role is Role.AGENT for message in messages):
        messages = [message for message in messages if message.agent == team]
    board = Blackboard(case.session.blackboard)

    def titled(key: str, *lines: Text) -> Line:
        return Line(joined("\n", [Strong(words.plain(key)), *lines]))

    notes = {} if restricted else board.seen_by(team)
    summaries = [value for key, value in notes.items() if key.endswith(".summary")]
    summary = notes.get(f"{team}.summary") or notes.get(f"{team}.intent") or " ".join(summaries)
    if summary:
        yield titled("card_summary", (brief(summary),))
    if said := [m.text for m in messages if m.role is Role.REQUESTER and m.text]:
        yield titled("card_words")
        yield Quote(
            "\n".join(clipped(text, 500) for text in [said[0], *said[1:][1 - MOST_SHOWN :]])
        )
    if facts := ({} if restricted else board.facts(team)):
        yield titled("card_facts", *((f"• {name}: {value}",) for name, value in facts.items()))
    replies = [m for m in messages if m.role is Role.AGENT][-MOST_SHOWN:]
    if restricted and replies:
        yield titled("card_tried", words("card_restricted"))
        return
    steps = [
        words(
            "card_step",
            agent=case.desk.agent(m.author).config.name,
            text=clipped(markdown.plain(m.text), 160),
        )
        for m in replies
    ]
    yield titled("card_tried", *(steps or [words("card_nothing_tried")]))
    if named := sources.named(words, (source for m in replies for source in m.sources or ())):
        yield Aside(words("sources", sources=named))


def _buttons(case: Case, escalation: Escalation) -> tuple[Button, ...]:
    if escalation.claimer:
        reply = ["reply"] if case.session.direct else []
        first, *rest = "resolve", *reply, "suggest", "hand_back", "release"
    else:
        first, *rest = ["claim"]
    words = case.desk.words
    others = (words.button(name, escalation.id) for name in (*rest, "reassign", "move", "priority"))
    return (words.button(first, escalation.id, "primary"), *others)
