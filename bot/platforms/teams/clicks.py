"""Clicks and dialogs. What a card sends back has been in the client's hands, so it is checked."""

import dataclasses
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.desk import dispatch
from bot.desk.core.desk import Desk, Refused
from bot.domain.commands import Actor, Command
from bot.platforms.teams import cards, ids
from bot.platforms.teams.api import Json
from bot.platforms.teams.platform import Teams
from bot.views import forms
from bot.views.content import Content, Form, Line, Question, line

log = logging.getLogger(__name__)

LONGEST_VALUE = 2000


@dataclass(frozen=True)
class Click:
    desk: Desk
    teams: Teams
    person: str
    data: Mapping[str, Any]

    async def on_card(self, *, in_chat: bool) -> Json:
        """The answer to `Action.Execute`, which only the person who clicked sees."""
        shown = await self._result()
        if not isinstance(shown, Content):
            return notice("")
        named = await self.teams.named(shown)
        # A note gives way to its result, unless its button is needed for another try.
        if in_chat and self.data.get("note") and shown != line(self.desk.words("try_again")):
            return _answer(cards.MEDIA_TYPE, self.teams.card(named, "note"))
        match shown.parts:
            case (Line(_, None),):
                return notice(cards.gist(named.parts))
        await self.teams.whisper(self.person, shown)
        return notice(self.desk.words.plain("teams_sent_privately"))

    async def in_dialog(self) -> Json | None:
        """The dialog's next page, or None, which closes it."""
        match result := await self._result():
            case Form():
                intro = await self.teams.names().parts(result.intro)
                form = dataclasses.replace(result, intro=intro)
                required = self.desk.words.plain("teams_required")
                card = cards.form(
                    form, self.data["action"], forms.value(form, self._command), required
                )
                title = form.title
            case Content():
                named = await self.teams.named(result)
                title, card = self.desk.config.name, self.teams.card(named, "dialog")
            case None:
                return None
        attachment = {"contentType": cards.MEDIA_TYPE, "content": card}
        page = {"title": title, "width": "medium", "card": attachment}
        return {"task": {"type": "continue", "value": page}}

    async def _result(self) -> Form | Content | None:
        try:
            return await dispatch.explained(self.desk, self._perform())
        except (ValueError, LookupError):  # a handler could not read the rest of the value
            log.warning("action_unreadable", exc_info=True)
            return line(self.desk.words("stale_button"))

    @property
    def _command(self) -> Command:
        name, value, actor = (
            self.data.get("action"),
            self.data.get("value"),
            Actor(ids.PLATFORM, self.person),
        )
        is_sound = isinstance(name, str) and _is_text(value, LONGEST_VALUE)
        if command := is_sound and Command.pressed(str(name), str(value), actor):
            return command
        raise Refused(self.desk.words("stale_button"))

    async def _perform(self) -> Form | Content | None:
        action = self._command
        result = await dispatch.perform(self.desk, action)
        if not (self.data.get("filled") and isinstance(result, Form)):
            return result
        # The form has just been made again, so that the answers are held to the real questions.
        answers = {question.name: self._answer(question) for question in result.questions}
        return await dispatch.perform(self.desk, dataclasses.replace(action, answers=answers))

    def _answer(self, question: Question) -> str:
        given = self.data.get(cards.ANSWER + question.name) or ""
        if not (_is_text(given, cards.LONGEST_ANSWER) and _fits(question, given)):
            raise Refused(self.desk.words("teams_bad_answer", question=question.label))
        return given.lower() if question.person else given


def notice(text: str) -> Json:
    return _answer("application/vnd.microsoft.activity.message", text)


def _answer(kind: str, value: object) -> Json:
    return {"statusCode": 200, "type": kind, "value": value}


def _is_text(value: object, longest: int) -> bool:
    return isinstance(value, str) and len(value) <= longest


def _fits(question: Question, answer: str) -> bool:
    if not answer.strip():
        return question.optional
    if question.person:
        return ids.is_object(answer)
    return not question.choices or answer in dict(question.choices)
