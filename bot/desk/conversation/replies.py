"""Turning a ruling into what the requester, and perhaps staff, see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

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
from bot.desk.conversation import splits
from bot.desk.conversation.deciding import Decision, Notice, Relay, StartRunbook
from bot.desk.core.case import Case
from bot.desk.runs import starting
from bot.desk.support import escalations, posting, sharing
from bot.domain import events
from bot.domain.commands import value_of
from bot.store.tables import Incident, Kind, Message, Role
from bot.views import markdown, quotations, sources
from bot.views.content import (
    Aside,
    Button,
    Buttons,
    Line,
    Part,
    Persona,
    Prose,
    clipped,
)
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
            case Answer():
                after_tool = self.batch[0].role is Role.TOOL
                covered = bool(ruling.cited or ruling.tools or ruling.asking or after_tool)
                notes = self._notes(ruling, covered=covered)
                last = [*notes, self._answer_buttons(ruling.cited)]
                cited = [*map(sources.record, ruling.cited)]
                await self._speak(ruling.text, cited, *last, mode="model", covered=covered)
            case Quotation():
                await self._quote(ruling)
            case NoAnswer():
                self._offer_staff()
                await self._unanswered("quote")
            case Choice(agents):
                teams = [sharing.team_button(case, case.desk.agent(id), "pass_on") for id in agents]
                self._say(Line(words("choose")), self._buttons("person", first=teams))
                await self._unanswered("choice")
            case Done(text, cited):
                last = [*self._sources(cited), escalations.rating_buttons(case)]
                # A farewell is not worth a check, so in draft mode it is the desk's own.
                own = text if cited or not self.agent.config.draft else ""
                await self._speak(own, [*map(sources.record, cited)], *last)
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
        case = self.case
        match ruling := self.decision.ruling:
            case Escalate(reason, priority, meanwhile):
                if meanwhile and not self.agent.config.draft:
                    await self._say_meanwhile(meanwhile)
                if reason is Reason.CRASHED:  # nothing has screened them
                    for message in self.batch:
                        message.visibility = message.visibility.withheld()
                        case.include(message.visibility)
                escalation = await escalations.open_for(case, self.agent, reason, priority)
                await escalations.announce(case, escalation)
            case UrgentTopic():
                await escalations.raise_alarm(case, self.agent, ruling)
            case Relay():
                await sharing.relay(case, [m for m in self.batch if m.role is Role.REQUESTER])
            case Propose(call):
                await starting.proposed(case, self.agent, call)
            case MakePlan():
                await starting.plan(case)
            case StartRunbook(id):
                await starting.runbook(case, id)

    async def _quote(self, quotation: Quotation) -> None:
        words, cited = self.case.words, quotations.records(quotation)
        doubt = [] if quotation.sure else [Line(words("closest"))]
        notes = [Aside(words("quoted", source=sources.named(words, cited)))]
        notes += [
            Aside(words("no_answer_to", question=clipped(part, 200)))
            for part in quotation.unanswered
        ]
        buttons = self._answer_buttons([found[0].passage for found in quotation.matches])
        covered = quotation.sure and not quotation.unanswered
        await self._speak(
            quotations.text(quotation),
            cited,
            *notes,
            buttons,
            first=doubt,
            mode="quote",
            covered=covered,
        )

    async def _say_meanwhile(self, answer: Answer) -> None:
        cited = [*map(sources.record, answer.cited)]
        notes = self._notes(answer, covered=True)
        reply = posting.Reply(answer.text, cited, [*self._transfer()], notes)
        await posting.post(self.case, self.agent, reply)

    def _offer_staff(self) -> None:
        """At the front desk nobody knows whose staff are wanted, so the requester says."""
        case = self.case
        if self.agent.id == ORCHESTRATOR and case.desk.registry.specialists:
            teams = sharing.team_buttons(case, "reach_team")
            self._say(Line(case.words("no_answer_choose")), Buttons(teams), self._buttons("person"))
        else:
            self._say(Line(case.words("no_answer")), self._buttons("person", "wrong_team"))

    async def _speak(
        self,
        text: str,
        cited: Sequence[dict[str, Any]],
        *last: Part,
        first: Sequence[Part] = (),
        **codes: object,
    ) -> None:
        """With no text of the agent's, it says goodbye."""
        case, (*notes, buttons) = self.case, last
        reply = posting.Reply(
            text or case.words.plain("goodbye"),
            cited,
            [*self._transfer(), *first],
            [*notes, *self._unread(), buttons],
            codes,
        )
        if codes.get("covered") is False:
            await case.emit(events.Unanswered(self.agent.id))
        if text and self.agent.config.draft:
            await posting.hold(case, self.agent, reply, max(m.id for m in self.batch))
        else:
            await posting.post(case, self.agent, reply)

    def _say(self, text: Line, *rest: Part) -> None:
        unread = [] if self.decision.ruling == Notice("files_only") else self._unread()
        self.case.say(text, *unread, *rest, persona=self._persona(), kind=Kind.REPLY)

    def _tell_of(self, incident: Incident) -> None:
        case, words = self.case, self.case.words
        case.session.incident_id = incident.id
        latest = [Line(words("incident_latest", text=incident.latest))] if incident.latest else []
        buttons = self._buttons("solved", "person")
        self._say(Line(words("incident", title=incident.title)), *latest, buttons)
        posting.answered(case, self.agent, mode="incident", covered=True)

    async def _unanswered(self, mode: str) -> None:
        posting.answered(self.case, self.agent, mode=mode, covered=False)
        await self.case.emit(events.Unanswered(self.agent.id))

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

    def _notes(self, answer: Answer, *, covered: bool) -> list[Part]:
        """Where the answer comes from."""
        words, notes = self.case.words, self._sources(answer.cited, answer.tools)
        if answer.advice:
            return [*notes, Aside(words("general_advice"))]
        return notes if covered else [Aside(words("no_source"))]

    def _sources(self, cited: Sequence[Passage], tools: Sequence[str] = ()) -> list[Part]:
        words = self.case.words
        named = sources.named(words, map(sources.record, cited))
        notes: list[Part] = [Aside(words("sources", sources=named))] if named else []
        return [*notes, Aside(words("tool_sources", tools=", ".join(tools)))] if tools else notes

    def _answer_buttons(self, cited: Sequence[Passage]) -> Buttons:
        """An article that describes an action comes with a button that starts it."""
        offered = {
            (passage.article.team, tool): label
            for passage in cited
            for tool, label in self.case.desk.registry.actions(passage.article).items()
        }
        actions = [
            Button(label, "act", value_of(self.case.session.target, team, tool), "primary")
            for (team, tool), label in offered.items()
        ]
        return self._buttons("solved", "person", "wrong_team", first=actions)

    def _buttons(self, *names: str, first: Sequence[Button] = ()) -> Buttons:
        session = self.case.session
        if not self.case.desk.registry.specialists:
            names = tuple(name for name in names if name != "wrong_team")
        if session.direct and "person" in names:
            names += ("new_request",)
        return Buttons((*first, *map(self.case.button, names)))
