import pytest

from agents.session.blackboard import Blackboard, Entry, ForeignWrite, StaleWrite


def test_a_key_takes_only_its_owners_next_version():
    board = Blackboard()
    board.write("it.intent", Entry("it", 1, "VPN"))
    with pytest.raises(ForeignWrite):
        board.write("it.intent", Entry("hr", 2, "leave"))
    with pytest.raises(StaleWrite):
        board.write("it.intent", Entry("it", 1, "Wi-Fi"))
    assert Blackboard(board.stored()).get("it", "intent") == "VPN"


def test_a_private_entry_is_seen_by_its_agent_alone():
    board = Blackboard()
    board.write("hr.entities", Entry("hr", 1, {"due": "June"}, private_to="hr"))
    assert (board.facts("hr"), board.facts("it")) == ({"due": "June"}, {})
