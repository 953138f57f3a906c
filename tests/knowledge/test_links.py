import pytest

from knowledge.articles import Folder
from knowledge.sources import shelf
from tests.harness import write

SITE = "https://w.example/kb"


def linked(tmp_path, target, *folders, previous=None):
    write(tmp_path, {"tools/zoom.md": f"See [it]({target})."})
    read = shelf.read(folders or [Folder(tmp_path, SITE + "/{page}/")], previous)
    return next(p.text for p in read.passages if p.article.path.endswith("zoom.md"))


@pytest.mark.parametrize(
    ("target", "address"),
    [
        ("../README.md", "/"),
        ("README.md", "/tools/"),
        ("../people/index.md#pay", "/people/#pay"),
        ("slack.md", "/tools/slack/"),
        ("./my%20page.md", "/tools/my%20page/"),
        ("/people/leave.md", "/people/leave/"),
        ("../files/form.pdf", "/files/form.pdf"),
        ("#setup", "/tools/zoom/#setup"),
        ("../slack/", "/tools/slack/"),
    ],
)
def test_a_link_is_resolved_against_the_file(tmp_path, target, address):
    assert linked(tmp_path, target) == f"See [it]({SITE}{address})."


def test_a_link_may_leave_the_folder_for_the_rest_of_the_site(tmp_path):
    tools = Folder(tmp_path / "tools", SITE + "/tools/{page}/")
    assert f"({SITE}/people/leave/)" in linked(tmp_path, "../people/leave.md", tools)


def test_a_target_gets_its_own_address_even_in_another_team_and_after_it_moves(tmp_path):
    folders = Folder(tmp_path / "tools", team="it"), Folder(tmp_path / "people", team="hr")
    write(tmp_path, {"people/leave.md": "Text", "tools/zoom.md": "See [it](../people/leave.md)."})
    read = shelf.read(folders)
    assert read.passages[0].text == "See it."
    write(tmp_path, {"people/leave.md": "---\nurl: https://hr.example/42\n---\nText"})
    assert shelf.read(folders, read).passages[0].text == "See [it](https://hr.example/42)."


def test_a_list_of_links_that_finishes_a_sentence_is_no_table_of_contents(tmp_path):
    write(tmp_path, {"a.md": "- [Top](#top)\n\nWhen ill, you can use:\n\n- [Sick leave](#sick)\n"})
    (passage,) = shelf.read([Folder(tmp_path)]).passages
    assert passage.text == "When ill, you can use:\n\n- Sick leave"
