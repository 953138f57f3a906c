"""Reducing a page's Markdown to what its reader would see, with links that work from a chat."""

import html
import re
from collections.abc import Callable
from urllib.parse import quote

from knowledge.formats import mkdocs, typed

# Code is set aside while the rest is cleaned. A private-use character marks its place.
_MARK = "\U000f0000"
_SET_ASIDE = re.compile(f"{_MARK}(\\d+){_MARK}")
_CODE_OR_COMMENT = re.compile(
    r"""```(?<![^\s>]```)(?P<ticks>`*+)[^`\n]*+(?=\n)
            (?:\n(?![ \t>]*+```(?P=ticks)`*[ \t]*$)[^\n]*+)*+ (?:\n[^\n]*+)?
      | ~~~(?<![^\s>]~~~)[^~\n]*+(?=\n) (?:\n(?![ \t>]*+~~~+[ \t]*$)[^\n]*+)*+ (?:\n[^\n]*+)?
      | `(?<![\\`]`)(?P<run>`{0,2}+)[^\n]{1,1000}?(?<!`)`(?P=run)(?!`)
      | <!--(?s:.*?)(?:-->|\Z)
      | \{%-?\s*comment\s*-?%\}(?s:.*?)(?:\{%-?\s*endcomment\s*-?%\}|\Z)""",
    re.VERBOSE | re.MULTILINE,
)
# These go even from code: an anchor on the line of a closing fence would keep it open.
_INVISIBLE = re.compile(r'\{%-?\s*(?:end)?raw\s*-?%\}|<a (?:name|id)="[^"<]*+"></a>')
_TAG = r"\{%(?:(?!\{%)[^%]|%(?!\}))*+%\}|\{\{(?:[^{}]|\{[^{}]*+\})*+\}\}\}?"
_TEMPLATED_TARGET = re.compile(rf"\]\(\s*+((?:[^\s(){{]*+(?:{_TAG}))++[^\s()]*+)\s*+\)")
_TEMPLATE = re.compile(rf"{_TAG}|\{{#\s(?:[^#{{]|#(?!\}}))*+#\}}|\{{:[^{{}}\n]*+\}}|\{{#[\w-]++\}}")
_SILENT_TAGS = re.compile(
    r"include|render|import|extends|from|assign|set|capture|if|elif|elsif|unless|case|when|for"
    r"|block|macro|highlight|figure|.*(image|img|icon).*"
)
_WEB_ADDRESS = re.compile(r"""https?://[^\s"'<>{}]+""")

_HIDDEN_ELEMENT = re.compile(r"<(script|style|nav|svg)\b[^<>]*+>(?:(?!<\1\b).)*?</\1>", re.S | re.I)
_HTML_TABLE = re.compile(r"<table\b(?:(?!<table\b).)*?</table>", re.S | re.I)
_HTML_LINK = re.compile(
    r"""<a\s[^<>]*?href=["']([^"'<>]*+)["'][^<>]*+>((?:[^<]|<(?!/?a\b))*+)</a>"""
)
_HTML_HEADING = re.compile(r"<h([1-6])\b[^<>]*+>\s*+")
# Named one by one, because manuals write placeholders such as <host name> in the same way.
_HTML_TAG = re.compile(
    r"</?(a|abbr|article|aside|b|blockquote|br|button|center|cite|code|dd|del|details|div|dl|dt|em"
    r"|figcaption|figure|font|h[1-6]|hr|i|iframe|img|ins|kbd|li|mark|ol|p|picture|pre|s|section"
    r"|small|span|strong|sub|summary|sup|table|tbody|td|th|thead|tr|u|ul|video)"
    r"(?:\s[^<>=]*+=[^<>]*+|\s+open)?\s*+/?>"
)
_TAG_TEXT = {"li": "\n- ", "br": " ", "td": " ", "th": " ", "dd": " ", "p": "\n"}
_ENTITY = re.compile(r"&#?\w{2,8};")

_LABEL = r"((?:\\.|[^\[\]\\]|\[[^\[\]]*+\])*+)"
_TARGET = r"""\(\s*+(<[^<>\n]*+>|(?:[^()"\n]|\([^()\n]*+\))*+)(?:"[^\n]{0,500}?")?\s*+\)"""
_IMAGE = re.compile(rf"!\[{_LABEL}\](?:{_TARGET}|\[[^\[\]]*+\])")
_LINK = re.compile(rf"\[(?<!\\\[){_LABEL}\]{_TARGET}")
_DEFINITION = re.compile(r"\n {0,3}\[([^\[\]^\n]++)\]:\s*+<?((?=[^\s>]*[/#:.{])[^\n>]++)>?[^\n]*+")
_REFERENCE = re.compile(r"\[([^\[\]]++)\](?:\[([^\[\]]*+)\]|(?![(:]))")
_LINK_ITEM = r"\n[ \t]*+(?:[-+*]|\d+\.) +\[[^\[\]\n]*+\]\(%s[^()\n]*+\)[ \t]*+(?=\n|$)"
_CONTENTS = re.compile(
    r"\n[#* ]*+(?i:topics|(?:table of )?contents|on this page|in this (?:article|section))[*: ]*+"
    rf"\n?(?:{_LINK_ITEM % ''})++|(?:{_LINK_ITEM % '#'})++|\n\[\[?_?(?i:toc)_?\]\]?"
)
# Exporters escape these everywhere, though they mean nothing in the middle of a line.
_NEEDLESS_ESCAPE = re.compile(r"\\(?:(?=[-.()+!#])(?<=[^\n\\]\\)|(?=_\w)(?<=\w\\))")


