import contextlib
import functools
import os

import psycopg
import pytest
from hypothesis import settings

from agents.llm.claude import Claude
from agents.routing.expertise import Expertise
from bot.desk.core import work
from bot.platforms.slack.directory import SlackDirectory
from bot.store import database, private
from tests import harness

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")

for name in list(os.environ):
    if name.startswith(("ANTHROPIC_", "SLACK_", "TEAMS_", "DESK_", "DATABASE_URL")):
        del os.environ[name]
os.environ["no_proxy"] = f"127.0.0.1,{os.environ.get('no_proxy', os.environ.get('NO_PROXY', ''))}"


def pytest_configure(config):
    for marker in (
        "both_platforms: the office fixtures run once on Slack and once on Teams",
        "teams: the office fixtures run on Teams",
    ):
        config.addinivalue_line("markers", marker)
    config.addinivalue_line("filterwarnings", "ignore:::microsoft_teams")  # about its own code


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    if "platform" in metafunc.fixturenames and marked("both_platforms"):
        metafunc.parametrize("platform", ["slack", "teams"])


@pytest.fixture(autouse=True)
def nothing_slow_within_a_transaction(monkeypatch):
    """In every test: no look-up, search or model call may hold a connection and a row's lock."""
    caught = []

    def watched(function):
        @functools.wraps(function)
        def call(*arguments, **keys):
            if work.under_way.get():
                caught.append(function.__qualname__)
            return function(*arguments, **keys)

        return call

    slow = {
        SlackDirectory: ("person", "expand", "private_members", "has_guests", "direct"),
        Expertise: ("search", "route", "similarity", "matches"),
        Claude: ("step",),
    }
    for owner, names in slow.items():
        for name in names:
            monkeypatch.setattr(owner, name, watched(getattr(owner, name)))
    yield
    assert not caught


@pytest.fixture
def platform(request):
    return "teams" if request.node.get_closest_marker("teams") else "slack"


@pytest.fixture(scope="session")
async def postgres(tmp_path_factory):
    """A server for the whole run, and the name of a migrated database to copy."""
    async with private.running(tmp_path_factory.mktemp("postgres")) as url:
        async with await psycopg.AsyncConnection.connect(url, autocommit=True) as server:
            await server.execute("ALTER SYSTEM SET fsync = off")
            await server.execute("SELECT pg_reload_conf()")
        async with database.scratch(url) as template:
            async with database.connected(template) as engine:
                await database.migrate(engine)
            yield url, psycopg.conninfo.conninfo_to_dict(template)["dbname"]


@pytest.fixture
async def database_url(postgres):
    async with database.scratch(*postgres) as url:
        yield url


@pytest.fixture
async def open_office(database_url, tmp_path, platform):
    """Opens an office on a copy of a desk. See `harness.opened` for the options."""
    async with contextlib.AsyncExitStack() as stack:
        yield lambda **options: stack.enter_async_context(
            harness.opened(database_url, tmp_path / "desk", **{"platforms": [platform]} | options)
        )


@pytest.fixture
async def office(open_office):
    """The starter desk, with a scripted model."""
    return await open_office()


@pytest.fixture
async def quoting(open_office):
    """The starter desk, with no model."""
    return await open_office(model=False)
