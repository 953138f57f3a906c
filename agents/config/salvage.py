"""What a desk may go on serving while its folder has a mistake.

The last good settings stay in force. But a removal or a restriction must not wait for an unrelated
typo, so whatever the edit may have been meant to close is closed at once.
"""

import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path

from agents.config import folder, yamlfile
from agents.config.keys import AgentConfig
from agents.config.mistakes import InvalidDesk
from agents.config.registry import Agent, Registry
from knowledge.articles import Folder
from knowledge.formats import frontmatter

_ACCESS = ("audience", "private", "draft", "documents")


def narrowed(last_good: Registry) -> tuple[Registry, list[Path]]:
    """The registry with any new audiences, and the folders of which nothing may be served."""
    agents, closed = dict(last_good.agents), list[Path]()
    files = folder.settings_files(last_good.path)
    for id in files.keys() | agents.keys():
        before, file = agents.get(id), files.get(id)
        now = _access(file, id, before) if file else None
        closed += _changed(before, now)
        if before and now and now.config.audience:
            config = before.config.model_copy(update={"audience": now.config.audience})
            agents[id] = dataclasses.replace(before, config=config)
    same = agents == last_good.agents
    return last_good if same else dataclasses.replace(last_good, agents=agents), closed


def _changed(before: Agent | None, now: Agent | None) -> Iterator[Path]:
    old, new = (set(agent.folders) if agent else set[Folder]() for agent in (before, now))
    if before is None:  # a new specialist may be taking over folders that others have
        yield from (folder.path for folder in new)
        return
    if now is None or (now.config.private, now.config.draft) > (
        before.config.private,
        before.config.draft,
    ):
        yield from (folder.path for folder in old)
        return
    kept = {(folder.path, folder.audience) for folder in old} & {(f.path, f.audience) for f in new}
    yield from (folder.path for folder in old | new if (folder.path, folder.audience) not in kept)


def _access(file: Path, id: str, before: Agent | None) -> Agent | None:
    """The agent by its keys of access alone. None if those cannot be told."""
    try:
        keys = yamlfile.read(file)
        if any(frontmatter.is_near_audience(str(key)) for key in keys):
            return None
        access = {key: keys[key] for key in _ACCESS if key in keys}
        config = AgentConfig.model_validate({"name": id, "description": id, **access})
    except ValueError:
        return None
    except InvalidDesk:
        return before if before and not _may_restrict(file, before) else None
    own = before.folders[: len(before.folders) - len(before.config.documents)] if before else ()
    return Agent(id, config, (*own, *folder.documents(config, file.parent, id)), id)


def _may_restrict(file: Path, before: Agent) -> bool:
    """For a file that is not valid YAML, by the words in it."""
    try:
        text = re.sub(r"#.*", "", file.read_text("utf-8", "replace"))
    except OSError:
        return True
    newly_private = not before.config.private and re.search(r"(?m)^\W*private\s*:", text)
    return bool(newly_private or re.search(r"audi[ea]nce", text) or before.config.documents)
