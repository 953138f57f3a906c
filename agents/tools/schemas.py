"""What a caller may pass to a tool. The requester's identity is never among it."""

import json

import jsonschema
import referencing
from referencing.exceptions import Unresolvable

from agents.config import functions
from agents.config.catalogue import Json
from agents.tools.calls import ToolRefused

MAX_CHARACTERS = 10_000


def shown(schema: Json, identity: str) -> Json:
    """The tool's schema, less the identity, and closed to arguments that it does not name."""
    if identity and identity not in schema.get("properties", {}):
        # Perhaps a misspelling, which would leave the real argument to the model.
        raise ToolRefused("misconfigured", f"The tool has no `{identity}` argument.")
    closed = {"type": "object", "additionalProperties": False}
    return functions.without(schema, identity) | closed


def check(arguments: Json, schema: Json, identity: str) -> None:
    """`arguments` are as they will be sent, with the identity filled in."""
    try:
        text = json.dumps(arguments, ensure_ascii=False, allow_nan=False)
        text.encode()
    except (TypeError, ValueError):
        raise ToolRefused("invalid_arguments", "The arguments are not plain JSON.") from None
    if "\\u0000" in text.replace("\\\\", ""):
        raise ToolRefused("invalid_arguments", "The arguments hold a null character.")
    if len(text) > MAX_CHARACTERS:
        raise ToolRefused("too_large", f"The arguments exceed {MAX_CHARACTERS} characters.")
    own = {name: value for name, value in arguments.items() if name != identity}
    # An empty registry, or a server's schema could make the desk fetch any address.
    validator = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)(
        shown(schema, identity),
        registry=referencing.Registry(),
        format_checker=jsonschema.FormatChecker(["date"]),
    )
    try:
        validator.check_schema(schema)
        fault = jsonschema.exceptions.best_match(validator.iter_errors(own))
    except (jsonschema.SchemaError, Unresolvable):
        raise ToolRefused("misconfigured", "The tool's schema cannot be used.") from None
    if fault:
        where = ".".join(map(str, fault.absolute_path))
        raise ToolRefused("invalid_arguments", f"{where}: {fault.message}".removeprefix(": "))
