import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.config import folder, validation, yamlfile
from agents.config.folder import InvalidDesk
from agents.config.keys import DeskConfig
from knowledge.formats import typed

DESK = "name: Acme Help\nhelp_channels: [C01HELP]\nescalation_channel: C01SUPPORT\n"
IT = "name: Ivy\ndescription: Laptops.\n"
PRIVATE = "name: Hana\ndescription: People.\nprivate: true\nescalation_channel: C01HR\n"


@pytest.fixture
def load(tmp_path):
    def load(desk="", it="", files=None):
        everything = {"desk.yml": DESK + desk, "it/agent.yml": IT + it} | (files or {})
        for name, content in everything.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder.load(tmp_path)

    return load


@pytest.fixture
def mistakes(load, tmp_path):
    def mistakes(*args, **keys):
        with pytest.raises(InvalidDesk) as raised:
            load(*args, **keys)
        return [str(m).replace(f"{tmp_path}/", "") for m in raised.value.mistakes]

    return mistakes


def test_the_orchestrator_comes_first_and_reads_general_and_the_desks_documents(load, tmp_path):
    files = {"general/a.md": "a", "wiki/b.md": "b", "travel-and-leave/agent.yaml": IT}
    registry = load("documents: wiki\ntier: small", files=files)
    assert {agent.id: agent.team for agent in registry.agents.values()} == {
        "orchestrator": "Acme Help",
        "it": "IT",
        "travel-and-leave": "Travel and leave",
    }
    assert next(iter(registry.agents)) == "orchestrator"
    assert [f.path.name for f in registry.orchestrator.folders] == ["general", "wiki"]
    assert registry.orchestrator.config.tier == "small"


def test_own_channels_inherit_no_staff_and_private_specialists_no_backup(load):
    registry = load(
        "staff: S01ALL\nbackup: U01BOSS\nhours: {start: 8:00}",
        files={"hr/agent.yml": PRIVATE, "pay/agent.yml": IT + "escalation_channel: C01PAY"},
    )
    assert [
        (*a.config.escalation_channel, a.config.staff, a.config.backup)
        for a in registry.specialists
    ] == [
        ("C01HR", (), ()),
        ("C01SUPPORT", ("S01ALL",), ("U01BOSS",)),
        ("C01PAY", (), ("U01BOSS",)),
    ]
    assert {a.config.hours.start for a in registry.specialists} == {datetime.time(8)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    text = "name: Zoë’s desk\r\ndescription: £5\r\n".encode(encoding)
    config = load(files={"it/agent.yml": text}).agents["it"].config
    assert (config.name, config.description) == ("Zoë’s desk", "£5")


@pytest.mark.parametrize(
    ("typed_in", "clean"),
    [
        ("icon: :computer:", 'icon: ":computer:"'),
        ("examples: [“VPN, again”, ‘It’s slow’]", 'examples: ["VPN, again", "It’s slow"]'),
        ("examples: One, only", 'examples: ["One, only"]'),
        ("staff: U01A, U01B", "staff: [U01A, U01B]"),
        ("hours:\n\tstart: 8:00\n\tend: 5.30 pm", 'hours: {start: "08:00", end: "17:30"}'),
        ("hours: {days: Sunday-Tuesday}", "hours: {days: [sun, mon, tue]}"),
        ("examples:\nicon:\nhours:\ntier:  # later", ""),
    ],
)
def test_keys_as_people_type_them_mean_what_clean_ones_do(load, typed_in, clean):
    assert load(it=typed_in).agents["it"] == load(it=clean).agents["it"]


def test_yamls_own_guesses_about_values_are_not_made(load):
    hours = load("hours: {end: 17:30, holidays: NO}").config.hours
    assert (hours.end, hours.holidays) == (datetime.time(17, 30), "NO")


def test_a_target_may_be_given_in_part(load):
    target = load("targets: {high: {claim_minutes: 5}}").config.targets.high
    assert (target.claim_minutes, target.resolve_minutes) == (5, 480)


def test_a_specialist_may_be_called_tools(load):
    assert "tools" in load(files={"tools/agent.yml": IT}).agents


def test_ids_of_other_platforms_are_accepted(load):
    assert load(it="escalation_channel: 19:a1b2@thread.tacv2").agents[
        "it"
    ].config.escalation_channel == ("19:a1b2@thread.tacv2",)


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("exmples: [a]", "exmples: there is no such key. Did you mean `examples`?"),
        ("hours: {time_zone: UTC}", "hours.time_zone: there is no such key. Did you mean `timez"),
        ("name: Again", "line 3: `name` is given twice"),
        ("examples: [a, b\ntier: small", "line 3: this is not valid YAML"),
        ("team: IT: the best", "because it holds a colon"),
        ("escalation_channel: #it-staff", "`#it-staff` is not an id. Use the id"),
        ("staff:\n  - #it-staff", "staff[1]: `#it-staff` is not an id"),
        ("staff: [@ann]", "Use an id such as"),
        ("staff: [ann@example.com]", "Copy member ID"),
        ("audience:", "audience: it is empty"),
        ("private:", "Give true or false"),
        ("tier: huge", "Give 'small', 'medium' or 'large'"),
        ("hours: {timezone: London}", "Did you mean `Europe/London`?"),
        ("hours: {holidays: GB-XX}", "GB-ENG"),
        ("hours: {closed: 01/02/2027}", "is not a clear date"),
        ("hours: {start: 25:00}", "is not a time of day"),
        ("url: wiki.example.com", "Start it with https://"),
        ("documents: ../nowhere", "documents[1].path: there is no folder at nowhere"),
        ("escalation_channel: C01HELP", "is also a help channel"),
        ("private: true", "Give it a private channel of its own"),
        ("examples: &a [*a]", "20 levels"),
    ],
)
def test_a_mistake_names_its_file_key_and_fix(mistakes, line, told):
    [mistake] = mistakes(it=line)
    assert mistake.startswith("it/agent.yml: ")
    assert told in mistake


