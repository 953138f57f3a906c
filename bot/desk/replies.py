"""Turning a ruling into what the requester, and perhaps staff, see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agents.config.keys import UrgentTopic
from agents.config.registry import ORCHESTRATOR, Agent
from agents.session.handoff import Why
from agents.session.turn import (
    Answer,
    Choice,
    Done,
    Escalate,
    MakePlan,
    NoAnswer,
    Propose,
    Quotation,
    Reason,
)
from bot.desk import cards, escalations, markdown, sources, splits
from bot.desk.case import Case
from bot.desk.content import (
    Aside,
    Button,
    Buttons,
    Content,
    Line,
    Mention,
    Part,
    Persona,
    Prose,
    Quote,
)
from bot.desk.deciding import Decision, Notice, Relay, StartRunbook
from bot.desk.learning import noting, speaking
from bot.desk.runs import starting
from bot.store.tables import Escalation, Incident, Kind, Message, Role
from knowledge.articles import Passage


@dataclass(frozen=True)
class Replier:
    case: Case
    decision: Decision
    batch: Sequence[Message]

    @property
    def agent(self) -> Agent:
        return self.decision.trail.agent

    async def reply(self) -> None:
        case, words = self.case, self.case.words
        if self.batch[0].role is Role.TOOL and not self._reports_result():
            for piece in markdown.split(self.batch[0].text):
                case.say(Line(words("tool_went_through")), Prose(piece))
        match ruling := self.decision.ruling:
            case Answer(text, cited, asking, tools):
                covered = bool(cited or tools or asking or self.batch[0].role is Role.TOOL)
                notes = self._sources(cited, tools) if covered else [Aside(words("no_source"))]
                buttons = self._answer_buttons(cited)
                await self._speak(text, cited, *notes, buttons, mode="model", covered=covered)
            case Quotation(passage):
                source = sources.named(words, [sources.record(passage)])
                heading = f"**{passage.headings[-1]}**\n\n" if passage.headings else ""
                below = Aside(words("quoted", source=source)), self._answer_buttons([passage])
                text = heading + passage.text
                await self._speak(text, [passage], *below, mode="quote", covered=True)
            case NoAnswer():
                self._say(Line(words("no_answer")), self._buttons("person", "wrong_team"))
                await self._unanswered("quote")
            case Choice(agents):
                teams = [escalations.team_button(case, case.desk.agent(id)) for id in agents]
                self._say(Line(words("choose")), self._buttons("person", first=teams))
                await self._unanswered("choice")
            case Done(text, cited):
                last = [*self._sources(cited), escalations.rating_buttons(case)]
                # A farewell is not worth a check, so in draft mode it is the desk's own.
                own = text if cited or not self.agent.config.draft else ""
                await self._speak(own, cited, *last)
            case Notice("greeting"):
                self._say(Line(words("greeting")))
            case Notice(key, values):
                self._say(Line(words(key, **values)), self._buttons("person"))
            case Incident():
                self._tell_of(ruling)
            case _:
                await self._act()
        if self.decision.other_part:
            splits.offer(case, self.decision.other_part)

    def _reports_result(self) -> bool:
        """Whether the agent itself is about to tell the requester what came of their change."""
        return isinstance(self.decision.ruling, Answer | Done) and not self.agent.config.draft

    async def _act(self) -> None:
        """The rulings that set something going, in place of an answer."""
        case, words = self.case, self.case.words
        match ruling := self.decision.ruling:
            case Escalate(reason, priority):
                sealed = reason is Reason.CRASHED or is_unsure_of_team(case, self.agent)
                escalation = await escalations.open_for(
                    case, self.agent, reason, priority, sealed=sealed
                )
                escalations.announce(case, escalation)
            case UrgentTopic():
                await escalations.raise_alarm(case, self.agent, ruling)
            case Relay(withhold=False):
                await relay(case, [m for m in self.batch if m.role is Role.REQUESTER])
            case Relay():
                told = Line(words("withheld", team=self.agent.team))
                buttons = self._buttons("ask_privately", "share")
                case.say(told, buttons, only_for=self.batch[0].author)
            case Propose(call):
                await starting.proposed(case, self.agent, call)
            case MakePlan():
                await starting.plan(case)
            case StartRunbook(id):
                await starting.runbook(case, id)

    async def _speak(
        self, text: str, cited: Sequence[Passage], *last: Part, **codes: object
    ) -> None:
        """With no text of the agent's, it says goodbye."""
        case, (*notes, buttons) = self.case, last
        reply = speaking.Reply(
            text or case.words.plain("goodbye"),
            [sources.record(passage) for passage in cited],
            [*self._transfer()],
            [*notes, *self._unread(), buttons],
            codes,
        )
        if codes.get("covered") is False:
            await noting.unanswered(case, self.agent, self.batch)
        if text and self.agent.config.draft:
            await speaking.hold(case, self.agent, reply, max(m.id for m in self.batch))
        else:
            await speaking.post(case, self.agent, reply)

    def _say(self, text: Line, *rest: Part) -> None:
        unread = [] if self.decision.ruling == Notice("files_only") else self._unread()
        self.case.say(text, *unread, *rest, persona=self._persona(), kind=Kind.REPLY)

    def _tell_of(self, incident: Incident) -> None:
        case, words = self.case, self.case.words
        case.session.incident_id = incident.id
        latest = [Line(words("incident_latest", text=incident.latest))] if incident.latest else []
        buttons = self._buttons("solved", "person")
        self._say(Line(words("incident", title=incident.title)), *latest, buttons)
        speaking.answered(case, self.agent, mode="incident", covered=True)

    async def _unanswered(self, mode: str) -> None:
        speaking.answered(self.case, self.agent, mode=mode, covered=False)
        await noting.unanswered(self.case, self.agent, self.batch)

    def _persona(self) -> Persona:
        return Persona(self.agent.config.name, self.agent.config.icon)

    def _transfer(self) -> Iterator[Part]:
        """Only code announces a transfer, and only between two specialists who both spoke."""
        handoffs = self.decision.trail.handoffs
        if handoffs and handoffs[0].why in (Why.TOPIC_SHIFT, Why.PRIVATE_TOPIC):
            previous = self.case.desk.agent(handoffs[0].source)
            if ORCHESTRATOR not in (previous.id, self.agent.id) and previous.id != self.agent.id:
                names = {"agent": self.agent.config.name, "previous": previous.config.name}
                yield Aside(self.case.words("transferred", **names))

    def _unread(self) -> list[Part]:
        names = ", ".join(self.decision.unread)
        return [Aside(self.case.words("files_unread", files=names))] if names else []

    def _sources(self, cited: Sequence[Passage], tools: Sequence[str] = ()) -> list[Part]:
        words = self.case.words
        named = sources.named(words, map(sources.record, cited))
        notes: list[Part] = [Aside(words("sources", sources=named))] if named else []
        return [*notes, Aside(words("tool_sources", tools=", ".join(tools)))] if tools else notes

    def _answer_buttons(self, cited: Sequence[Passage]) -> Buttons:
        """An article that describes an action comes with a button that starts it."""
        agent, registry = self.agent, self.case.desk.registry
        labels = {
            t: label for p in cited for t, label in registry.actions(agent, p.article.path).items()
        }
        actions = [
            Button(label, "act", f"{self.case.session.id}/{agent.id}/{tool}", "primary")
            for tool, label in labels.items()
        ]
        return self._buttons("solved", "person", "wrong_team", first=actions)

    def _buttons(self, *names: str, first: Sequence[Button] = ()) -> Buttons:
        session = self.case.session
        if not self.case.desk.registry.specialists:
            names = tuple(name for name in names if name != "wrong_team")
        if session.direct and "person" in names:
            names += ("new_request",)
        return Buttons((*first, *(self.case.words.button(name, session.id) for name in names)))


