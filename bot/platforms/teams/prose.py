"""Markdown as card elements. A card's own Markdown has no headings, tables or code."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from bot.platforms.teams.elements import Element, columns, panel, rich, run, tight, verbatim

_parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_STYLES: dict[str, dict[str, Any]] = {
    "strong": {"weight": "Bolder"},
    "em": {"italic": True},
    "s": {"strikethrough": True},
}


def render(markdown: str) -> list[Element]:
    return _blocks(Node(_parser.parse(markdown)))


def _blocks(parent: Node) -> list[Element]:
    return [element for node in parent.children for element in _block(node)]


def _block(node: Node) -> list[Element]:
    match node.type:
        case "heading":
            return _lines(node, weight="Bolder", size="Medium")
        case "bullet_list" | "ordered_list":
            return [item | {"spacing": "Small"} for item in _items(node)]
        case "fence" | "code_block":
            return [verbatim(node.content, fontType="Monospace")]
        case "blockquote":
            return [panel(_blocks(node))]
        case "table":
            return [_table(node)]
        case "hr":
            return [rich([]) | {"separator": True}]
        case _:
            return _lines(node)


def _items(node: Node) -> Iterator[Element]:
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        mark = f"{number}." if node.type == "ordered_list" else "•"
        yield columns(("auto", [rich([run(mark)])]), ("stretch", _blocks(item)))


def _table(node: Node) -> Element:
    rows = [row.children for section in node.children for row in section.children]
    widths = (
        max(len(cell.children[0].content) for cell in column) for column in zip(*rows, strict=True)
    )
    return {
        "type": "Table",
        "columns": [{"width": min(max(width, 8), 30)} for width in widths],
        "rows": [{"type": "TableRow", "cells": [*map(_cell, row)]} for row in rows],
    }


def _cell(node: Node) -> Element:
    style = _STYLES["strong"] if node.type == "th" else {}
    return {"type": "TableCell", "items": _lines(node, **style)}


def _lines(node: Node, **style: Any) -> list[Element]:
    runs = itertools.groupby(_runs(node.children, style), lambda each: each["text"] == "\n")
    return tight(rich(line) for is_break, line in runs if not is_break)


def _runs(nodes: Iterable[Node], style: dict[str, Any]) -> Iterator[Element]:
    for node in nodes:
        match node.type:
            case "text":
                yield run(node.content, **style)
            case "code_inline":
                yield run(node.content, fontType="Monospace", **style)
            case "softbreak":
                yield run(" ")
            case "hardbreak":
                yield run("\n")
            case "link":
                yield from _runs(node.children, style | {"url": node.attrs["href"]})
            case "image":  # a link, because showing it would fetch its address without a click
                url = str(node.attrs["src"])
                yield run(node.content or url, **style | {"url": url})
            case kind:
                yield from _runs(node.children, style | _STYLES.get(kind, {}))
