"""Loading the typed Python functions in the desk's tools/ folder."""

import inspect
import sys
import types
from pathlib import Path
from typing import Any

import pydantic

from agents.config.catalogue import Function, Json, Signature
from agents.config.values import BadValue

CREDENTIALS = "credentials"  # a parameter of this name is given the agent's


def load(file: Path) -> types.ModuleType:
    """Run the file afresh. An import would trust, and write, compiled files beside it."""
    module = types.ModuleType(f"desk_tools_{file.stem}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # where dataclasses and pydantic look up annotations
    try:
        exec(compile(file.read_bytes(), file, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        problem = f"{file.name} cannot be loaded ({type(error).__name__}: {error})"
        raise BadValue(problem, "Correct the file") from None
    return module


def describe(module: types.ModuleType, name: str) -> Function:
    function: Any = getattr(module, name, None)
    if not callable(function) or inspect.isclass(function):
        raise BadValue(f"there is no function `{name}` in that file", "Name one that it defines")
    parameters = inspect.signature(function).parameters
    for each in parameters.values():
        by_name = each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        if each.annotation is each.empty or not by_name:
            fix = "Give each parameter a name and a type, such as `days: int`"
            raise BadValue(f"the parameter `{each}` cannot be described to a model", fix)
    try:
        schema = pydantic.TypeAdapter(function).json_schema()
    except (pydantic.PydanticUserError, NameError):
        fix = "Use types that JSON can hold, such as str, int, date, Literal and list"
        raise BadValue(f"the parameters of `{name}` cannot be described to a model", fix) from None
    signature = Signature(inspect.getdoc(function) or "", without(schema, CREDENTIALS))
    return Function(signature, pydantic.validate_call(function), CREDENTIALS in parameters)


def without(schema: Json, argument: str) -> Json:
    return schema | {
        "properties": {k: v for k, v in schema.get("properties", {}).items() if k != argument},
        "required": [name for name in schema.get("required", ()) if name != argument],
    }
