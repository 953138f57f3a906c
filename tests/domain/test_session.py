import functools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.domain import session as s
from bot.domain.session import Claimed, Closed, Ending, Offered, Open, Waiting
from bot.store.tables import Session

STATES = Offered(), Open(), Waiting(), Claimed(), Closed(Ending.RESOLVED)
# What each transition makes of the five states above, in order. None is refused.
DIAGRAM = {
    s.accept: (Open, Open, Waiting, Claimed, Closed),
    functools.partial(s.answer, solved=False): (Open, Open, Waiting, Claimed, None),
    functools.partial(s.answer, solved=True): (Open, Open, None, None, None),
    functools.partial(s.redirect, chosen=True): (Open, Open, None, None, None),
    s.escalate: (Waiting, Waiting, Waiting, Waiting, None),
    s.claim: (None, None, Claimed, Claimed, None),
    s.release: (None, None, None, Waiting, None),
    s.hand_back: (None, None, Open, Open, None),
    functools.partial(s.close, ending=Ending.CLOSED): (Closed, Closed, Closed, Closed, None),
    functools.partial(s.idle, answered=True): (None, Open, None, None, None),
    s.reopen: (None, None, None, None, Open),
    **dict.fromkeys((s.hush, s.address, s.hear, s.stir), tuple(map(type, STATES))),
}


def after(transition, state):
    try:
        return transition(state).state
    except s.Illegal:
        return None


@pytest.mark.parametrize(("transition", "kinds"), DIAGRAM.items())
def test_each_transition_goes_only_where_the_diagram_says(transition, kinds):
    reached = (after(transition, state) for state in STATES)
    assert tuple(state and type(state) for state in reached) == kinds


def test_an_idle_session_gets_one_check_in_and_then_closes():
    asked = s.idle(Open(), answered=True)
    assert asked.change == s.CheckedIn()
    assert s.idle(asked.state, answered=True).change == s.Ended(Ending.SILENT)
    assert s.idle(s.stir(asked.state).state, answered=True).change == s.CheckedIn()


@pytest.mark.parametrize(("state", "answered"), [(Open(quiet=True), True), (Open(), False)])
def test_a_hushed_or_unanswered_session_closes_with_no_check_in(state, answered):
    assert s.idle(state, answered=answered).state == Closed(Ending.SILENT)


def test_what_its_requester_confirmed_stays_solved_unless_they_write_again():
    solved = s.answer(Open(), solved=True).state
    assert s.close(solved, Ending.CLOSED).state == Closed(Ending.SOLVED)
    assert s.answer(solved, solved=False).state == Open()


def test_the_desk_is_hushed_once_and_stays_so_until_it_is_addressed():
    hushed = s.hush(Open())
    assert (hushed.change, s.hush(hushed.state).change) == (s.Hushed(), None)
    assert s.claim(s.escalate(hushed.state).state).state.quiet
    assert not s.address(hushed.state).state.quiet


def test_a_choice_of_agent_does_not_cover_later_words():
    assert s.hear(s.redirect(Open(), chosen=True).state).state == Open()


@given(st.lists(st.sampled_from(list(DIAGRAM))))
def test_every_state_that_can_be_reached_survives_its_row(transitions):
    state, row = Offered(), Session()
    for transition in transitions:
        state = row.state = after(transition, state) or state
        assert row.state == state
