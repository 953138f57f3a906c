import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.config.registry import ORCHESTRATOR
from agents.llm.transcript import Said
from agents.routing import router
from tests.learning import HR, IT, WordModel, expertise_of, use_model

GENERAL = {"parking.md": "# Parking\n\nThe parking garage opens at seven."}
ABOUT_LEAVE = [Said("user", "How do I book annual leave?"), Said("assistant", "In the portal.")]


@pytest.fixture(scope="module", params=[None, "words"])
async def desk(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        use_model(patch, WordModel())
        path = tmp_path_factory.mktemp("desk")
        return await expertise_of(path, request.param, it=IT, hr=HR, general=GENERAL)


@pytest.mark.parametrize(
    ("text", "agent"),
    [
        ("set up the VPN client", "it"),
        ("book annual leave", "hr"),
        ("parking garage", ORCHESTRATOR),
    ],
)
async def test_documents_alone_teach_a_confident_route(desk, text, agent):
    route = await desk.route(text)
    assert (route.agent, route.confident) == (agent, True)


@pytest.mark.parametrize("text", ["qzxv wvut", "Who won the world cup?", "how do I", "你好", ""])
async def test_text_about_nothing_on_the_desk_has_flat_shares(desk, text):
    route = await desk.route(text)
    assert not route.confident
    assert max(route.shares.values()) < 0.4


async def test_a_new_topic_moves_the_conversation(desk):
    route = await desk.route("How do I set up the VPN client?", current="hr", history=ABOUT_LEAVE)
    assert route.agent == "it"


@pytest.mark.parametrize("text", ["thanks", "what about next year?", "Who won the world cup?"])
async def test_chatter_and_follow_ups_stay(desk, text):
    assert (await desk.route(text, current="hr", history=ABOUT_LEAVE)).agent == "hr"


async def test_earlier_messages_do_not_undo_a_move_made_by_a_person(desk):
    assert (await desk.route("any news?", current="it", history=ABOUT_LEAVE)).agent == "it"


async def test_any_text_gets_probabilities_best_first(desk):
    @given(st.text(st.characters(), max_size=40), st.sampled_from([None, "it", "gone"]))
    def check(text, current):
        route = asyncio.run(desk.route(text, current=current, history=ABOUT_LEAVE))
        shares = list(route.shares.values())
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) == pytest.approx(1)
        assert route.agent in {*route.shares, current}

    await asyncio.to_thread(check)


async def test_examples_teach_a_route_without_documents(tmp_path):
    hr = {"agent.yml": {"description": "People.", "examples": ["my manager shouts", "!!!"]}}
    route = await (await expertise_of(tmp_path, it=IT, hr=hr)).route("my manager shouts at me")
    assert (route.agent, route.confident) == ("hr", True)
    assert ORCHESTRATOR not in route.shares


async def test_meaning_routes_what_wording_cannot(tmp_path, monkeypatch):
    use_model(monkeypatch, WordModel())
    assert not (await (await expertise_of(tmp_path, it=IT, hr=HR)).route("vacation")).confident
    route = await (await expertise_of(tmp_path, "words", it=IT, hr=HR)).route("vacation")
    assert (route.agent, route.confident) == ("hr", True)


async def test_a_lone_specialist_is_sure_only_of_its_own_topics(tmp_path):
    desk = await expertise_of(tmp_path, it=IT)
    assert (await desk.route("set up the VPN")).confident
    assert not (await desk.route("Who won the world cup?")).confident


async def test_a_desk_with_no_specialist_routes_to_the_orchestrator(tmp_path):
    assert (await (await expertise_of(tmp_path)).route("hello")).shares == {ORCHESTRATOR: 1}


async def test_confidence_falls_on_a_desk_whose_examples_contradict_each_other(tmp_path):
    async def share(name, team_of):
        examples = {"a": [], "b": []}
        for n in range(40):
            examples[team_of(n)].append(f"{('badge', 'salary')[n % 2]} topic{n // 4} case{n}")
        examples["a"].append("zebra crossing")
        agents = {
            team: {"agent.yml": {"description": team, "examples": own}}
            for team, own in examples.items()
        }
        route = await (await expertise_of(tmp_path / name, **agents)).route("zebra herd in view")
        return route.shares["a"]

    assert await share("mixed", lambda n: "ab"[n // 2 % 2]) < await share(
        "clean", lambda n: "ab"[n % 2]
    )


async def test_a_huge_agent_does_not_use_up_a_small_ones_samples(tmp_path, monkeypatch):
    monkeypatch.setattr(router, "MOST_PASSAGES", 6)
    many = {f"{n}.md": f"# Server {n}\n\nRestart server {n}." for n in range(30)}
    desk = await expertise_of(tmp_path, it=IT | many, hr=HR)
    assert (await desk.route("payslip")).agent == "hr"
    assert (await desk.route("restart a server")).agent == "it"
