"""Reading a desk folder into a registry, with every mistake in it found at once."""

import contextlib
import dataclasses
import os
import re
from collections.abc import Hashable, Iterator
from pathlib import Path

from agents.config import rules, runbooks, toolfile, validation, yamlfile
from agents.config.catalogue import Catalogue
from agents.config.keys import AgentConfig, AgentKeys, DeskConfig
from agents.config.mistakes import InvalidDesk, Mistake
from agents.config.registry import ORCHESTRATOR, Agent, Registry
from knowledge.articles import Folder
from knowledge.sources import files

__all__ = [
    "GENERAL",
    "WORDING",
    "InvalidDesk",
    "Mistake",
    "documents",
    "fingerprint",
    "load",
    "settings_files",
]

GENERAL = "general"
WORDING = "wording"
_RESERVED = (GENERAL, WORDING, runbooks.FOLDER, ORCHESTRATOR)
# Stands in for a broken desk.yml, so that the specialists can still be checked.
_NO_DESK = DeskConfig(name="?", escalation_channel="?")


def load(path: Path) -> Registry:
    """Raise `InvalidDesk` unless the whole folder is sound."""
    root = _absolute(path)
    mistakes: list[Mistake] = []
    try:
        folders = _subfolders(root)
    except OSError as error:
        fix = "Name a desk folder, or make one with `desk init`"
        problem = f"this folder cannot be read ({error.strerror})"
        raise InvalidDesk([Mistake(root, "", problem, fix)]) from None

    desk_file = _find(root, "desk", mistakes)
    if desk_file is None:
        fix = "Name the folder that holds it, or make a desk with `desk init`"
        raise InvalidDesk([Mistake(root / "desk.yml", "", "there is no such file", fix)])
    desk = _read(DeskConfig, desk_file, mistakes) or _NO_DESK
    general = next((f for f in folders if f.name.lower() == GENERAL), root / GENERAL)
    agents = {desk_file: _orchestrator(desk, general)}

    found = {folder: _find(folder, "agent", mistakes) for folder in folders}
    for folder, file in found.items():
        if file and folder.name.lower() in _RESERVED:
            problem = f"the folder name `{folder.name}` is reserved"
            mistakes.append(Mistake(file, "", problem, "Rename the folder, or remove this file"))
        elif file and (config := _read(AgentConfig, file, mistakes)):
            agents[file] = _specialist(config, folder, desk)

    if not mistakes:  # or else a broken file may be the one that names a folder in `documents`
        mistakes += _unclaimed([f for f, file in found.items() if not file], [*agents.values()])
    mistakes += rules.check(desk, agents, [f.name for f, file in found.items() if file])
    catalogue = _catalogue(root, agents, mistakes)
    registry = Registry(root, desk, {agent.id: agent for agent in agents.values()}, catalogue)
    if not mistakes:  # or else they would be checked against agents that failed to load
        kept = [folder for folder in folders if folder.name.lower() == runbooks.FOLDER]
        written = [file for folder in kept for file in _spellings(folder, "[^.].*")]
        loaded = runbooks.load(registry, written, agents, mistakes)
        registry = dataclasses.replace(registry, runbooks=loaded)
    if mistakes:
        raise InvalidDesk(mistakes)
    return registry


def fingerprint(path: Path) -> Hashable:
    """Changes when a file of settings, tools or wording, or a folder, changes, appears or goes."""
    marks: list[Hashable] = []
    with contextlib.suppress(OSError):
        folders = _subfolders(path)
        marks += [folder.name for folder in folders]
        for file in _settings(path, folders):
            with contextlib.suppress(OSError):
                marks.append((file, files.stamp(file.stat())))
    return tuple(marks)


def settings_files(root: Path) -> dict[str, Path]:
    """Each agent's file, by its id, whether or not the file is sound."""
    found = {ORCHESTRATOR: _spellings(root, "desk")}
    with contextlib.suppress(OSError):
        found |= {folder.name: _spellings(folder, "agent") for folder in _subfolders(root)}
    return {id: files[0] for id, files in found.items() if files}


def _settings(root: Path, folders: list[Path]) -> Iterator[Path]:
    yield from _spellings(root, "desk")
    yield from _spellings(root, "tools")
    yield from toolfile.sources(root)
    for folder in folders:
        yield from _spellings(
            folder, ".+" if folder.name.lower() in (WORDING, runbooks.FOLDER) else "agent"
        )


