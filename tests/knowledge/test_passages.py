import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.formats import markup
from knowledge.sources import passages as cutting
from tests.knowledge.reading import passages, texts

SENTENCE = "Seven words make up this plain sentence. "


def test_passages_follow_headings():
    page = "# VPN\nIntro\n## Mac\n### Set up ###\nOne\n\nWindows\n---\n```\n# not a heading\n```"
    assert [(p.headings, p.text) for p in passages(page)] == [
        ((), "Intro"),
        (("Mac", "Set up"), "One"),
        (("Windows",), "```\n# not a heading\n```"),
    ]


def test_long_prose_is_cut_between_sentences():
    found = texts(SENTENCE * 200)
    assert all(60 <= len(text.split()) <= 250 and text.endswith(".") for text in found)


@pytest.mark.parametrize(
    "block",
    [
        "\n\n".join(f"{n}. {SENTENCE * 3}\n\n   ```\n   run\n   ```" for n in range(1, 20)),
        "| A | B |\n| - | - |" + f"\n| x | {SENTENCE}|" * 50,
        "```\n" + f"{SENTENCE}\n\n" * 60 + "```",
    ],
    ids=["steps", "table", "code"],
)
def test_steps_tables_and_code_stay_whole_with_their_lead_in(block):
    _, kept = texts(f"{SENTENCE * 30}\n\nDo this:\n\n{block}")
    assert kept.split() == f"Do this: {block}".split()


def test_a_table_past_the_limit_repeats_its_header():
    found = texts("| A | B |\n| - | - |" + f"\n| x | {SENTENCE}|" * 200)
    assert len(found) > 1
    assert all(text.startswith("| A | B |\n| - | - |\n| x") for text in found)
    assert sum(text.count("| x |") for text in found) == 200


def test_code_past_the_limit_is_fenced_in_every_part():
    found = texts("```sh\n" + "echo one two\n" * 600 + "```")
    assert len(found) > 1
    assert all(text.startswith("```sh\n") and text.endswith("\n```") for text in found)


def test_steps_all_written_as_one_are_numbered():
    assert texts("1. Open\n1. Close") == ["1. Open\n2. Close"]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ('[Leave]({% page "/leave/" %}) page', "Leave page"),
        ("[Leave]({{ site.baseurl }}/leave/)", "Leave"),
        ('[Form]({% link "https://x.example/f" %})', "[Form](https://x.example/f)"),
        ('Ask in {% slack_channel "it-help" %}.', "Ask in #it-help."),
        ('{% include "nav.html" %}{{< note >}}Mind{{< /note >}}{# a #}', "Mind"),
        ("A{% comment %}secret{% endcomment %}<!-- secret\n```\n-->B", "AB"),
        ('<a name="top"></a>Go ![a "b"](c.png "d "e" f")<img src="e.png">now', "Go now"),
        ("[![badge](b.svg)](https://x.example)Text", "Text"),
        (
            "[Up](../a b.md#c) [here](#d)",
            "[Up](https://w.example/a%20b.md#c) [here](https://w.example/kb/page.md#d)",
        ),
        ('```\nls\n```<a name="x"></a>\n\n![a](b)Text', "```\nls\n```\n\nText"),
        ("[Bad](javascript:alert(1))", "Bad"),
        ("See [it][1].\n\n[1]: https://x.example", "See [it](https://x.example)."),
        ('See [it][1].\n\n[1]: {% page "a" %}', "See it."),
        ("**Topics**\n+ [A](a.md)\n+ [B](b.md)\n\nText\n- [C](#c)", "Text"),
        (r"read\-only \(AWS\_REGION\)\.", "read-only (AWS_REGION)."),
        (
            "Use `{{ name }} <b>` on <host name> &amp; go",
            "Use `{{ name }} <b>` on <host name> & go",
        ),
        ("```\n<!-- x --> ![a](b)\n```", "```\n<!-- x --> ![a](b)\n```"),
        ("<table><tr><th>A</th></tr><tr><td>1</td></tr></table>", "| A |\n| --- |\n| 1 |"),
    ],
)
def test_a_passage_holds_what_the_pages_reader_would_see(source, shown):
    assert texts(source, url="https://w.example/kb") == [shown]


def test_a_relative_link_with_nowhere_to_start_keeps_its_label():
    assert texts("See [the form](form.md).") == ["See the form."]


STRUCTURE = ["\n", "\n\n", "\n# h\n", "\n- ", "\n1. ", "\n   ", "\n```\n", "\n|a|\n|-|\n|", ". "]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(STRUCTURE), st.sampled_from([1, 40, 900])), max_size=8))
def test_no_word_is_lost_and_no_passage_is_unbounded(parts):
    page = "".join(f"{mark}w{n} " + f"w{n} " * (count - 1) for n, (mark, count) in enumerate(parts))
    _, sections = cutting.outline(page, "Title")
    found = [text for _, section in sections for text in cutting.cut(section)]
    words = " ".join(found).replace("|", " ").split()
    assert [words.count(f"w{n}") for n in range(len(parts))] == [count for _, count in parts]
    assert all(cutting.size(text) < 1000 for text in found)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*"[]()!<>{}%#\\\n a", "<b>", "{{", "}}", "&#983040;"])))
def test_a_comment_never_survives_what_surrounds_it(bits):
    noise = "".join(bits)
    assert "secret" not in markup.clean(f"{noise}<!-- secret -->{noise}")


def test_mkdocs_boxes_tabs_and_decorations_become_plain_markdown():
    source = (
        '# VPN\n\n## Install { #install }\n\n=== "macOS"\n\n'
        "    1. Press ++cmd+r++ :material-check:\n\n"
        '    !!! warning "Hotels"\n        Use TCP.\n\n??? note\n    It logs.\n\nDone.'
    )
    (passage,) = passages(source)
    assert passage.headings == ("Install",)
    assert passage.text.split("\n\n") == [
        *(
            "**macOS**",
            "1. Press `cmd+r`",
            "**Hotels**",
            "Use TCP.",
            "**Note**",
            "It logs.",
            "Done.",
        )
    ]
