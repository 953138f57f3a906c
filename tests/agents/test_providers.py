import pytest
from pydantic import BaseModel

from agents.config.keys import PricedModel
from agents.llm.claude import Claude
from agents.llm.model import ModelFailed, Prompt
from agents.llm.providers import Bedrock, Vertex
from tests.loopback.claude import LoopbackClaude

# With a key or token in hand, neither SDK goes looking for credentials.
KEY = LoopbackClaude.api_key
CLOUDS = [
    (Bedrock("eu-west-1", KEY), "global.anthropic.claude-opus-5-6", "/model/global.anthropic."),
    (Vertex("eu", "acme", KEY), "claude-opus-5-6", "/projects/acme/locations/eu/"),
]


class Reply(BaseModel):
    reply: str


@pytest.mark.parametrize(("cloud", "model", "path"), CLOUDS, ids=["bedrock", "vertex"])
async def test_a_cloud_serves_the_model_that_a_tier_names(cloud, model, path):
    async with LoopbackClaude() as server:
        server.respond = lambda _: {"reply": "Hi"}
        claude, spent = Claude(cloud, server.url), []
        priced = PricedModel(model=model, input=1, output=1, cache_read=1)
        reply = await claude.ask(
            Prompt("", (), "Hello"), Reply, model=priced, seconds=30, spent=spent.append
        )
        await claude.check(PricedModel(model=model, input=0, output=0, cache_read=0))
        with pytest.raises(ModelFailed, match="unknown_model"):
            await claude.check(PricedModel(model="no-such-model", input=0, output=0, cache_read=0))
        await claude.close()
    assert (reply.reply, claude.provider, spent[0].model) == ("Hi", cloud.name, model)
    assert server.requests[0].path.startswith(path)
