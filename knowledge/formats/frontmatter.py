"""What a document says about itself: its title, address, date and audience."""

import datetime
import difflib
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from knowledge.formats import typed
from knowledge.formats.documents import Unusable

DATE_KEYS = ("updated", "last_updated", "last_modified", "last_modified_at", "lastmod", "date")

_OPENING = re.compile(r"\s*+(-{3,4}|\+{3})[ \t]*\n")
_CLOSING = re.compile(r"^(?:-{3,}|\+{3}|\.{3})[ \t]*$", re.MULTILINE)
_AUDIENCE = re.compile(r"^[ \t]*audiences?[ \t]*[:=]", re.MULTILINE | re.IGNORECASE)
_AUDIENCE_OF_IDS = re.compile(
    r"^[ \t]*(?i:audience)[ \t]*[:=][\s\[\"'-]*[A-Z]+\d\w{2}", re.MULTILINE
)
_STATED_DATE = re.compile(
    r"^[ *_>]*(?:last )?(?:updated|modified|revised|reviewed)(?: on)?[ *_:]+(.{6,30}?)[ *_.]*$",
    re.MULTILINE | re.IGNORECASE,
)


def split(text: str) -> tuple[dict[str, Any], str]:
    """Return the front matter and the body. Whatever might hide an audience is refused."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    facts: dict[str, Any] = {}
    if opening and closing:
        matter = text[opening.end() : closing.start()]
        parsed = _parse(matter, opening[1] == "+++", text.count("\n", 0, opening.end()))
        if isinstance(parsed, dict):
            facts = {key_of(key): value for key, value in parsed.items()}
            if len(facts) < len(parsed) and len(_AUDIENCE.findall(matter)) > 1:
                raise Unusable("its front matter gives `audience` twice")
            text = text[closing.end() :]
        if "audience" not in facts and _AUDIENCE.search(matter):
            raise Unusable("its `audience` cannot be read: write `audience: [ID]`, not indented")
    elif opening and _AUDIENCE.search(text):
        raise Unusable("its front matter has no closing `---`, so its audience cannot be read")
    if "audience" not in facts and _AUDIENCE_OF_IDS.search(text[:1000].partition("```")[0]):
        raise Unusable("its `audience` must be between two `---` lines at the top of the file")
    return facts, text


def key_of(name: str) -> str:
    return re.sub(r"[ -]", "_", name.strip().lower())


def is_near_audience(key: str) -> bool:
    return key != "audience" and bool(difflib.get_close_matches(key, ["audience"], cutoff=0.85))


def audience(facts: Mapping[str, Any]) -> frozenset[str]:
    if "audience" not in facts:
        for key in filter(is_near_audience, facts):
            raise Unusable(f"it has `{key}`: did you mean `audience`?")
        return frozenset()
    value = facts["audience"]
    items = value if isinstance(value, list) else [value]
    ids = [part for item in items if isinstance(item, str) for part in typed.split_ids(item)]
    if not ids or not all(isinstance(item, str) for item in items):
        raise Unusable("its `audience` lists no ids: give some, or remove the key")
    for name in ids:
        if not typed.is_id(name):
            raise Unusable(f"its `audience` has `{name}` where an id such as S01MANAGERS is needed")
    return frozenset(ids)


def date(facts: Mapping[str, Any], text: str) -> datetime.date | None:
    """The date in the front matter, or else on a line such as "Last updated: 3 May 2026"."""
    stated = [str(facts[key]) for key in DATE_KEYS if facts.get(key)]
    stated = stated or _STATED_DATE.findall(f"{text[:600]}\n{text[-300:]}")
    if stated and re.fullmatch(r"[3-6]\d{4}", stated[0]):  # a spreadsheet's count of days
        return datetime.date(1899, 12, 30) + datetime.timedelta(int(stated[0]))
    return typed.parse_date(stated[0]) if stated else None


def words(facts: Mapping[str, Any], key: str) -> str:
    value = facts.get(key)
    return " ".join(value.split()) if isinstance(value, str) else ""


def _parse(matter: str, is_toml: bool, lines_above: int) -> Any:
    try:
        return tomllib.loads(matter) if is_toml else typed.parse_yaml(matter)
    except tomllib.TOMLDecodeError as error:
        raise Unusable(f"its front matter is not valid TOML ({error})") from None
    except typed.BadYaml as error:
        line, problem, fix = error.faults[0]
        raise Unusable(f"front matter, line {line + lines_above}: {problem}. {fix}") from None
