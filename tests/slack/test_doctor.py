import pytest
from pydantic import SecretStr

from bot.cli import services
from bot.platforms.slack import checkup
from tests.faults.processes import desk, environment
from tests.harness import ADMIN, CHRIS, GUEST, HANA, HELP, HR_SUPPORT, SAM, SECURITY, SUPPORT


async def findings(office, check=checkup.check, **changes):
    settings = office.settings.model_copy(update=changes)
    found = [finding async for finding in check(settings, office.desk.registry)]
    return [f"{f.level}: {f.text} {f.fix}" for f in found if f.level != "ok"]


@pytest.fixture
async def healthy(office):
    office.slack.team.channels[SUPPORT].members.add(ADMIN)
    return office


async def test_the_command_fails_when_there_is_a_problem(healthy):
    env = environment(healthy.settings) | {"DESK_DIR": str(healthy.folder)}
    healthy.slack.remove_bot(HELP)
    code, output = await desk("doctor", **env)
    assert (code, "Fix: /invite" in output, "1 problem to fix" in output) == (1, True, True)


@pytest.mark.parametrize(
    ("channel", "change", "expected"),
    [
        (HELP, {"archived": True}, "problem: #help (help channel) is archived"),
        (HELP, {"external": True}, "problem: #help (help channel) is shared"),
        (HELP, {"members": {GUEST}}, "warning: #help (help channel) has guests"),
        (SUPPORT, {"has_app": False}, "problem: C01SUPPORT (escalation channel of it) cannot"),
        (SUPPORT, {"private": False}, "warning: #support (escalation channel of it) is public"),
        (SUPPORT, {"external": True}, "problem: #support (escalation channel of it) is shared"),
        (SUPPORT, {"members": set()}, "problem: #support (escalation channel of it) has no staff"),
        (SUPPORT, {"members": {SAM, GUEST}}, "warning: Guests can read #support"),
        (SUPPORT, {"members": {SAM, SECURITY}}, "warning: The backup cannot open"),
        (SUPPORT, {"members": {SAM, ADMIN}}, "problem: An urgent contact cannot open"),
        (HR_SUPPORT, {"private": False}, "problem: #hr-support (escalation channel of hr) is pub"),
        (HR_SUPPORT, {"members": {HANA, GUEST}}, "problem: Guests can read #hr-support"),
    ],
)
async def test_a_channel_that_is_set_up_wrongly_is_found(healthy, channel, change, expected):
    vars(healthy.slack.team.channels[channel]).update(change)
    assert any(found.startswith(expected) for found in await findings(healthy))


async def test_only_staff_may_read_a_private_specialists_channel(healthy):
    await healthy.edit_desk({"hr/agent.yml": {"staff": [HANA, "S01NOSUCH"]}})
    healthy.slack.team.channels[HR_SUPPORT].members.add(CHRIS)
    outsider, unknown = await findings(healthy)
    assert outsider.startswith("problem: People who are not staff can read #hr-support")
    assert ("Chris Colleague" in outsider, "S01NOSUCH" in unknown) == (True, True)


async def test_missing_scopes_and_wrong_tokens_are_named(healthy):
    assert await findings(healthy) == []
    for name in "slack_bot_token", "slack_app_token":
        (found,) = await findings(healthy, **{name: SecretStr("wrong")})
        assert name.upper() in found
    healthy.slack.remove_scope("im:read")
    (found,) = await findings(healthy)
    assert found.startswith("problem: Scopes are missing: im:read.")


async def test_the_database_is_checked_and_its_password_is_never_shown(healthy, tmp_path):
    assert await findings(healthy, services.check_database) == []
    for url in f"postgresql://me:hunter2@/desk?host={tmp_path}", "mysql://me:hunter2@db/desk":
        (found,) = await findings(healthy, services.check_database, database_url=SecretStr(url))
        assert ("DATABASE_URL" in found, "hunter2" in found) == (True, False)


async def test_the_model_is_checked(healthy):
    assert await findings(healthy, services.check_model) == []
    found = await findings(healthy, services.check_model, anthropic_api_key=SecretStr("wrong"))
    assert "(unauthorised). Check ANTHROPIC_API_KEY" in found[0]
    healthy.claude.rejected.clear()
