import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.llm.transcript import Said
from agents.routing.expertise import SAME_TOPIC
from knowledge.search import index
from tests.learning import IT, WordModel, expertise_of, scope, use_model

SECRET = "---\naudience: [S1]\n---\n# Root passwords\n\nThe root password is in the vault."


@pytest.fixture(scope="module", params=[None, 0, 2], ids=["keywords", "vectors", "biased vectors"])
async def desk(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        use_model(patch, WordModel(request.param))
        model = None if request.param is None else "words"
        return await expertise_of(tmp_path_factory.mktemp("desk"), model, it=IT | {"s.md": SECRET})


async def best(desk, question, *earlier):
    history = []
    for text in earlier:
        quoted = (await desk.search(scope(desk, "it"), text, history)).passages[0]
        history += [Said("user", text), Said("assistant", quoted.text)]
    found = await desk.search(scope(desk, "it"), question, history)
    return index.heading(found.passages[0]) if found.relevant else None


async def test_the_best_passage_is_the_section_asked_about(desk):
    assert await best(desk, "How do I set up the VPN on Windows?") == "VPN. Set up on Windows"


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [
        (["Set up the VPN on Windows"], "VPN. Set up on a Mac"),
        (["How do I set up printers?"], "Printers. Set up on a Mac"),
        (["Set up the VPN on Windows", "ok", "thanks", "thank you"], "VPN. Set up on a Mac"),
    ],
)
async def test_a_follow_up_keeps_the_topic(desk, earlier, expected):
    assert await best(desk, "and on a Mac?", *earlier) == expected


async def test_a_new_question_leaves_the_topic(desk):
    assert (
        await best(desk, "paper is jammed", "Set up the VPN on Windows") == "Printers. Paper jams"
    )


@pytest.mark.parametrize("earlier", [[], ["Set up the VPN on Windows"]])
@pytest.mark.parametrize(
    "question", ["Who won the world cup?", "what about stock options?", "qzxv", "I need help", ""]
)
async def test_what_the_documents_do_not_cover_is_not_answered(desk, question, earlier):
    assert await best(desk, question, *earlier) is None


async def test_small_talk_around_a_question_does_not_hide_it(desk):
    question = "Morning folks! My printer has a paper jam, and the board meets at noon."
    assert await best(desk, question) == "Printers. Paper jams"


async def test_a_misspelt_word_still_matches(desk):
    assert await best(desk, "vpn setup windoows") == "VPN. Set up on Windows"


async def test_a_restricted_article_is_found_only_by_its_audience(desk):
    inside = await desk.search(scope(desk, "it", "S1"), "root password")
    outside = await desk.search(scope(desk, "it", "U2"), "root password")
    assert (inside.relevant, inside.passages[0].article.path) == (True, "s.md")
    assert not outside.relevant
    assert desk.audiences == {"S1"}


async def test_any_text_finds_only_open_passages_within_the_limit(desk):
    texts = st.text(st.characters(), max_size=40) | st.sampled_from(["root password", "\ud800 vpn"])
    said = st.builds(Said, st.sampled_from(["user", "assistant"]), texts)

    @given(texts, st.lists(said, max_size=3), st.integers(1, 4))
    def check(question, history, limit):
        found = asyncio.run(desk.search(scope(desk, "it"), question, history, limit=limit))
        assert len(set(found.passages)) == len(found.passages) <= limit
        assert not any(passage.article.audience for passage in found.passages)
        assert found.passages or not found.relevant

    await asyncio.to_thread(check)


async def test_an_outage_matches_requests_about_the_same_system(desk):
    requests = ["can't connect to the VPN", "is the vpn broken?", "the printer is down", ""]
    scores = await desk.similarity("VPN is down", requests)
    assert [score >= SAME_TOPIC for score in scores] == [True, True, False, False]
    assert all(0 <= score <= 1 for score in scores)


async def test_meaning_finds_what_shares_no_word_with_the_question(tmp_path, monkeypatch):
    use_model(monkeypatch, WordModel())
    assert await best(await expertise_of(tmp_path, None, it=IT), "notebook") is None
    assert await best(await expertise_of(tmp_path, "words", it=IT), "notebook") == "Laptops"


@pytest.mark.parametrize("model", [None, "words"])
@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("如何重置密码？", "密码"),
        ("プリンターの使い方", "印刷"),
        ("ПАРОЛЬ", "Пароль"),
        ("conges payes", "Congés"),
        ("छुट्टी", "छुट्टी"),
        ("wifi", "Network"),
        ("今天天气怎么样", None),
    ],
)
async def test_other_scripts_and_spellings_match(tmp_path, monkeypatch, model, question, expected):
    use_model(monkeypatch, WordModel())
    articles = {
        "密码": "请在门户网站重置密码。",
        "印刷": "プリンターは二階にあります。",
        "Пароль": "Сбросьте пароль на портале.",
        "Congés": "Les congés payés sont de 25 jours.",
        "छुट्टी": "छुट्टी के लिए आवेदन करें।",
        "Network": "Wi-Fi is free, and the Wi-Fi code is at reception.",
    }
    files = {f"{n}.md": f"# {title}\n\n{text}" for n, (title, text) in enumerate(articles.items())}
    assert await best(await expertise_of(tmp_path, model, it=IT | files), question) == expected


async def test_one_article_alone_can_answer(tmp_path):
    desk = await expertise_of(tmp_path, it={k: IT[k] for k in ("agent.yml", "laptops.md")})
    assert await best(desk, "When is my old laptop replaced?") == "Laptops"


async def test_an_agent_with_no_documents_has_no_answer(tmp_path):
    desk = await expertise_of(tmp_path, it={"agent.yml": IT["agent.yml"]})
    found = await desk.search(scope(desk, "it"), "vpn")
    assert (found.passages, found.relevant) == ([], False)
    assert desk.articles("it") == 0


async def test_a_long_article_does_not_crowd_out_a_short_one(tmp_path):
    long = "# Proxy\n\n" + "".join(f"## Proxy step {n}\n\nSet the proxy.\n\n" for n in range(9))
    files = {"long.md": long, "short.md": "# Proxy notes\n\nThe proxy logs traffic."}
    desk = await expertise_of(tmp_path, it=IT | files)
    found = await desk.search(scope(desk), "proxy")
    assert {passage.article.path for passage in found.passages} == set(files)
