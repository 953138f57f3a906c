import datetime
import os

import pytest

from knowledge.articles import Folder
from knowledge.formats import readers
from knowledge.sources import shelf
from tests.knowledge.reading import article, cause, texts


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return [Folder(root)]


def test_only_changed_files_are_read_again(tmp_path):
    folders = write(tmp_path, {"a.md": "One", "b.md": "Two", "c.md": "Three", "d.xyz": "?"})
    first = shelf.read(folders)
    assert shelf.read(folders, first) is first
    write(tmp_path, {"b.md": "Edited", "new/e.md": "New"})
    (tmp_path / "c.md").unlink()
    second = shelf.read(folders, first)
    assert [p.text for p in second.passages] == ["One", "Edited", "New"]
    assert second.passages[0] is first.passages[0]
    assert second.passages[1].article.version != first.passages[1].article.version


def test_a_folders_new_audience_applies_to_unchanged_files(tmp_path):
    first = shelf.read(write(tmp_path, {"a.md": "One"}))
    second = shelf.read([Folder(tmp_path, audience=frozenset({"S1"}))], first)
    assert second.passages[0].article.audience == {"S1"}


def test_settings_hidden_files_and_assets_are_passed_over_in_silence(tmp_path):
    names = ["agent.yml", ".notes.md", ".git/a.md", "~$policy.docx", "logo.PNG", "site.css"]
    found = shelf.read(write(tmp_path, dict.fromkeys(names, "x")))
    assert (found.passages, found.skipped) == ((), ())


def test_what_cannot_be_read_is_named_and_the_rest_serves(tmp_path):
    folders = write(tmp_path, {"a.md": "Good", "b.doc": "x", "c.md": "", "d.txt": "a\0b"})
    os.mkfifo(tmp_path / "e.md")
    found = shelf.read([*folders, Folder(tmp_path / "gone")])
    assert [p.text for p in found.passages] == ["Good"]
    assert {s.path.name: s.cause for s in found.skipped} == {
        "b.doc": ".doc is not supported: save it as .docx",
        "c.md": "it has no text",
        "d.txt": "it is not text, or not in a known encoding: save it as UTF-8",
        "e.md": "it is not a regular file",
        "gone": "the folder cannot be read (No such file or directory)",
    }


def test_an_oversized_file_is_refused():
    assert "larger than 10 MB" in cause(b"a" * (readers.MAX_TEXT_BYTES + 1))


def test_links_work_within_the_folder_but_not_out_of_it(tmp_path):
    write(tmp_path, {"secret.md": "Secret", "docs/..2027/a.md": "Mounted"})
    docs = tmp_path / "docs"
    links = {"..data": "..2027", "a.md": "..data/a.md", "loop": ".", "out.md": "../secret.md"}
    for name, target in links.items():
        (docs / name).symlink_to(target)
    found = shelf.read([Folder(docs)])
    assert [(p.article.path, p.text) for p in found.passages] == [("a.md", "Mounted")]
    assert [s.path.name for s in found.skipped] == ["out.md"]


def test_a_restricted_folder_inside_an_open_one_stays_restricted(tmp_path):
    folders = write(tmp_path, {"leads/pay.md": "Bands"})
    (tmp_path / "shortcut.md").symlink_to("leads/pay.md")
    found = shelf.read([*folders, Folder(tmp_path / "leads", audience=frozenset({"S1"}))])
    assert [p.article.audience for p in found.passages] == [{"S1"}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "matter",
    [
        "---\ntitle: Café\nupdated: 2026-03-04\ndate: 2020-01-01\naudience: [S1, U2]\n---",
        "\n--- \nTitle: “Café”\nLast updated: 4 March 2026\nAudience: S1, U2\n---",
        '+++\ntitle = "Café"\nlastmod = 2026-03-04T10:00:00Z\naudience = ["S1", "U2"]\n+++',
    ],
)
def test_front_matter_is_read_however_it_was_saved(matter, encoding):
    found = article(f"{matter}\nText".replace("\n", "\r\n").encode(encoding))
    assert (found.title, found.date) == ("Café", datetime.date(2026, 3, 4))
    assert found.audience == {"S1", "U2"}


@pytest.mark.parametrize(
    "top",
    [
        "---\naudience: [S01HR\n---",
        "---\ntitle: a: b\naudience: S01HR\n---",
        "---\naudience: S01HR",
        "audience: S01HR\n---",
        "<!-- a -->\n---\naudience: S01HR\n---",
        "---\naudience:S01HR\n---",
        "---\naudience:\n---",
        "---\naudience: []\n---",
        "---\naudience: #managers\n---",
        "---\naudience: managers\n---",
        "---\naudience: {group: S01HR}\n---",
        "---\naudiance: S01HR\n---",
        "---\nmeta:\n  audience: S01HR\n---",
        "---\naudience: S01HR\naudience: S02ALL\n---",
        "---\naudience: S01HR\nAudience: S02ALL\n---",
    ],
)
def test_an_audience_that_cannot_be_read_never_opens_the_article(top):
    told = cause(f"{top}\n\nSalary bands")
    assert "audience" in told or "front matter" in told


def test_an_article_narrows_its_folders_audience_and_never_widens_it():
    text = "---\naudience: [S1, S3]\n---\nText"
    assert article(text, audience={"S1", "S2"}).audience == {"S1"}
    assert "folder's `audience`" in cause(text, audience={"S2"})


@pytest.mark.parametrize(
    ("own", "base", "url"),
    [
        ("", None, None),
        ("", "https://w.example/kb/", "https://w.example/kb/my%20page.md"),
        ("", "https://w.example/{page}/", "https://w.example/my%20page/"),
        ("https://x.example/a", "https://w.example", "https://x.example/a"),
        ("/vpn/", "https://w.example/kb", "https://w.example/vpn/"),
        ("javascript:alert(1)", None, None),
    ],
)
def test_an_articles_address_is_its_own_or_its_folders(own, base, url):
    assert article(f"---\nurl: {own}\n---\nText", "my page.md", base).url == url


@pytest.mark.parametrize(
    ("stated", "date"),
    [("3 May 2026", datetime.date(2026, 5, 3)), ("03/05/2026", None), ("May 2026", None)],
)
def test_a_date_in_the_text_counts_only_when_it_is_whole_and_clear(stated, date):
    assert article(f"# Leave\n\n*Last updated: {stated}*\n\nText").date == date


def test_a_title_comes_from_the_top_of_the_page_or_else_the_files_name():
    assert article("# The **VPN**\nText").title == "The VPN"
    assert article("Guest wifi\n\nAsk at reception.", "0042.txt").title == "Guest wifi"
    assert article("Ask at reception.", "guest-wifi.txt").title == "Guest wifi"


def test_a_page_that_only_redirects_gives_its_link():
    page = "---\ntitle: Org chart\nredirect_to: https://x.example/chart\n---\n"
    assert texts(page) == ["[Org chart](https://x.example/chart)"]
