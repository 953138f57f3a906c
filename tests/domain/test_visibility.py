"""The rules of who may see what, and proof that no branch of them can be lost unnoticed."""

import ast
import copy
import inspect
import sys
import types

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.domain import visibility


def seen_by(v, label):
    viewers = {
        "it": v.Staff("it"),
        "hr": v.Staff("hr"),
        "admin": v.Admin(),
        "anyone": v.Anyone(),
        "Ivy": v.Model("it"),
        "Harper": v.Model("hr"),
    }
    return " ".join(name for name, viewer in viewers.items() if v.may_see(viewer, label))


def who_sees_what(v):
    direct, to_it = v.said(direct=True), v.said(direct=True, to_team="it")
    assert seen_by(v, v.said(direct=False)) == "it hr admin anyone Ivy Harper"
    assert seen_by(v, direct) == seen_by(v, v.OPEN.withheld()) == seen_by(v, to_it.withheld())
    assert seen_by(v, direct) == seen_by(v, v.RESTRICTED) == "Ivy Harper"
    assert seen_by(v, to_it) == "it Ivy Harper"
    assert seen_by(v, to_it.shared("hr")) == "it hr Ivy Harper"
    assert seen_by(v, v.OPEN.owned_by("hr")) == seen_by(v, direct.owned_by("hr").shared("hr"))
    assert seen_by(v, v.OPEN.owned_by("hr")) == "hr Harper"
    assert seen_by(v, to_it.owned_by("hr")) == "Harper"
    assert (v.OPEN.shared("it"), direct) == (v.OPEN, v.DIRECT)


def a_join_is_as_narrow_as_both(v):
    to_it, to_hr = v.DIRECT.shared("it"), v.DIRECT.shared("hr")
    assert v.OPEN.join(v.OPEN) == v.OPEN
    assert v.OPEN.join(to_it) == to_it.join(v.OPEN) == to_it.join(to_it.shared("hr")) == to_it
    assert to_it.join(to_hr) == v.DIRECT
    assert v.OPEN.join(v.RESTRICTED) == v.RESTRICTED.join(v.OPEN) == v.RESTRICTED
    assert v.OPEN.join(v.OPEN.owned_by("hr")) == v.OPEN.owned_by("hr")
    assert seen_by(v, v.OPEN.owned_by("hr").join(v.OPEN.owned_by("it"))) == ""


def who_follows_a_session(v):
    viewers = v.Admin(), v.Staff("hr"), v.Staff("it"), v.Anyone()
    assert [v.may_follow(who, v.DIRECT) for who in viewers] == [True, False, False, False]
    assert [v.may_follow(who, v.OPEN.owned_by("hr")) for who in viewers] == [
        False,
        True,
        False,
        False,
    ]


def what_awaits_sharing(v):
    labels = v.DIRECT, v.OPEN, v.DIRECT.shared("it"), v.DIRECT.owned_by("hr")
    assert [v.awaits_sharing("it", label) for label in labels] == [True, False, False, False]


def where_a_reply_goes(v):
    def moves(label, in_direct=False, overheard=False):
        return v.must_go_direct(label, in_direct=in_direct, overheard=overheard)

    assert moves(v.DIRECT)
    assert moves(v.OPEN.owned_by("hr"))
    assert moves(v.OPEN, overheard=True)
    assert not moves(v.OPEN)
    assert not moves(v.DIRECT, in_direct=True)


RULES = (
    *(who_sees_what, a_join_is_as_narrow_as_both, who_follows_a_session),
    *(what_awaits_sharing, where_a_reply_goes),
)


@pytest.mark.parametrize("rule", RULES)
def test_the_rules(rule):
    rule(visibility)


def conditions(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.IfExp):
            yield node.test
        elif isinstance(node, ast.BoolOp):
            yield from node.values
        elif isinstance(node, ast.comprehension):
            yield from node.ifs
        elif isinstance(node, ast.Return) and isinstance(node.value, ast.Compare):
            yield node.value


SOURCE = ast.parse(inspect.getsource(visibility))
BRANCHES = [f"{node.lineno}: {ast.unparse(node)}" for node in conditions(SOURCE)]


@pytest.mark.parametrize("stuck_at", [True, False])
@pytest.mark.parametrize("number", range(len(BRANCHES)), ids=BRANCHES)
def test_a_rule_fails_when_any_branch_is_switched_off(number, stuck_at, monkeypatch):
    tree = copy.deepcopy(SOURCE)
    branch = list(conditions(tree))[number]
    branch.__class__, branch.value, branch.kind = ast.Constant, stuck_at, None
    mutant = types.ModuleType("mutant")
    monkeypatch.setitem(sys.modules, "mutant", mutant)
    exec(compile(tree, "mutant", "exec"), vars(mutant))
    with pytest.raises((AssertionError, AttributeError, TypeError)):
        [rule(mutant) for rule in RULES]


teams = st.sampled_from(["it", "hr"])
labels = st.builds(
    visibility.Visibility, st.booleans(), st.frozensets(teams), st.none() | teams, st.booleans()
)


@given(labels, labels)
def test_whoever_sees_a_join_may_see_both_of_its_parts(one, other):
    both = set(seen_by(visibility, one).split()) & set(seen_by(visibility, other).split())
    assert set(seen_by(visibility, one.join(other)).split()) == both
