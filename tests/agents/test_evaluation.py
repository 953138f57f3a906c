import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from agents.evaluation import rows
from bot.cli import app
from tests.learning import HR, IT, WordModel, use_model, write_desk

GENERAL = {"parking.md": "# Parking\n\nThe parking garage opens at seven."}
ROW = '{"text": "congé", "agent": "it"}'


@pytest.fixture
def run(tmp_path):
    def run(kind, labelled, *options, model=None, env=None):
        desk = write_desk(tmp_path / "desk", model, it=IT, hr=HR, general=GENERAL)
        file = tmp_path / "rows.jsonl"
        file.write_text("\n".join(map(json.dumps, labelled)))
        return CliRunner().invoke(
            app, ["eval", kind, str(file), "--desk", str(desk), *options], env=env
        )

    return run


def test_routing_counts_an_out_of_scope_route_as_wrong(run):
    labelled = [
        {"text": "set up the VPN client", "agent": "it"},
        {"text": "parking garage", "agent": "general"},
        {"text": "book annual leave", "agent": "it"},
        {"text": "qzxv", "agent": "it"},
        {"text": "paper jams", "agent": None},
        {"text": "who won the cup", "agent": None},
    ]
    report = json.loads(run("routing", labelled, "--json").stdout)
    assert [miss["line"] for miss in report.pop("misses")] == [3, 4, 5]
    assert report == {"accuracy": 2 / 4, "local_share": 3 / 4, "local_precision": 2 / 4}


def test_shifts_go_on_from_the_routers_own_choice(run):
    turns = [
        {"user": "book annual leave", "assistant": "Done.", "agent": "it"},
        {"user": "thanks", "assistant": "Welcome.", "agent": "it"},
        {"user": "set up the VPN client", "assistant": "Done.", "agent": "it"},
    ]
    assert json.loads(run("shifts", [{"turns": turns}], "--json").stdout)["turn_accuracy"] == 1 / 3


def test_retrieval_counts_documents_and_abstentions(run):
    history = [{"user": "set up printers", "assistant": "On which system?"}]
    labelled = [
        {"question": "and on a Mac?", "documents": [".\\printers.md"], "history": history},
        {"question": "VPN on a Mac", "documents": ["printers.md"]},
        {"question": "paper jams", "documents": "vpn.md"},
        {"question": "qzxv", "documents": ["vpn.md"]},
        {"question": "who won the cup", "documents": []},
    ]
    report = json.loads(run("retrieval", labelled, "--agent", "it", "--json").stdout)
    assert [miss["line"] for miss in report.pop("misses")] == [3, 4]
    assert report == {
        "hit_at_1": 1 / 4,
        "hit_at_3": 2 / 4,
        "hit_at_5": 2 / 4,
        "abstain_answerable": 1 / 4,
        "abstain_unanswerable": 1,
    }


def test_the_report_lists_misses_and_admits_what_it_could_not_count(run):
    labelled = [{"question": "parking", "documents": ["bikes.md"]}]
    output = run("retrieval", labelled, "--agent", "general").stdout
    assert "line 1: 'parking'\n    expected bikes.md; got parking.md" in output
    assert "abstain_unanswerable  no rows" in output


def test_it_waits_for_the_vectors(run, monkeypatch, database_url):
    use_model(monkeypatch, WordModel())
    labelled = [{"question": "notebook", "documents": ["laptops.md"]}]
    env = {"DATABASE_URL": database_url}
    result = run("retrieval", labelled, "--agent", "it", "--json", model="words", env=env)
    assert json.loads(result.stdout)["hit_at_1"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["retrieval"], "retrieval needs it"),
        (["retrieval", "--agent", "hrr"], "Did you mean `hr`?"),
        (["routing"], "line 1: `text`: Field required"),
    ],
)
def test_a_mistake_is_named(run, arguments, message):
    result = run(arguments[0], [{"question": "vpn", "documents": []}], *arguments[1:])
    assert result.exit_code
    assert message in result.stderr


def read(folder, data):
    (folder / "rows.jsonl").write_bytes(data)
    return rows.read(folder / "rows.jsonl", rows.RoutingRow, ["it"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f"{ROW}\r\n\r\n{ROW}\r\n",
        f"```jsonl\n# first\n{ROW} // note\n{ROW}\n```",
        f"[\n  {ROW},\n  {ROW}\n]",
        f'{ROW}\n{{\n"agent": " IT ",\n"text": "congé", "note": 1}}',
    ],
)
def test_rows_are_read_however_they_were_saved(tmp_path, text, encoding):
    found = read(tmp_path, text.encode(encoding))
    assert [(row.text, row.agent) for row in found] == [("congé", "it")] * 2


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('{"text": "vpn", "agent": ', "line 3: this is not valid JSON"),
        ('{"text": "vpn"}', "line 3: `agent`: Field required"),
        ('{"text": " ", "agent": null}', "line 3: `text`"),
        ('{"text": "vpn", "agent": "legal"}', "line 3: `agent`: the desk has no agent `legal`"),
        ('"vpn"', "line 3: a row must be a JSON object"),
        ('{"a":' * 100_000, "line 3: this is not valid JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, last, message):
    with pytest.raises(rows.InvalidRows, match=message):
        read(tmp_path, f"{ROW}\n\n{last}".encode())


def test_any_bytes_give_rows_or_a_message(tmp_path):
    @given(st.lists(st.binary(max_size=8) | st.just(ROW.encode()), max_size=4))
    def check(parts):
        try:
            outcome = {row.agent for row in read(tmp_path, b"\n".join(parts))} == {"it"}
        except rows.InvalidRows as error:
            outcome = "rows.jsonl: " in str(error)
        assert outcome

    check()
