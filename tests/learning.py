"""Small desks, a vector cache in memory, and an embedding model that needs no download."""

import zlib
from pathlib import Path

import numpy as np
import yaml

from agents.config import folder
from agents.routing.expertise import Expertise
from knowledge.search import keywords, models
from knowledge.search.embedding import Embedder

STARTER = Path(__file__).parent.parent / "knowledge" / "starter"
SYNONYMS = {"notebook": "laptop", "holiday": "leav", "vacat": "leav"}

IT = {
    "agent.yml": {"description": "Computers and networks."},
    "vpn.md": "# VPN\n\n## Set up on Windows\n\nInstall the client from Company Portal.\n\n"
    "## Set up on a Mac\n\nInstall the client from Self Service.",
    "printers.md": "# Printers\n\n## Set up on a Mac\n\nAdd the queue in System Settings.\n\n"
    "## Paper jams\n\nOpen the side tray and pull the sheet out.",
    "laptops.md": "# Laptops\n\nA laptop is replaced after three years.",
}
HR = {
    "agent.yml": {"description": "People matters."},
    "leave.md": "# Annual leave\n\nYou have 25 days of annual leave. Book leave in the portal.",
    "pay.md": "# Payslips\n\nYour payslip appears two days before payday.",
}


class MemoryCache:
    def __init__(self):
        self.vectors = {}

    async def load(self, keys):
        return {key: self.vectors[key] for key in keys if key in self.vectors}

    async def save(self, vectors):
        self.vectors.update(vectors)


class WordModel:
    """Adds up a random direction for each word. Synonyms share one, and `bias` is in them all."""

    def __init__(self, bias=0.0):
        self.bias = bias
        self.passages, self.queries = [], []

    def query_embed(self, query):
        self.queries.append(query)
        return [self._vector(query)]

    def passage_embed(self, texts, batch_size):
        self.passages += texts
        return [self._vector(text) for text in texts]

    def token_embed(self, text):
        return [self._vector(word) for word in keywords.words(text) or [""]]

    def _vector(self, text):
        words = [SYNONYMS.get(w, w) if w.isascii() else "unknown" for w in keywords.words(text)]
        total = sum(map(_direction, words), np.zeros(512))
        return total / (np.linalg.norm(total) or 1) + self.bias * _direction("")


def _direction(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=512) / 512**0.5


def use_model(monkeypatch, model):
    monkeypatch.setattr(models, "load", lambda name, base: Embedder(name, model))
    return model


def scope(expertise, agent="it", *readers):
    return expertise.registry.scope(expertise.registry.agents[agent], frozenset(readers))


def write_desk(path, model=None, **agents):
    """Each agent is its files by name; `agent.yml` is given as its keys."""
    path.mkdir(exist_ok=True)
    keys = {"name": "Desk", "escalation_channel": "C1", "staff": ["U1"], "embedding_model": model}
    (path / "desk.yml").write_text(yaml.safe_dump(keys))
    for agent, files in agents.items():
        (path / agent).mkdir(exist_ok=True)
        for name, content in files.items():
            text = yaml.safe_dump({"name": agent, **content}) if name == "agent.yml" else content
            (path / agent / name).write_text(text, encoding="utf-8")
    return path


async def expertise_of(path, model=None, **agents):
    expertise = await Expertise.build(folder.load(write_desk(path, model, **agents)))
    await expertise.learn(MemoryCache())
    return expertise
