"""An escalation's card. It is built from stored rows, so it never waits on a model."""

from collections.abc import Iterator, Sequence

from agents.session.blackboard import Blackboard
from agents.session.handoff import brief
from agents.session.turn import Reason
from bot.desk.core.case import Case
from bot.desk.core.disclosure import readable, staff_replies
from bot.domain.places import Place
from bot.store.learning import HeldReply
from bot.store.tables import Ending, Escalation, Kind, Message, Post, Role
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


async def offer_to_save(case: Case, escalation: Escalation) -> list[Part]:
    """The button that makes an article, if staff wrote an answer and it ended the matter."""
    answered = escalation.ending in (Ending.RESOLVED, Ending.SOLVED) and not escalation.sealed
    if answered and staff_replies(await case.messages(), escalation):
        return [Buttons((case.desk.words.button("save_article", escalation.id),))]
    return []


def is_review(escalation: Escalation) -> bool:
    return escalation.reason == Reason.REVIEW


def status(words: Words, escalation: Escalation) -> Text:
    who = Mention(escalation.claimer) if escalation.claimer else ""
    if is_review(escalation) and escalation.ending is Ending.HANDED_BACK:
        return words("review_card_sent", who=who)
    if is_review(escalation) and not (escalation.ending or who):
        return words("review_card_waiting")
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
    heading = "review_card_title" if is_review(escalation) else "card_title"
    title = Line(words(heading, requester=Mention(session.requester), team=team))
    link = ThreadLink(case.place, words.plain("card_thread"))
    ticket = [Aside(words("run_link", link=Link(**escalation.link)))] if escalation.link else []
    if escalation.ending:
        footer = words("card_ended", id=session.id, status=status(words, escalation))
        footer += () if session.direct else (" · ", link)
        return Content((title, Aside(footer), *ticket, *await offer_to_save(case, escalation)))
    facts = {
        "card_priority": words(f"priority_{escalation.priority}"),
        "card_status": status(words, escalation),
        "card_reason": words(f"reason_{escalation.reason}"),
        "card_age": (Moment(escalation.opened_at, relative=True),),
    }
    if escalation.sealed:
        story: list[Part] = [Aside(words("card_sealed"))]
    else:
        story = list(_story(case, escalation, await case.messages()))
    if is_review(escalation):
        story += _draft(case, await case.work.db.get_one(HeldReply, escalation.id))
    direct = words("in_direct" if is_review(escalation) else "card_direct")
    where = direct if session.direct else link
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


def _story(case: Case, escalation: Escalation, messages: Sequence[Message]) -> Iterator[Part]:
    team, reviewing = escalation.team, is_review(escalation)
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
    said = [m.text for m in messages if m.role is Role.REQUESTER and m.text]
    if summary and not any(brief(text).startswith(summary) for text in said):
        yield titled("card_summary", (brief(summary),))
    if said:
        is_task = case.session.parent_id and not messages[0].ref
        yield titled("card_task" if is_task else "card_words")
        yield Quote(
            "\n".join(clipped(text, 500) for text in [said[0], *said[1:][1 - MOST_SHOWN :]])
        )
    if facts := ({} if restricted else board.facts(team)):
        yield titled("card_facts", *((f"• {name}: {value}",) for name, value in facts.items()))
    if any(message.role is Role.TOOL for message in messages):
        yield Line(words("card_changed"))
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
    if steps or not reviewing:
        yield titled("card_tried", *(steps or [words("card_nothing_tried")]))
    if named := sources.named(words, (source for m in replies for source in m.sources or ())):
        yield Aside(words("sources", sources=named))


def _draft(case: Case, held: HeldReply) -> Iterator[Part]:
    words = case.desk.words
    yield Line((Strong(words.plain("review_card_draft", agent=case.agent.config.name)),))
    yield Prose(markdown.split(held.text)[0])
    named = sources.named(words, held.sources)
    yield Aside(words("sources", sources=named) if named else words("review_card_unsourced"))


def _buttons(case: Case, escalation: Escalation) -> tuple[Button, ...]:
    words = case.desk.words
    if is_review(escalation):
        rest = ["edit_held", "discard_held", "move", *(["reassign"] if escalation.claimer else [])]
        send = words.button("send_held", escalation.id, "primary")
        return (send, *(words.button(name, escalation.id) for name in rest))
    if escalation.claimer:
        reply = ["reply"] if case.session.direct else []
        first, *rest = "resolve", *reply, "suggest", "hand_back", "release"
    else:
        first, *rest = ["claim"]
    others = (words.button(name, escalation.id) for name in (*rest, "reassign", "move", "priority"))
    return (words.button(first, escalation.id, "primary"), *others)
