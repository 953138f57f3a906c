"""Reading one file as the desk would."""

import tempfile
from pathlib import Path

from knowledge.articles import Folder
from knowledge.sources import shelf


def read(content, name="page.md", url=None, audience=()):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return shelf.read([Folder(Path(folder), url, frozenset(audience))])


def passages(*args, **keys):
    found = read(*args, **keys)
    assert not found.skipped
    return found.passages


def texts(*args, **keys):
    return [passage.text for passage in passages(*args, **keys)]


def article(*args, **keys):
    return passages(*args, **keys)[0].article


def cause(*args, **keys):
    found = read(*args, **keys)
    assert not found.passages
    return found.skipped[0].cause
