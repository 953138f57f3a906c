import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.config.steps import Checks
from agents.plans import acceptance


def failed(artifact, **checks):
    return [code for code, _ in acceptance.faults(Checks(**checks), artifact, cited=False)]


def table(*cells):
    *parts, total = cells
    rows = [f"| Part | {cell} |" for cell in parts]
    return "\n".join(["Text", "| Name | Sum |", "| - | - |", *rows, f"| **Total** | **{total}** |"])


def test_every_failed_check_is_named():
    checks = {"min_words": 2, "contains": ["Q3"], "cites": True, "reconciles": True}
    assert failed(" ", **checks) == [
        "empty_artifact",
        "too_short",
        "missing_text",
        "uncited",
        "unreconciled",
    ]
    assert failed("In q3", min_words=2, contains=["Q3"]) == []


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=9), st.integers(-3, 3))
def test_whole_numbers_reconcile_only_if_they_add_up(parts, error):
    written = table(*(f"{number:,}" for number in [*parts, sum(parts) + error]))
    assert bool(failed(written, reconciles=True)) is bool(error)


@pytest.mark.parametrize(
    ("cells", "sound"),
    [
        (("$1,200", "($200)", "$1,000"), True),
        (("33.3", "33.3", "33.3", "100.0"), True),
        (("33.3", "33.3", "33.3", "101.0"), False),
        (("1.2M", "3M", "4.2M"), False),
    ],
)
def test_totals_as_people_write_them(cells, sound):
    assert (not failed(table(*cells), reconciles=True)) is sound
