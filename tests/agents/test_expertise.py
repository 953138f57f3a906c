import asyncio
import shutil
from pathlib import Path

import huggingface_hub
import pytest

from agents.config import folder
from agents.config.keys import DeskConfig
from agents.llm.transcript import Said
from agents.routing.expertise import Expertise
from knowledge.search import embedding, index, models
from tests.learning import HR, IT, STARTER, MemoryCache, WordModel, scope, use_model, write_desk

DEFAULT_MODEL = DeskConfig.model_fields["embedding_model"].default


@pytest.fixture
def model(monkeypatch):
    return use_model(monkeypatch, WordModel())


@pytest.fixture
def registry(tmp_path):
    return folder.load(write_desk(tmp_path, "words", it=IT, hr=HR))


async def learnt(registry, cache, previous=None):
    expertise = await Expertise.build(registry, previous)
    await expertise.learn(cache)
    return expertise


async def test_keywords_serve_before_any_vector(model, registry):
    expertise = await Expertise.build(registry)
    assert (await expertise.search(scope(expertise, "it"), "paper jam")).relevant
    assert model.passages == model.queries == []
    assert str(expertise.progress).endswith(f"0 of {expertise.progress.total}")


async def test_a_restart_computes_no_vector_again(model, registry):
    cache = MemoryCache()
    await learnt(registry, cache)
    assert len(model.passages) == len(set(model.passages)) == len(cache.vectors)
    restarted = await learnt(registry, cache)
    assert len(model.passages) == len(cache.vectors)
    assert restarted.progress.done == restarted.progress.total
    assert (await restarted.search(scope(restarted, "it"), "notebook")).relevant


async def test_a_replica_takes_what_another_saved_meanwhile(model, registry, monkeypatch):
    monkeypatch.setattr(embedding, "COMPUTE_BATCH", 2)

    class Overtaken(MemoryCache):
        async def save(self, vectors):
            other = MemoryCache()
            other.vectors = self.vectors
            await other.save(vectors)
            await learnt(registry, other)

    await learnt(registry, Overtaken())
    assert len(model.passages) == len(set(model.passages))


async def test_cancelled_learning_keeps_what_it_saved(model, registry, monkeypatch):
    monkeypatch.setattr(embedding, "COMPUTE_BATCH", 2)

    class Interrupted(MemoryCache):
        async def save(self, vectors):
            await super().save(vectors)
            if len(self.vectors) == 4:
                task.cancel()

    cache, expertise = Interrupted(), await Expertise.build(registry)
    task = asyncio.create_task(expertise.learn(cache))
    await asyncio.wait([task])
    assert task.cancelled()
    assert 0 < expertise.progress.done < expertise.progress.total
    saved, model.passages = model.passages[:4], []
    await learnt(registry, cache)
    assert model.passages
    assert not set(saved) & set(model.passages)


async def test_another_model_shares_no_vector(model, registry, tmp_path):
    cache = MemoryCache()
    first = await learnt(registry, cache)
    size = len(cache.vectors)
    await learnt(folder.load(write_desk(tmp_path, "other")), cache, first)
    assert len(cache.vectors) == 2 * size


async def test_an_unchanged_desk_is_the_same_expertise(model, registry):
    expertise = await Expertise.build(registry)
    assert await Expertise.build(registry, expertise) is expertise


async def test_an_edit_embeds_only_itself_and_others_keep_their_meaning(model, registry, tmp_path):
    before = await learnt(registry, MemoryCache())
    model.passages.clear()
    (tmp_path / "hr" / "gym.md").write_text("# Gym\n\nThe gym is free.")
    after = await Expertise.build(registry, before)
    assert (await after.search(scope(after, "hr"), "gym")).relevant
    assert (await after.search(scope(after, "it"), "notebook")).relevant
    await after.learn(MemoryCache())
    assert sorted(model.passages) == ["Gym", "Gym. The gym is free."]


async def test_a_message_is_embedded_once_and_never_stored(model, registry):
    cache = MemoryCache()
    expertise = await learnt(registry, cache)
    stored = dict(cache.vectors)
    await expertise.route("my secret question")
    await expertise.search(scope(expertise, "it"), "my secret question")
    await expertise.similarity("my secret question", ["VPN is down"])
    await expertise.learn(cache)
    assert model.queries.count("my secret question") == 1
    assert cache.vectors == stored


async def test_skipped_files_are_listed(registry, tmp_path):
    (tmp_path / "it" / "broken.docx").write_bytes(b"not a document")
    expertise = await Expertise.build(registry)
    assert [skipped.path.name for skipped in expertise.skipped] == ["broken.docx"]
    assert expertise.articles("it") == 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [(None, "no embedding model"), ("./missing", "there is no folder"), ("it", "model.onnx")],
)
async def test_without_a_model_the_desk_runs_on_keywords_and_says_why(tmp_path, name, cause):
    expertise = await learnt(folder.load(write_desk(tmp_path, name, it=IT)), MemoryCache())
    assert cause in str(expertise.progress)
    assert (await expertise.search(scope(expertise, "it"), "paper jam")).relevant


@pytest.fixture(scope="module")
def downloaded():
    try:
        models.load(DEFAULT_MODEL, STARTER)
    except models.ModelUnavailable as error:
        pytest.skip(str(error))
    return Path(huggingface_hub.try_to_load_from_cache(DEFAULT_MODEL, "config.json")).parent


async def test_the_default_model_understands_the_starter_desk(downloaded):
    expertise = await learnt(folder.load(STARTER), MemoryCache())
    route = await expertise.route("my computer will not start")
    assert (route.agent, route.confident) == ("it", True)
    assert not (await expertise.route("how do I bake sourdough bread")).confident
    history = [Said("user", "How do I set up the VPN on Windows?")]
    found = await expertise.search(scope(expertise, "it"), "and on a Mac?", history)
    assert found.relevant
    assert index.heading(found.passages[0]) == "VPN. Set up the VPN on a Mac"
    assert not (
        await expertise.search(scope(expertise, "it"), "who won the world cup?", history)
    ).relevant


async def test_the_model_can_be_a_folder_beside_the_desk(downloaded, tmp_path):
    shutil.copytree(downloaded, tmp_path / "model")
    desk = write_desk(tmp_path / "desk", "../model", hr=HR)
    expertise = await learnt(folder.load(desk), MemoryCache())
    found = await expertise.search(scope(expertise, "hr"), "How many vacation days do I get?")
    assert (found.relevant, found.passages[0].article.path) == (True, "leave.md")
