"""HTML pages, such as a wiki's export, as Markdown without the site around them."""

import re
from typing import Any

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from knowledge.formats import frontmatter, typed
from knowledge.formats.documents import Document, Unusable

MAX_DEPTH = 200
MAX_STEPS = 2000  # in one list; markdownify counts from the top for each
MAX_SPAN = 100

# Confluence, MediaWiki, then any site.
_CONTENT = ("#main-content", "#mw-content-text", "main", "[role=main]", "article")
_SITE_TAGS = {"head", "script", "style", "noscript", "template", "nav", "footer", "button"}
_MEDIA_TAGS = {"img", "svg", "iframe", "video", "audio", "object", "select", "input"}
_SITE_ROLES = {"navigation", "banner", "contentinfo", "search", "complementary"}
_SITE_NAME = re.compile(
    r"((site|page|main|top|left|right)[-_])?(nav|navbar|navigation|menu|sidebar|footer|toc)"
    r"|breadcrumbs?([-_].*)?|site[-_]header|skip[-_]?(link|nav)|cookie[-_](banner|notice)"
    r"|toc-macro|page-metadata|headerlink|mw-editsection|navbox|catlinks|printfooter"
)
_META_KEYS = {"og:url": "url", "article:modified_time": "updated", "dcterms.modified": "updated"}


def read(data: bytes) -> list[Document]:
    declared = EncodingDetector.find_declared_encoding(data, is_html=True)
    facts, html = frontmatter.split(typed.decode(data, declared))
    page = _parse(html)
    facts = _facts(page) | facts
    content = next((found[0] for css in _CONTENT if len(found := page.select(css)) == 1), page)
    for element in content.find_all(_is_site):
        element.extract()
    return [Document(_convert(content), facts)]


def to_markdown(html: str) -> str:
    return _convert(_parse(html))


def _parse(html: str) -> BeautifulSoup:
    page = BeautifulSoup(html, "lxml")
    level: list[Tag] = [page]
    for _ in range(MAX_DEPTH):
        if any(e.name == "ol" and len(e("li", recursive=False)) > MAX_STEPS for e in level):
            raise Unusable(f"it has a numbered list of more than {MAX_STEPS:,} items")
        level = [child for element in level for child in element.children if isinstance(child, Tag)]
    if level:
        raise Unusable(f"its elements are nested more than {MAX_DEPTH} deep")
    return page


def _facts(page: BeautifulSoup) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    if byline := page.select_one(".page-metadata"):  # Confluence's "last modified on Mar 03, 2026"
        facts["date"] = byline.get_text(" ").rpartition(" on ")[2].strip()
    for meta in page.find_all("meta"):
        name = str(meta.get("name") or meta.get("property") or meta.get("http-equiv") or "").lower()
        key = _META_KEYS.get(name, frontmatter.key_of(name))
        if key == "audience" and key in facts:
            raise Unusable("it gives `audience` twice")
        facts[key] = meta.get("content", "")
    if canonical := page.select_one("link[rel=canonical][href]"):
        facts["url"] = canonical["href"]
    if page.title:
        facts["title"] = page.title.get_text()
    if page.h1 and (heading := page.h1.get_text(" ").strip(" \n¶#")) in facts.get("title", ""):
        facts["title"] = heading  # the same, without the site's name
    return facts


def _is_site(element: Tag) -> bool:
    if element.name in ("html", "body"):
        return False
    if element.name in _SITE_TAGS | _MEDIA_TAGS or element.get("role") in _SITE_ROLES:
        return True
    if element.name in ("header", "aside"):
        return not element.h1 and not element.find_parent(["article", "main", "section"])
    if element.has_attr("hidden") or re.search(r"display: *none", str(element.get("style"))):
        return True
    if re.fullmatch(r"h\d|section", element.name):
        return False  # their ids come from their words, which may be "Menu"
    names = [*element.get_attribute_list("class"), element.get("id")]
    return any(name and _SITE_NAME.fullmatch(str(name).lower()) for name in names)


def _convert(content: Tag) -> str:
    for table in content.find_all("table"):
        if table.find(["table", "h1", "h2"]) and not table.th:
            _unwrap_layout(table)
        else:
            _repeat_spanning_cells(table)
    return _Converter(
        heading_style="atx",
        bullets="-",
        autolinks=False,
        table_infer_header=True,
        escape_asterisks=False,
        escape_underscores=False,
    ).convert_soup(content)


def _rows(table: Tag) -> list[list[Tag]]:
    rows = (row for row in table.find_all("tr") if row.find_parent("table") is table)
    return [list(row.find_all(["td", "th"], recursive=False)) for row in rows]


def _unwrap_layout(table: Tag) -> None:
    for cells in _rows(table):
        for element in (*cells, *(cell.parent for cell in cells[:1] if cell.parent)):
            element.name = "div"
    table.name = "div"


def _repeat_spanning_cells(table: Tag) -> None:
    """Markdown has no `rowspan`; without this, later cells would slide under the wrong header."""
    rows = _rows(table)
    for number, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            for below in rows[number + 1 : number + _span(cell, "rowspan")]:
                twin = Tag(name="td", attrs={"colspan": str(_span(cell, "colspan"))})
                twin.string = cell.get_text(" ")
                if column < len(below):
                    below[column].insert_before(twin)
                elif below:
                    below[-1].insert_after(twin)
                below.insert(column, twin)


def _span(cell: Tag, direction: str) -> int:
    span = str(cell.get(direction))
    return max(1, min(int(span), MAX_SPAN)) if span.isdecimal() else 1


class _Converter(MarkdownConverter):
    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        cell = " ".join(text.split()).replace("|", r"\|")
        return f" {cell} |" * _span(el, "colspan")

    convert_th = convert_td

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return ""
