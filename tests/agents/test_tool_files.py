import pytest

from agents.config import folder
from agents.config.mistakes import InvalidDesk
from tests.agents.toolshed import FUNCTIONS, TOOLS, desk

ECHO = {"function": "f.echo"}


def mistakes(path, **options):
    with pytest.raises(InvalidDesk) as invalid:
        desk(path, **options)
    return str(invalid.value)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"uses": ["balanse"]}, "no tool `balanse`. Did you mean `balance`?"),
        ({"tools": {"x": {}}}, "tools.x: a tool has one source"),
        ({"tools": {"x": ECHO | {"readonly": True}}}, "Did you mean `read_only`?"),
        ({"tools": {"x": {"server": "hris"}}}, "no server `hris`"),
        ({"tools": {"x": {"function": "../f.echo"}}}, "names no file in tools/"),
        ({"tools": {"x": {"function": "f.nothing"}}}, "no function `nothing`"),
        ({"tools": {"x y": ECHO}}, "cannot name a tool"),
        ({"tools": {"x": ECHO | {"identity": "who"}}}, "no parameter `who`"),
        ({"tools": {"x": ECHO | {"identity": None}}}, "tools.x.identity: it is empty"),
        ({"tools": {"x": ECHO | {"approver": None}}}, "tools.x.approver: it is empty"),
        ({"tools": {"x": ECHO | {"approver": "U01A", "approved_in_advance": True}}}, "Keep one"),
        ({"tools": {"x": ECHO | {"article": "gone.md", "label": "Go"}}}, "article `gone.md`"),
        ({"tools": {"x": {"database": "REPORTS"}}}, "needs a credential"),
        ({"servers": {"s": {}}}, "servers.s: a server is either"),
        ({"files": {"tools/f.py": "def ("}}, "f.py cannot be loaded (SyntaxError"),
        ({"files": {"tools/f.py": FUNCTIONS + "def echo(text): ..."}}, "the parameter `text`"),
    ],
)
def test_a_mistake_is_named(tmp_path, options, said):
    assert said in mistakes(tmp_path, **options)


def test_a_secret_in_place_of_a_variable_is_refused_and_not_repeated(tmp_path):
    said = mistakes(tmp_path, credentials={"TOKEN": "sk-live-abc123"})
    assert "never their values" in said
    assert "abc123" not in said


@pytest.mark.parametrize("way_out", [{"read_only": True}, {"approved_in_advance": True}])
def test_untrusted_input_private_data_and_an_unapproved_way_out_are_refused(tmp_path, way_out):
    tools = {"post": ECHO | way_out | {"private_data": False}}
    said = mistakes(tmp_path, tools=tools, uses=["balance", "post"])
    assert "private data (`balance`) and can send data out with no approval (`post`)" in said
    assert "its own restricted subject" in mistakes(
        tmp_path, tools=tools, uses=["post"], audience="S01HR"
    )


@pytest.mark.parametrize(
    ("balance", "post"),
    [
        ({}, {}),
        ({}, {"read_only": True, "sends_out": False}),
        ({"private_data": False}, {"read_only": True, "private_data": False}),
        ({"untrusted": False}, {"read_only": True, "untrusted": False}),
    ],
)
def test_any_two_of_the_three_are_allowed(tmp_path, balance, post):
    tools = {"balance": TOOLS["balance"] | balance, "post": ECHO | post}
    registry = desk(tmp_path, tools=tools, uses=[*tools])
    assert registry.agents["people"].config.tools == ("balance", "post")


def test_an_edited_function_goes_live_with_a_reload(tmp_path):
    desk(tmp_path)
    before = folder.fingerprint(tmp_path)
    (tmp_path / "tools/f.py").write_text(FUNCTIONS.replace("Days of leave", "Time of leave"))
    assert folder.fingerprint(tmp_path) != before
    signature = folder.load(tmp_path).catalogue.functions["balance"].signature
    assert signature.description == "Time of leave left."
    assert [path.name for path in (tmp_path / "tools").iterdir()] == ["f.py"]
