"""What the reader of any format hands over."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


class Unusable(Exception):
    """A file cannot serve as an article. The message is the cause, for an admin."""


@dataclass(frozen=True, slots=True)
class Document:
    """An article before it is cut into passages. A sheet gives one for each row."""

    text: str  # Markdown
    facts: Mapping[str, Any] = field(default_factory=dict)  # under the keys of front matter
    headings: tuple[str, ...] = ()  # above all of its text
    is_row: bool = False  # so its first line is no title
    literal: bool = False  # it has no markup, so what looks like a tag is text