def is_unsure_of_team(case: Case, agent: Agent) -> bool:
    """Whether a card would carry a direct message's words to a team that nobody chose."""
    unsure = agent.id == ORCHESTRATOR and bool(case.desk.registry.specialists)
    after_private = case.session.private_to is not None and not agent.config.private
    return case.session.direct and (unsure or after_private)


async def relay(case: Case, messages: Sequence[Message]) -> None:
    """What the requester adds while staff have the thread updates the card and reaches them."""
    escalation = await case.escalation()
    assert escalation
    if escalation.sealed and case.session.direct:
        escalations.ask_for_team(case)
    elif case.session.direct or escalation.claimer:
        for message in messages:
            parts = relayed(case, escalation, message).parts
            cards.under(case, escalation, *parts, message_id=message.id)
    await cards.refresh(case, escalation)


def relayed(case: Case, escalation: Escalation, message: Message) -> Content:
    words, author = case.desk.words, Mention(message.author)
    if escalation.claimer:
        intro = words("relayed_to_claimer", who=Mention(escalation.claimer), requester=author)
    else:
        intro = words("relayed", requester=author)
    names = ", ".join(file["name"] for file in message.files or ())
    files = [Aside(words("relayed_files", files=names))] if names else []
    return Content((Line(intro), *([Quote(message.text)] if message.text else []), *files))
