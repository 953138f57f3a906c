"""mrkdwn and Markdown as trees for the page. A node is text, or [tag, attributes, *children].

The page builds elements from these, so no message is ever parsed as HTML.
"""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

import emoji
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

from bot.sandbox import blockkit, markup

Node = str | list[Any]

MAX_NESTING = 20
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_MENTION = re.compile(r"<([@#!][^<>\n]+)>")
_INLINE = re.compile(
    r"""<(?P<token>[^<>\n]+)>
      | `(?P<code>[^`\n]+)`
      | (?<![^\W_])(?P<mark>[*_~])(?!\s)
        (?P<marked>(?:<[^<>\n]*>|:\w+:|(?!(?P=mark))[^\n])++)
        (?<!\s)(?P=mark)(?![^\W_])""",
    re.VERBOSE,
)
_QUOTE = re.compile(r"(?:>|&gt;) ?")
_MARKS = {"*": "strong", "_": "em", "~": "s"}


def emojize(text: str) -> str:
    return emoji.emojize(text, language="alias")


def _read_mention(state: StateInline, silent: bool) -> bool:
    match = _MENTION.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        state.push("mention", "", 0).content = match[1]
    state.pos = match.end()
    return True


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKDOWN.inline.ruler.before("autolink", "mention", _read_mention)


class Renderer:
    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names

    def blocks(self, node: Any) -> Any:
        """A copy of Block Kit in which each piece of text also has its `nodes`."""
        match node:
            case {"type": kind, "text": text} if kind in blockkit.TEXT_TYPES:
                render = {"mrkdwn": self.mrkdwn, "markdown": self.markdown}.get(kind, self.plain)
                return node | {"nodes": render(text)}
            case dict():
                return {key: self.blocks(value) for key, value in node.items()}
            case list():
                return [self.blocks(child) for child in node]
        return node

    def plain(self, text: str) -> list[Node]:
        return [emojize(markup.unescape(text))]

    def mrkdwn(self, text: str) -> list[Node]:
        nodes: list[Node] = []
        for index, part in enumerate(re.split(r"\n?```\n?(.+?)\n?```\n?", text, flags=re.DOTALL)):
            nodes.extend([["pre", {}, self.as_typed(part)]] if index % 2 else self._lines(part))
        return nodes

    def markdown(self, text: str) -> list[Node]:
        tokens = _MARKDOWN.parse(text)
        if any(child.level > MAX_NESTING for token in tokens for child in token.children or ()):
            return [text]
        return self._children(SyntaxTreeNode(tokens))

    def as_typed(self, text: str) -> str:
        """What a person would type to get this text."""

        def spell(match: re.Match[str]) -> str:
            target, _, label = match[1].partition("|")
            return self._mention(target, label) if target[:1] in "@#!" else label or target

        return markup.unescape(re.sub(r"<([^<>\n]+)>", spell, text))

    def _lines(self, text: str) -> Iterator[Node]:
        for quoted, lines in itertools.groupby(text.split("\n"), lambda s: bool(_QUOTE.match(s))):
            joined = "\n".join(_QUOTE.sub("", line, 1) if quoted else line for line in lines)
            if joined:
                yield ["blockquote" if quoted else "div", {}, *self._inline(joined)]

    def _inline(self, text: str) -> Iterator[Node]:
        position = 0
        for match in _INLINE.finditer(text):
            yield from self.plain(text[position : match.start()])
            position = match.end()
            if match["token"]:
                yield self._token(match["token"])
            elif match["code"]:
                yield ["code", {}, self.as_typed(match["code"])]
            else:
                yield [_MARKS[match["mark"]], {}, *self._inline(match["marked"])]
        yield from self.plain(text[position:])

    def _token(self, token: str) -> Node:
        target, _, label = markup.unescape(token).partition("|")
        if date := re.fullmatch(r"!date\^(\d{1,11})\^([^^]+)(?:\^.*)?", target):
            return ["time", {"data-epoch": date[1], "data-format": date[2]}, label]
        if re.fullmatch(r"#\w+", target):
            link = {"class": "mention", "href": f"/archives/{target[1:]}"}
            return ["a", link, self._mention(target, label)]
        if target.startswith(("@", "!")):
            return ["span", {"class": "mention"}, self._mention(target, label)]
        return _link(target, [emojize(label) or target])

    def _mention(self, target: str, label: str) -> str:
        key = target[1:].removeprefix("subteam^")
        sign = "#" if target.startswith("#") else "@"
        return sign + self._names.get(key, label.lstrip("@#") or key)

    def _children(self, parent: SyntaxTreeNode) -> list[Node]:
        return [node for child in parent.children for node in self._markdown_node(child)]

    def _markdown_node(self, node: SyntaxTreeNode) -> list[Node]:
        match node.type:
            case "text" | "text_special":
                return [emojize(node.content)]
            case "mention":
                return [self._token(node.content)]
            case "softbreak" | "hardbreak":
                return [["br", {}]]
            case "code_inline":
                return [["code", {}, node.content]]
            case "fence" | "code_block":
                return [["pre", {}, node.content.rstrip("\n")]]
            case "link" | "image":  # Slack turns an image into a link
                target = str(node.attrs.get("href") or node.attrs.get("src", ""))
                return [_link(target, self._children(node) or [target])]
        if node.type == "inline" or node.hidden:
            return self._children(node)
        attributes = {"start": node.attrs["start"]} if "start" in node.attrs else {}
        return [[node.tag, attributes, *self._children(node)]]


def _link(target: str, children: list[Node]) -> Node:
    return ["a", {"href": target}, *children] if _LINK.match(target) else ["span", {}, *children]
