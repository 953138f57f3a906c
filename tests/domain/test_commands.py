from hypothesis import given
from hypothesis import strategies as st

from bot.desk import dispatch
from bot.domain.commands import Actor, Command, Target, Verb, value_of

SAM = Actor("slack", "U1")
words = st.text("abc123", max_size=6)


def test_every_verb_has_a_handler():
    assert {*dispatch.BUTTONS, *dispatch.FORMS} == set(Verb)


@given(st.integers(1, 10**17), words, st.lists(words), st.text("a:/. \n"))
def test_a_button_comes_back_as_it_was_made(id, token, details, text):
    value = value_of(Target(id, token), *details, text=text)
    assert Command.pressed("reply", value, SAM) == Command(
        Verb.REPLY, SAM, Target(id, token), tuple(details), text
    )


@given(st.text(st.characters()))
def test_any_value_is_read_and_can_be_stored(value):
    command = Command.pressed("reply", value, SAM, {"text": value})
    assert command.verb is Verb.REPLY
    assert b"\0" not in (command.text + command.answers["text"]).encode()