def test_all_mistakes_are_told_at_once(mistakes):
    told = mistakes("admin: U1\nretention_days: 0", "documents: gone", {"hr/agent.yml": "name: H"})
    assert sorted(": ".join(m.split(": ")[:2]) for m in told) == [
        "desk.yml: admin",
        "desk.yml: retention_days",
        "hr/agent.yml: description",
        "it/agent.yml: documents[1].path",
    ]


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ({"legal/nda.md": "x"}, "legal/agent.yml: this file is missing"),
        ({"general/agent.yml": IT}, "`general` is reserved"),
        ({"it/agent.yaml": IT}, "Keep one of them"),
        ({"hr/agent.yml": PRIVATE, "pay/agent.yml": IT + "escalation_channel: C01HR"}, "of `pay`"),
        (
            {"desk.yml": DESK + "urgent: {name: a, phrases: b, text: c, contact: U1, agent: IT}"},
            "urgent[1].agent: there is no specialist `IT`. Did you mean `it`?",
        ),
    ],
)
def test_the_folder_as_a_whole_is_checked(mistakes, files, told):
    [mistake] = mistakes(files=files)
    assert told in mistake


def test_a_folder_that_is_no_desk_says_how_to_make_one(tmp_path):
    for path in (tmp_path, tmp_path / "missing"):
        with pytest.raises(InvalidDesk, match="desk init"):
            folder.load(path)


@pytest.mark.parametrize("hr", [PRIVATE, IT + "audience: S01HR"])
@pytest.mark.parametrize("path", ["..", "../hr", "../hr/cases", "../alias"])
def test_no_other_agent_may_read_a_closed_specialists_documents(mistakes, tmp_path, hr, path):
    (tmp_path / "it").mkdir()
    (tmp_path / "it/alias").symlink_to(tmp_path / "hr")
    files = {"hr/agent.yml": hr, "hr/cases/a.md": "x"}
    [mistake] = mistakes(it=f"documents: {path.replace('../alias', 'alias')}", files=files)
    assert mistake.startswith("it/agent.yml: documents[1].path: `it` reads")


def test_a_restricted_folder_may_lie_within_its_own_agents_folder_only(load, mistakes):
    files = {"it/leads/a.md": "x"}
    assert (
        len(load(it="documents: {path: leads, audience: S1}", files=files).agents["it"].folders)
        == 2
    )
    [mistake] = mistakes("documents: {path: it/leads, audience: S1}")
    assert "restricted folder" in mistake


def test_a_private_specialist_may_borrow_open_documents(load):
    registry = load(files={"hr/agent.yml": PRIVATE + "documents: ../it"})
    assert [f.path.name for f in registry.agents["hr"].folders] == ["hr", "it"]


@pytest.mark.parametrize("name", ["desk.yml", "it/agent.yml", "hr/agent.yaml", "wording/de.yml"])
def test_the_fingerprint_follows_settings_but_not_articles(load, tmp_path, name):
    load(files={"hr/agent.yml": IT, "wording/fr.yml": "a: b"})
    before = folder.fingerprint(tmp_path)
    (tmp_path / "it/vpn.md").write_text("VPN")
    assert folder.fingerprint(tmp_path) == before
    (tmp_path / name).write_text("name: New")
    assert folder.fingerprint(tmp_path) != before


def test_wording_stays_text(tmp_path):
    (tmp_path / "de.yml").write_text("yes: no\nphrases: [on, 1.10]")
    assert yamlfile.read(tmp_path / "de.yml") == {"yes": "no", "phrases": ["on", "1.10"]}


KEYS = [f"\n{key}: " for key in DeskConfig.model_fields]
BITS = [*"[]{},:-#&*!|'\"“” \n\t", "a", "1", "null", "start: ", "days: ", "path: ", "high: "]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(KEYS) | st.sampled_from(BITS), max_size=10))
def test_whatever_is_typed_gives_settings_or_mistakes_with_fixes(tmp_path_factory, bits):
    file = tmp_path_factory.getbasetemp() / "typed.yml"
    file.write_text(DESK + "".join(bits))
    try:
        config = validation.validate(DeskConfig, yamlfile.read(file), file)
    except InvalidDesk as error:
        fixes = [mistake.fix for mistake in error.mistakes]
    else:
        fixes = [typed.is_id(id) for id in config.escalation_channel]
    assert fixes
    assert all(fixes)
