"""Text, YAML, ids and dates as people save and type them."""

import datetime
import re
from typing import Any

import yaml
from bs4.dammit import UnicodeDammit
from dateutil import parser as dates

from knowledge.formats.documents import Unusable

MAX_DEPTH = 20
MAX_VALUES = 100_000

_CURLY_QUOTED = re.compile(
    r"""(?P<lead>(?::[ ]|-[ ]|[\[,])[ ]*+)
    (?: "[^"\n]*+" | '[^'\n]*+'
      | (?:[“”„](?P<double>[^“”„\n]*+)[“”] | ‘(?P<single>[^‘\n]*?)’) (?=[ ]*+(?:[,\]}\#]|$)) )""",
    re.VERBOSE | re.MULTILINE,
)
_BARE_ICON = re.compile(r"^(icon *: +)(:\S+:)(?=\s|$)", re.MULTILINE)
_LOOKS_LIKE_A_NAME = re.compile(r"[#@<].*|.*\s.*|https?:.*|[A-Z]?[a-z_.-]*|[^:]*@.*", re.DOTALL)
_UNLIKE_DAYS = [datetime.datetime(2000 + n, n, n, tzinfo=datetime.UTC) for n in (1, 3)]
_QUOTE_IT = "Put the value in double quotes"
_SYNTAX_FIXES = {
    r"(: |- |[\[,]) *[#@]\w": "Use an id such as C01HELP or U01ADMIN, not a #channel or @name",
    r"^[ -]*\w+:[^\s/]": "Put a space after the colon",
    r"^[ -]*\w+: +[^\"'\[{].*:( |$)": f"{_QUOTE_IT}, because it holds a colon",
    r'"[^"]*\\': "Use single quotes around a value that holds a backslash",
    r"^```": "Remove the lines of backticks around it",
    r"(: |- ) *[`%*&!]": _QUOTE_IT,
}


class BadYaml(Exception):
    """Holds a line number, a problem and a fix for each fault."""

    def __init__(self, *faults: tuple[int, str, str]) -> None:
        super().__init__(*faults)
        self.faults = faults


def decode(data: bytes, declared: str | None = None) -> str:
    encodings = ["utf-8", declared or "windows-1252"]
    text = UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""
    if "\0" in text:
        raise Unusable("it is not text, or not in a known encoding: save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def is_id(value: str) -> bool:
    """Ids are opaque, so this refuses only what is plainly a name, an address or a link."""
    return not _LOOKS_LIKE_A_NAME.fullmatch(value)


def split_ids(value: str) -> list[str]:
    return [part.strip() for part in re.split("[,;]", value) if part.strip()]


def is_web_address(value: str) -> bool:
    return bool(re.fullmatch(r"https?://[\w.:@%-]+([/?#][^<>\n]*)?", value, re.IGNORECASE))


def parse_date(text: str) -> datetime.date | None:
    """None unless the text gives a whole date that reads one way only, as 01/02/2027 does not."""
    day_first = not re.match(r"\s*\d{4}", text)
    try:
        one, other = (
            dates.parse(text[:60], default=default, dayfirst=first, ignoretz=True).date()
            for default, first in zip(_UNLIKE_DAYS, (False, day_first), strict=True)
        )
    except (ValueError, OverflowError):
        return None
    return one if one == other else None


def parse_yaml(text: str) -> Any:
    """Every scalar stays text, so `NO` is Norway and `17:30` a time. An empty value is ""."""
    text = _CURLY_QUOTED.sub(_straighten, _BARE_ICON.sub(r'\1"\2"', text.expandtabs(4)))
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise BadYaml(_explain(error, text.split("\n"))) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise BadYaml((line, "it holds a control character", "Save it as UTF-8 text")) from None
    except RecursionError:
        raise BadYaml((1, "it is nested too deeply", "Remove the nesting")) from None
    builder = _Builder(text)
    value = builder.build(root, 0) if root else {}
    if builder.faults:
        raise BadYaml(*builder.faults)
    return value


def _straighten(match: re.Match[str]) -> str:
    inner = match["double"] or match["single"]
    return match[0] if inner is None else match["lead"] + "'" + inner.replace("'", "''") + "'"


def _explain(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, str, str]:
    marks = [mark.line for mark in (error.problem_mark, error.context_mark) if mark] or [0]
    if re.search("flow|quoted|simple key", error.context or ""):
        marks.reverse()  # the parser notices an unclosed bracket or quote only lines later
    line = min(marks[0], len(lines) - 1)
    fixes = (
        fix
        for suspect in (lines[line][:1000], lines[max(line - 1, 0)][:1000])
        for pattern, fix in _SYNTAX_FIXES.items()
        if re.search(pattern, suspect)
    )
    fix = next(fixes, "Check the indentation, and that every quote and bracket is closed")
    return line + 1, f"this is not valid YAML ({error.problem})", fix


class _Builder:
    def __init__(self, text: str) -> None:
        self.text = text
        self.values = 0
        self.faults: list[tuple[int, str, str]] = []

    def build(self, node: yaml.Node, depth: int) -> Any:
        self.values += 1
        if depth > MAX_DEPTH or self.values > MAX_VALUES:
            problem = f"it holds over {MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise BadYaml((node.start_mark.line + 1, problem, "Make it smaller"))
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, depth)
        if isinstance(node, yaml.SequenceNode):
            return [item for child in node.value if (item := self.build(child, depth + 1)) != ""]
        if not node.tag.endswith(":null"):
            return node.value
        if node.value:
            return None
        # YAML reads `channel: #help` as an empty value and a comment; its author meant a value.
        start = node.end_mark.index
        name = re.match(r" +(#\w\S*)", self.text[start : start + 200])
        return name[1] if name else ""

    def mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = str(self.build(key_node, depth + 1))
            value = self.build(value_node, depth + 1)
            if key == "<<" and isinstance(value, dict):
                merged |= value
                continue
            if key in own:
                line = key_node.start_mark.line + 1
                self.faults.append((line, f"`{key}` is given twice", "Keep one of them"))
            own[key] = value
        return merged | own
