import pytest

from agents.config import staffing
from tests.agents.toolshed import desk

WRITERS = {
    "cheap": {"tier": "small", "input_limit": 1000},
    "roomy": {"tier": "medium"},
    "legal": {"tier": "large", "audience": "S01LEGAL", "skills": ["Write", "contracts"]},
}


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    common = {"description": "Writes.", "skills": "write", "takes_requests": False}
    files = {f"{id}/agent.yml": {"name": id} | common | keys for id, keys in WRITERS.items()}
    return desk(tmp_path_factory.mktemp("desk"), files=files)


@pytest.mark.parametrize(
    ("needs", "chosen"),
    [
        ({}, "cheap"),
        ({"tokens": 1001}, "roomy"),
        ({"unavailable": {"cheap"}}, "roomy"),
        ({"private_to": "legal", "readers": frozenset({"S01LEGAL"})}, "legal"),
    ],
)
def test_the_cheapest_agent_that_can_do_a_task_gets_it(registry, needs, chosen):
    assert staffing.choose(registry, "write", **needs).id == chosen


@pytest.mark.parametrize(
    ("skill", "needs", "said"),
    [
        ("juggle", {}, "The skills are: people, plain, write."),
        ("contracts", {}, "The skills are: people, plain, write."),
        ("write", {"private_to": "people"}, "private to `people`"),
        ("write", {"tokens": 10**6}, "Split the task"),
        ("write", {"unavailable": {"cheap", "roomy"}}, "in service"),
    ],
)
def test_no_such_agent_says_what_to_change(registry, skill, needs, said):
    with pytest.raises(staffing.NoSuchAgent, match=said):
        staffing.choose(registry, skill, **needs)


def test_an_estimate_follows_the_tiers_prices(registry):
    assert staffing.estimate(registry, registry.agents["roomy"]) == pytest.approx(0.008 + 0.005)
