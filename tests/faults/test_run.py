"""The short fault run, and proof that its counters can fail."""

import pytest

from bench import faults
from bench.faults_count import FAILURES, Draft, Thread, count
from bot.sandbox import Message


async def test_every_message_gets_one_answer_in_order_through_all_the_faults(tmp_path):
    plan = faults.Plan(threads=20, messages=5, at_once=20, patience=4, short=True)
    counts = await faults.run(plan, tmp_path)
    assert {name: counts[name] for name in faults.FAILURES if counts[name]} == {}
    assert (counts["messages"], counts["claims"]) == (100, 4)


def thread(*replies, claimed=float("inf")):
    """Two messages, each stored and drafted in turn, and these replies from the 20th second."""
    said = [Message("C1", f"1{n}.0", "U1", f"t1m{n}", acknowledged_at=10.1 + n) for n in (0, 1)]
    drafts = [Draft([f"t1m{n}"], 10.2 + n, 10.3 + n) for n in (0, 1)]
    posts = [Message("C1", f"2{n}.0", "U0", text, username="Ivy") for n, text in enumerate(replies)]
    return Thread(said, posts, [], drafts, claimed)


@pytest.mark.parametrize(
    ("seen", "failure"),
    [
        (thread("t1m0", "t1m1"), None),
        (thread("t1m0 t1m1"), None),
        (thread("A quotation", "t1m1"), None),
        (thread("t1m0", "t1m1", claimed=20.5), None),
        (thread("t1m0"), "lost"),
        (thread("A quotation"), "lost"),
        (thread("t1m0", "t1m0 t1m1"), "answered twice"),
        (thread("t1m0", "A quotation", "t1m1"), "answered twice"),
        (thread("t1m1", "t1m0"), "answered out of order"),
        (thread("t1m0", "t1m1", claimed=19.5), "answered after a claim"),
        (thread("t1m0 t1m1", claimed=15), "answered after a claim"),
    ],
)
def test_each_failure_is_counted(seen, failure):
    assert [name for name in FAILURES if count(seen)[name]] == ([failure] if failure else [])
