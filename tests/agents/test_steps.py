import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.config import folder, steps
from agents.config.steps import Step
from bot.cli.running import STARTER

FORM = "form: {ask: {os: {label: Which, choices: [Mac, PC]}}}\n"


@pytest.fixture
def load(tmp_path):
    shutil.copytree(STARTER, tmp_path / "desk")

    def run(written):
        indented = "".join(f"  {line}\n" for line in written.splitlines())
        (tmp_path / "desk/runbooks/My test.yml").write_text(f"name: Test\nsteps:\n{indented}")
        return folder.load(tmp_path / "desk").runbooks["my-test"].steps

    return run


@pytest.mark.parametrize(
    ("written", "told"),
    [
        ("a: {human: x, aftr: b}", "steps.a.aftr: there is no such key. Did you mean `after`?"),
        ("a: {ask: {n: {label: x, choice: y}}}", "steps.a.ask.n.choice: there is no such key. Did"),
        ("a: {task: x, agent: it, checks: {cite: yes}}", "steps.a.checks.cite: there is no such"),
        ("- human: x", "does not fit here. Give names, each on its own indented line"),
        ("first step: {human: x}", "steps.first step: `first step` does not fit here. Give a name"),
        ("a: {human: x, task: y}", "steps.a: a step does exactly one thing"),
        ("a: {human: x, approvers: U01A}", "`approvers` has no effect on a step with `human`"),
        ("a:\n  approval: x\n  approvers:", "steps.a.approvers: it is empty"),
        ("a: {human: x, after: a}", "steps.a: steps wait for each other"),
        ("a: {task: x, agent: finanse}", "Did you mean `finance`?"),
        ("a: {tool: request_access, agent: it}", "`request_access` needs `system`"),
        ("a: {tool: device_lookup, agent: it, arguments: {employee: U1}}", "takes no argument"),
        ("a: {human: '{request.txt}'}", "`request` has no `txt`"),
        ("a: {until: closed}", "only a subscription can wait"),
        (FORM + "a: {human: '{form.os}'}", "comes before it. Add it to `after`"),
        (FORM + "a: {human: '{os}', after: form}", "`{os}` would not be filled in"),
        (FORM + "a: {human: x, after: form, when: form.os = Mac}", "is not a condition"),
        (FORM + "a: {human: x, after: form, when: form.os == Linux}", "Use one of Mac, PC"),
        ("a: {task: x, agent: hr}\nb: {human: '{a.summary}', after: a}", "is private to `hr`"),
        (
            "a: {task: x, agent: it}\nb: {task: x, agent: it, reviews: a}\nc: {human: x, after: a}",
            "steps.c: `b` may replace `a`",
        ),
    ],
)
def test_a_mistake_names_its_file_key_and_fix(load, written, told):
    with pytest.raises(folder.InvalidDesk) as invalid:
        load(written)
    assert "My test.yml: steps" in str(invalid.value)
    assert told in str(invalid.value)


def test_lists_without_brackets_and_references_without_quotes_are_understood(load):
    loaded = load(
        "a:\n  ask:\n    os:\n      label: Which?\n      choices: Mac, PC\nb: {human: x}\n"
        "c:\n  after: a, b\n  agent: it\n  tool: request_access\n"
        "  arguments:\n    system: {a.os}\n    reason: Work"
    )
    assert loaded["a"].ask["os"].choices == ("Mac", "PC")
    assert (loaded["c"].after, loaded["c"].arguments["system"]) == (("a", "b"), "{a.os}")


@pytest.mark.parametrize(
    ("when", "value", "holds"),
    [
        ("a.b", "Yes", True),
        ("a.b", "No", False),
        ("a.b", False, False),
        ("not a.b", "", True),
        ("a.b == 'New York'", "new york", True),
        ("a.b != 3", 3, False),
    ],
)
def test_conditions(when, value, holds):
    assert Step(human="x", when=when).applies({"a": {"b": value}}) is holds


@given(st.lists(st.sampled_from(["{a.b}", "{a.c}", "{", "}", "\\1", " "])).map("".join))
def test_what_is_filled_in_stays_text(typed):
    assert steps.fill("<{a.b}>", {"a": {"b": typed, "c": "other"}}) == f"<{typed}>"