def _absolute(path: Path) -> Path:
    # Links stay unresolved: a deployment may point one at each new release.
    return Path(os.path.normpath(Path.cwd() / path))


def _subfolders(root: Path) -> list[Path]:
    return sorted(p for p in root.iterdir() if not files.is_hidden(p.name) and p.is_dir())


def _spellings(folder: Path, stem: str) -> list[Path]:
    try:
        return sorted(p for p in folder.iterdir() if re.fullmatch(rf"(?i){stem}\.ya?ml", p.name))
    except OSError:
        return [folder / f"{stem}.yml"]  # reading it will name the cause


def _find(folder: Path, stem: str, mistakes: list[Mistake]) -> Path | None:
    found = _spellings(folder, stem)
    for other in found[1:]:
        mistakes.append(Mistake(other, "", f"{found[0].name} is here too", "Keep one of them"))
    return found[0] if found else None


def _read(
    model: type[validation.Model], file: Path, mistakes: list[Mistake]
) -> validation.Model | None:
    try:
        return validation.validate(model, yamlfile.read(file), file)
    except InvalidDesk as error:
        mistakes += error.mistakes
        return None


def _catalogue(root: Path, agents: dict[Path, Agent], mistakes: list[Mistake]) -> Catalogue:
    catalogue = Catalogue()
    if file := _find(root, "tools", mistakes):
        try:
            catalogue = toolfile.read(file)
        except InvalidDesk as error:
            mistakes += error.mistakes
            return catalogue
        mistakes += toolfile.check_articles(catalogue, file, [*agents.values()])
    for agent_file, agent in agents.items():
        mistakes += toolfile.check(catalogue, agent_file, agent)
    return catalogue


def _orchestrator(desk: DeskConfig, general: Path) -> Agent:
    shared = {key: getattr(desk, key) for key in AgentKeys.model_fields}
    config = AgentConfig(**shared, description="General questions that no specialist covers.")
    own = (Folder(general, desk.url, team=ORCHESTRATOR),) if general.is_dir() else ()
    folders = own + documents(desk, general.parent, ORCHESTRATOR)
    return Agent(ORCHESTRATOR, config, folders, desk.name)


def _specialist(config: AgentConfig, folder: Path, desk: DeskConfig) -> Agent:
    channel = config.escalation_channel or desk.escalation_channel
    inherited = {
        "escalation_channel": channel,
        "staff": config.staff or (desk.staff if channel == desk.escalation_channel else ()),
        "backup": config.backup or (() if config.private else desk.backup),
        "hours": config.hours or desk.hours,
    }
    name = f"{config.name} ({config.remote.label})" if config.remote else config.name
    return Agent(
        id=folder.name,
        config=config.model_copy(update={**inherited, "name": name}),
        folders=(
            Folder(folder, config.url, team=folder.name),
            *documents(config, folder, folder.name),
        ),
        team=config.team or _readable(folder.name),
    )


def documents(config: AgentKeys, start: Path, team: str) -> tuple[Folder, ...]:
    return tuple(
        Folder(
            _absolute(start / os.path.expanduser(entry.path.replace("\\", "/"))),  # noqa: PTH111
            entry.url,
            frozenset(entry.audience),
            team,
        )
        for entry in config.documents
    )


def _readable(agent_id: str) -> str:
    """`it` is IT, `hr-benefits` HR benefits, and `travel-and-leave` Travel and leave."""
    first, *rest = re.split(r"[-_ ]+", agent_id)
    words = [first.upper() if len(first) <= 2 else first[0].upper() + first[1:]]
    return " ".join(words + [word.upper() if word in ("it", "hr") else word for word in rest])


def _unclaimed(folders: list[Path], agents: list[Agent]) -> Iterator[Mistake]:
    in_use = [folder.path for agent in agents for folder in agent.folders]
    for folder in folders:
        if folder.name.lower() in (GENERAL, WORDING, toolfile.FOLDER, runbooks.FOLDER):
            continue
        if any(rules.overlap(folder, used) for used in in_use):
            continue
        if any(files.is_document(path) for path in folder.rglob("*")):
            fix = f"Add it, with `name` and `description`, or move the documents to {GENERAL}/"
            problem = "this file is missing, so nobody reads the folder's documents"
            yield Mistake(folder / "agent.yml", "", problem, fix)
