"""Forms whose wording follows their name: `NAME_title`, `NAME_label` and `NAME_submit`."""

from typing import Any

from bot.views.content import Form, Question
from bot.views.wording import Words


def ask(words: Words, name: str, answer: str, *more: Question, **options: Any) -> Form:
    """A form whose first question is called `answer`, and has `options`."""
    first = Question(answer, words.plain(f"{name}_label"), **options)
    return Form(words.plain(f"{name}_title"), words.plain(f"{name}_submit"), (first, *more))