def clean(text: str, resolve: Callable[[str], str] = str) -> str:
    """Remove comments, template tags, HTML, images and tables of contents. Code stays as it is.

    `resolve` gives the address of a link's target.
    """
    code: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        if match[0][0] in "<{":
            return ""
        code.append(match[0])
        return f"{_MARK}{len(code) - 1}{_MARK}"

    text = _CODE_OR_COMMENT.sub(
        set_aside, _INVISIBLE.sub("", "\n" + mkdocs.unboxed(text.replace(_MARK, "")))
    )
    text = _without_templates(_without_html(_inline_references(mkdocs.undecorated(text))))
    text = _CONTENTS.sub(_unless_introduced, _IMAGE.sub("", _NEEDLESS_ESCAPE.sub("", text)))
    text = _LINK.sub(lambda match: link(match[1], match[2], resolve), text)
    return _SET_ASIDE.sub(lambda match: code[int(match[1])], text)


def plain(text: str) -> str:
    """A heading as words alone."""
    text = re.sub(r"(?<!\\)(\*+|`)|\b_+|_+\b", "", _LINK.sub(r"\1", text))
    return " ".join(re.sub(r"\\(?=\W|_)", "", text).split())


def address(url: str) -> str:
    """Escape what would end a Markdown or Slack link early."""
    return quote(url, safe="%/:=&?~#+!$,;'@*")


def _unless_introduced(contents: re.Match[str]) -> str:
    """After "You can use:", links to the page's own sections are part of the sentence."""
    before = contents.string[max(contents.start() - 10, 0) : contents.start()].rstrip(" \n*_")
    return contents[0] if before.endswith(":") and re.match(_LINK_ITEM % "#", contents[0]) else ""


def _inline_references(text: str) -> str:
    """A passage must not depend on definitions at the foot of the page."""
    targets = {name.lower(): target for name, target in _DEFINITION.findall(text)}

    def inline(match: re.Match[str]) -> str:
        target = targets.get((match[2] or match[1]).lower())
        return f"[{match[1]}]({target})" if target else match[0]

    return _REFERENCE.sub(inline, _DEFINITION.sub("", text)) if targets else text


def _without_templates(text: str) -> str:
    def target(match: re.Match[str]) -> str:
        given = re.search(rf"""["'\s]({_WEB_ADDRESS.pattern})""", match[1])
        return f"]({given[1] if given else ''})"

    return _TEMPLATE.sub(_said_by_tag, _TEMPLATED_TARGET.sub(target, text))


def _said_by_tag(match: re.Match[str]) -> str:
    """A tag such as `{% channel "it-help" %}` stands for its argument; the rest say nothing."""
    call = re.match(r"""\{(?:%|\{[<%])-?\s*(\w+)\s+(["'])(.+?)\2""", match[0])
    if not call or _SILENT_TAGS.fullmatch(call[1]) or "{" in call[3]:
        return ""
    if "channel" in call[1]:
        return "#" + call[3].lstrip("#")
    return call[3] if "/" not in call[3] or typed.is_web_address(call[3]) else ""


def _without_html(text: str) -> str:
    text = _HTML_TABLE.sub(_table, _HIDDEN_ELEMENT.sub("", text))
    text = _HTML_LINK.sub(lambda match: f"[{' '.join(match[2].split())}]({match[1]})", text)
    text = _HTML_HEADING.sub(lambda match: f"\n{'#' * int(match[1])} ", text)
    text = _HTML_TAG.sub(lambda tag: "" if tag[0][1] == "/" else _TAG_TEXT.get(tag[1], ""), text)
    return _ENTITY.sub(lambda match: html.unescape(match[0]).replace(_MARK, ""), text)


def _table(match: re.Match[str]) -> str:
    from knowledge.formats import webpages  # slow to import, and few Markdown pages need it

    return f"\n\n{webpages.to_markdown(match[0])}\n\n"


def link(label: str, target: str, resolve: Callable[[str], str] = str) -> str:
    target = target.strip().strip("<>")
    try:
        url = resolve(target) if target else target
    except ValueError:
        return label
    if label.strip() and (typed.is_web_address(url) or url.startswith(("mailto:", "tel:"))):
        return f"[{label}]({address(url)})"
    return label
