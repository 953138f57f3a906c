"""Everything that the desk says or listens for, and a desk folder's translations of it."""

import difflib
import functools
import string
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from agents.config import yamlfile
from agents.config.folder import InvalidDesk, Mistake
from agents.routing import phrases
from agents.routing.phrases import Phrases
from bot.views.content import Button, Span, Text

_HEARD = "phrases"
# The other lists are matched as written: "personal" is not "person", nor "updated" an "update".
_STEMMED = frozenset({"request", "hint", "did_not_work", "sensitive", "blocked", "affects_many"})


@dataclass(frozen=True)
class Words:
    """The desk's fixed wording in one language."""

    templates: Mapping[str, str]

    def __call__(self, key: str, /, **values: Span | Text | int) -> Text:
        spans: list[Span] = []
        for literal, name, _, _ in string.Formatter().parse(self.templates[key]):
            value = values[name] if name else ()
            value = str(value) if isinstance(value, int) else value
            spans += (literal, *value) if isinstance(value, tuple) else (literal, value)
        return tuple(span for span in spans if span)

    def plain(self, key: str, /, **values: str | int) -> str:
        return self.templates[key].format_map(values)

    def button(self, action: str, value: object, style: Any = None) -> Button:
        return Button(self.plain(f"button_{action}"), action, str(value), style)


class Wording:
    def __init__(self, language: str, translations: Mapping[str, Mapping[str, Any]]) -> None:
        self._language = language
        self._translations = translations
        self.words = functools.cache(self._words)
        self.heard = functools.cache(self._heard)

    def _words(self, locale: str | None = None) -> Words:
        """The wording for a reader: their locale, else its language, else the desk's."""
        tags = _tags(locale or "")
        if not any(tag == "en" or tag in self._translations for tag in tags):
            tags = _tags(self._language)
        templates = dict(_built_in())
        for tag in tags:
            templates |= self._translations.get(tag, {})
        return Words(templates)

    def _heard(self, *names: str) -> Phrases:
        """Phrases are recognised in every language, whatever the requester's locale."""
        return phrases.compiled(tuple(self.listed(*names)), stem=_STEMMED.issuperset(names))

    def listed(self, *names: str) -> list[str]:
        sources = (_built_in(), *self._translations.values())
        return [p for s in sources for name in names for p in s.get(_HEARD, {}).get(name, ())]


def load(desk: Path, language: str) -> Wording:
    files = sorted(path for path in (desk / "wording").glob("[!.]*") if ".y" in path.suffix.lower())
    translations = {file: yamlfile.read(file) for file in files}
    if mistakes := [m for file, given in translations.items() for m in _mistakes(file, given)]:
        raise InvalidDesk(mistakes)
    return Wording(language, {_tags(file.stem)[-1]: given for file, given in translations.items()})


def _tags(locale: str) -> list[str]:
    tag = locale.lower().replace("_", "-")
    return [tag.partition("-")[0], tag]


@functools.cache
def _built_in() -> dict[str, Any]:
    files = [file for file in resources.files(__name__).iterdir() if file.name.endswith(".yml")]
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return {k: v for file in files for k, v in yaml.load(file.read_bytes(), loader).items()}


def _mistakes(file: Path, given: Mapping[str, Any]) -> Iterator[Mistake]:
    for key, value in given.items():
        if key not in _built_in():
            yield _unknown(file, key, _built_in())
        elif key == _HEARD:
            yield from _phrase_mistakes(file, value)
        elif not isinstance(value, str) or not value.strip():
            yield Mistake(file, key, "This is not text.", "Write the wording in double quotes.")
        elif not _placeholders(value) <= (allowed := _placeholders(_built_in()[key])):
            names = ", ".join(sorted(allowed)) or "no braces"
            yield Mistake(file, key, "This has a placeholder that is unknown.", f"Use {names}.")


def _phrase_mistakes(file: Path, given: object) -> Iterator[Mistake]:
    if not isinstance(given, dict):
        yield Mistake(
            file, _HEARD, "This is not a set of lists.", "Write `person: [...]` below it."
        )
        return
    for name, listed in given.items():
        if name not in _built_in()[_HEARD]:
            yield _unknown(file, name, _built_in()[_HEARD])
        elif not isinstance(listed, list) or not all(isinstance(p, str) for p in listed):
            yield Mistake(file, name, "This is not a list of phrases.", 'Write ["one", "two"].')


def _unknown(file: Path, key: str, known: Mapping[str, Any]) -> Mistake:
    close = difflib.get_close_matches(str(key), known, n=1)
    fix = f"Did you mean `{close[0]}`?" if close else "Remove it."
    return Mistake(file, str(key), "The desk has no such wording.", fix)


def _placeholders(template: str) -> set[str]:
    try:
        fields = list(string.Formatter().parse(template))
    except ValueError:
        return {template}
    return {f"{{{name}{spec}{how or ''}}}" for _, name, spec, how in fields if name is not None}
