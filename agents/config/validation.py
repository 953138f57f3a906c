"""Checking a file's keys against their model, with each fault told as a mistake."""

from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from agents.config.mistakes import InvalidDesk, Mistake, suggest
from agents.config.values import BadValue

Model = TypeVar("Model", bound=BaseModel)

_WANTED = {  # by the start of pydantic's name for the fault
    "bool": "true or false",
    "int": "a whole number, in digits only",
    "float": "a number, in digits with a decimal point if need be",
    "finite": "a number",
    "string_type": "one piece of text, in quotes if it holds a colon or a bracket",
    "string_too_short": "some text",
    "string_pattern": "a name of up to 40 letters, digits, `_` and `-` that starts with a letter",
    "dict": "names, each on its own indented line with a colon and no dash",
    "tuple": "a list, such as [one, two]",
    "too_short": "at least one value",
    "model": "keys, each on its own indented line",
    "greater_than_equal": "a number of 0 or more",
    "greater_than": "a number above 0",
}


def validate(model: type[Model], keys: dict[str, Any], file: Path) -> Model:
    try:
        return model.model_validate(keys)
    except ValidationError as error:
        mistakes = [
            Mistake(file, _key(fault["loc"]), *_explain(fault, model))
            for fault in error.errors()
            # A list whose items were refused is also reported as too short.
            if not (fault["type"] == "too_short" and fault["input"])
        ]
        raise InvalidDesk(mistakes) from None


def _key(location: tuple[int | str, ...]) -> str:
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in location)
    return "".join(steps).removeprefix(".").removesuffix(".[key]")


def _explain(fault: ErrorDetails, model: type[BaseModel]) -> tuple[str, str]:
    kind, given, context = fault["type"], fault["input"], fault.get("ctx", {})
    if isinstance(cause := context.get("error"), BadValue):
        return cause.problem, cause.fix
    if kind == "missing":
        return "it is missing or empty", f"Add `{fault['loc'][-1]}:` with a value"
    if kind == "extra_forbidden":
        known = _keys_beside(fault["loc"], model)
        fix = suggest(str(fault["loc"][-1]), known, f"The keys here are {', '.join(known)}")
        return "there is no such key", fix
    if kind == "too_long":
        return f"it has {context['actual_length']} entries", f"Give at most {context['max_length']}"
    wanted = next((words for start, words in _WANTED.items() if kind.startswith(start)), None)
    wanted = context.get("expected", wanted)
    problem = f"`{str(given)[:80]}` does not fit here" if given else "it is empty"
    return problem, f"Give {wanted}" if wanted else fault["msg"]


def _keys_beside(location: tuple[int | str, ...], model: type[BaseModel]) -> list[str]:
    kind: Any = model
    for step in location[:-1]:
        if get_origin(kind) is dict:
            kind = get_args(kind)[1]
        elif get_origin(kind) is tuple:
            kind = get_args(kind)[0]
        else:
            kind = kind.model_fields[step].annotation
        if isinstance(kind, UnionType):  # with None
            kind = get_args(kind)[0]
    return list(kind.model_fields)
