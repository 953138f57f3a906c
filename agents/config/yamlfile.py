"""Reading one YAML file of a desk folder."""

from pathlib import Path
from typing import Any

from agents.config.mistakes import InvalidDesk, Mistake
from knowledge.formats import typed
from knowledge.formats.documents import Unusable

MAX_BYTES = 1_000_000


def read(path: Path) -> dict[str, Any]:
    """Return the file's keys, or raise `InvalidDesk`.

    Scalars are text, whatever they look like: `null` is None and an empty value is "".
    """
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        problem = f"it cannot be read ({error.strerror})"
        raise InvalidDesk([Mistake(path, "", problem, "Check its permissions")]) from None
    if len(data) > MAX_BYTES:
        problem = f"it is larger than {MAX_BYTES // 10**6} MB"
        raise InvalidDesk([Mistake(path, "", problem, "Move long text into documents")])
    try:
        keys = typed.parse_yaml(typed.decode(data))
    except Unusable:
        raise InvalidDesk([Mistake(path, "", "it is not plain text", "Save it as UTF-8")]) from None
    except typed.BadYaml as error:
        raise InvalidDesk(
            [Mistake(path, f"line {line}", problem, fix) for line, problem, fix in error.faults]
        ) from None
    if not isinstance(keys, dict):
        fix = "Write one `key: value` a line, with a space after the colon, as plain text"
        raise InvalidDesk([Mistake(path, "", "it holds no keys", fix)])
    return keys
