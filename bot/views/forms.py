"""Forms whose wording follows their name: `NAME_title`, `NAME_label` and `NAME_submit`."""

from typing import Any

from bot.domain.commands import Command, value_of
from bot.views.content import Form, Question
from bot.views.wording import Words


def ask(words: Words, name: str, answer: str, *more: Question, **options: Any) -> Form:
    """A form whose first question is called `answer`, and has `options`."""
    first = Question(answer, words.plain(f"{name}_label"), **options)
    return Form(words.plain(f"{name}_title"), words.plain(f"{name}_submit"), (first, *more))


def value(form: Form, opened_by: Command) -> str:
    """What the form sends back. It holds any draft itself, so that is left out."""
    return value_of(opened_by.target, *(form.details or opened_by.details))
