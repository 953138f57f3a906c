import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.sandbox import markup
from bot.sandbox.render import Renderer

RENDER = Renderer({"U1": "Ana Ruiz", "C1": "help"})
PIECES = [
    *"<>&*_~`|[]()!#-\n a:",
    *("```", "&lt;", "javascript:x", "https://a.test", "a@b.test", "<img src=x>", "](", "> "),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
TAGS = {
    *("a", "span", "div", "p", "br", "hr", "pre", "code", "strong", "em", "s", "blockquote"),
    *("ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td", "time"),
    *(f"h{level}" for level in range(1, 7)),
}


def elements(nodes):
    for node in nodes:
        if not isinstance(node, str):
            yield node
            yield from elements(node[2:])


def text(nodes):
    return "".join(node if isinstance(node, str) else text(node[2:]) for node in nodes)


@pytest.mark.parametrize(
    ("source", "shown", "tags"),
    [
        ("*bold _both_* snake_case_name 2*3*4", "bold both snake_case_name 2*3*4", "strong em"),
        ("<@U1> in <#C1> :eyes:", "@Ana Ruiz in #help 👀", "span a"),
        ("&lt;@U1&gt; &amp;lt;", "<@U1> &lt;", ""),
        ("`*a*`", "*a*", "code"),
        ("_<https://a.test/x_y|a_b>_", "a_b", "em a"),
        ("&gt; one\n&gt; two", "one\ntwo", "blockquote"),
        ("<!date^1800000000^{ago}|earlier>", "earlier", "time"),
        ("<javascript:alert(1)|click>", "click", "span"),
    ],
)
def test_mrkdwn_reads_as_in_slack(source, shown, tags):
    nodes = RENDER.mrkdwn(source)
    assert text(nodes) == shown
    assert [tag for tag, *_ in elements(nodes) if tag != "div"] == tags.split()


def test_markdown_has_tables_and_mentions_but_no_html_or_images():
    nodes = RENDER.markdown("|a|\n|-|\n|<@U1> <b>|\n\n![cat](https://a.test/cat.png)")
    assert text(nodes) == "a@Ana Ruiz <b>cat"
    assert {"table", "a"} <= {tag for tag, *_ in elements(nodes)} <= TAGS


def test_absurdly_nested_markdown_is_shown_as_written():
    source = "**" * 2000 + "a" + "**" * 2000
    assert RENDER.markdown(source) == [source]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS)
def test_no_text_becomes_an_unsafe_element_or_link(source):
    for tag, attributes, *_ in elements(RENDER.mrkdwn(source) + RENDER.markdown(source)):
        assert tag in TAGS
        assert attributes.keys() <= {"href", "class", "start"}
        assert attributes.get("href", "mailto:").startswith(("https://", "mailto:", "/archives/"))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS)
def test_editing_a_message_starts_from_what_was_typed(typed):
    assert RENDER.as_typed(markup.encode(typed)) == typed
