"""Reading `tools.yml` and the tools/ folder into a catalogue, and checking agents against it."""

import dataclasses
import functools
import re
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from agents.config import functions, validation, yamlfile
from agents.config.catalogue import BUILT_IN, Catalogue, Function, ServerConfig, ToolConfig
from agents.config.keys import Config
from agents.config.mistakes import InvalidDesk, Mistake, suggest
from agents.config.registry import Agent
from agents.config.values import BadValue
from knowledge.sources import files

FOLDER = "tools"
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # what the Messages API takes


class _Sections(Config):
    servers: dict[str, Any] = {}  # noqa: RUF012
    tools: dict[str, Any] = {}  # noqa: RUF012


def sources(root: Path) -> list[Path]:
    return sorted(p for p in (root / FOLDER).glob("*.py") if not files.is_hidden(p.name))


def read(file: Path) -> Catalogue:
    """Raises `InvalidDesk`. This runs the Python files that the catalogue names."""
    sections = validation.validate(_Sections, yamlfile.read(file), file)
    mistakes: list[Mistake] = []
    servers = _entries(ServerConfig, "servers", sections.servers, file, mistakes)
    tools = _entries(ToolConfig, "tools", sections.tools, file, mistakes)
    load, loaded = functools.cache(functions.load), {}
    for name, tool in tools.items():
        try:
            _check_source(name, tool, [*sections.servers])
            if tool.function:
                loaded[name] = _function(tool.function, tool.identity, file.parent, load)
        except BadValue as bad:
            mistakes.append(Mistake(file, f"tools.{name}", bad.problem, bad.fix))
    if mistakes:
        raise InvalidDesk(mistakes)
    version = tuple(files.stamp(path.stat()) for path in sources(file.parent) if path.is_file())
    return Catalogue(BUILT_IN | tools, servers, loaded, version)


def check(catalogue: Catalogue, file: Path, agent: Agent) -> Iterator[Mistake]:
    """What is wrong with the tools that `file` gives this agent."""
    tools = {name: catalogue.tools[name] for name in agent.config.tools if name in catalogue.tools}
    for name in agent.config.tools:
        if name not in tools:
            fix = suggest(name, catalogue.tools, "Describe it under `tools:` in tools.yml")
            yield Mistake(file, "tools", f"there is no tool `{name}`", fix)
    for name in tools:
        for needed in catalogue.credentials_for(name):
            if needed not in agent.config.credentials:
                problem = f"`{name}` needs a credential that this specialist lacks"
                fix = "List the name that its `token` or `database` gives in tools.yml"
                yield Mistake(file, "credentials", problem, fix)
    yield from _leak(tools, file, agent)


def check_articles(catalogue: Catalogue, file: Path, agents: list[Agent]) -> Iterator[Mistake]:
    for name, tool in catalogue.tools.items():
        folders = [f.path for a in agents if name in a.config.tools for f in a.folders]
        if tool.article and folders and not any((f / tool.article).is_file() for f in folders):
            problem = f"no specialist with this tool has an article `{tool.article}`"
            fix = "Give its path within the specialist's folder"
            yield Mistake(file, f"tools.{name}.article", problem, fix)


def _entries(
    model: type[validation.Model],
    section: str,
    entries: dict[str, Any],
    file: Path,
    mistakes: list[Mistake],
) -> dict[str, validation.Model]:
    valid = {}
    for name, keys in entries.items():
        try:
            valid[name] = validation.validate(model, keys or {}, file)
        except InvalidDesk as error:
            for mistake in error.mistakes:
                key = f"{section}.{name}.{mistake.key}".rstrip(".")
                mistakes.append(dataclasses.replace(mistake, key=key))
    return valid


def _check_source(name: str, tool: ToolConfig, servers: list[str]) -> None:
    if not _NAME.fullmatch(name):
        raise BadValue("this cannot name a tool", "Use up to 64 letters, digits, `_` and `-`")
    if name in BUILT_IN:
        raise BadValue("this tool is built in", "Remove it here, and list it in an agent.yml")
    if sum(map(bool, (tool.server, tool.function, tool.database))) != 1:
        raise BadValue("a tool has one source", "Give `server`, `function` or `database`")
    if tool.server and tool.server not in servers:
        fix = suggest(tool.server, servers, "Describe it under `servers:`")
        raise BadValue(f"there is no server `{tool.server}`", fix)


def _function(
    reference: str, identity: str, root: Path, load: Callable[[Path], types.ModuleType]
) -> Function:
    stem, _, name = reference.rpartition(".")
    file = next((path for path in sources(root) if path.stem == stem), None)
    if file is None:
        fix = f"Write `people.balance` for the function `balance` in {FOLDER}/people.py"
        raise BadValue(f"`{reference}` names no file in {FOLDER}/", fix)
    function = functions.describe(load(file), name)
    parameters = function.signature.schema["properties"]
    if identity and identity not in parameters:
        fix = suggest(identity, parameters, "Name the parameter that takes the requester's id")
        raise BadValue(f"`{name}` has no parameter `{identity}`", fix)
    return function


def _leak(tools: dict[str, ToolConfig], file: Path, agent: Agent) -> Iterator[Mistake]:
    """Planted text could have such an agent send what it knows to whoever planted it."""
    config = agent.config
    untrusted = [f"`{name}`" for name, tool in tools.items() if tool.untrusted]
    untrusted += ["documents kept elsewhere"] if config.documents else []
    private = [f"`{name}`" for name, tool in tools.items() if tool.private_data]
    closed = config.private or config.audience or any(folder.audience for folder in agent.folders)
    private += ["its own restricted subject"] if closed else []
    exits = [f"`{n}`" for n, tool in tools.items() if tool.sends_out and not tool.needs_approval]
    if untrusted and private and exits:
        problem = (
            f"it reads untrusted input ({', '.join(untrusted)}), sees private data "
            f"({', '.join(private)}) and can send data out with no approval ({', '.join(exits)})"
        )
        fix = (
            "Split the tools between specialists, require approval, or say in tools.yml which of "
            "`untrusted`, `private_data` and `sends_out` is false: each is true until you do"
        )
        yield Mistake(file, "tools", problem, fix)
