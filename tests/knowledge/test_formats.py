import datetime
import io
import zipfile

import openpyxl
import pytest

from tests.knowledge.reading import article, cause, passages, texts

TABLE = "| City | Rate |\n| --- | --- |\n| Leeds | 60 |"


def outline(*args):
    return [(p.headings, p.text) for p in passages(*args)]


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def pdf(*pages, trailer=""):
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]{font}{contents}>>")
        objects.append(f"<</Length {len(page)}>>\nstream\n{page}\nendstream")
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF\n".encode()


def line(text, y, size=10, x=50):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


def test_a_wiki_page_loses_the_site_around_it():
    page = """<title>Travel - Wiki</title><meta name="audience" content="S1">
        <link rel="canonical" href="https://w.example/travel/"><script>track()</script>
        <div id="breadcrumb-section">Home</div><nav>Menu</nav><h1>Travel</h1>
        <div class="page-metadata">Created by A, last modified on Mar 04, 2026</div>
        <p hidden>Draft</p><!-- draft --><h2 id="menu">Menu</h2><p>See <a href="rates">rates</a>.
        <img src="a.png" alt="photo"></p><div id="footer">Generated</div>"""
    [found] = passages(page, "p.html")
    assert (found.headings, found.text) == (
        ("Menu",),
        "See [rates](https://w.example/travel/rates).",
    )
    assert (found.article.title, found.article.audience) == ("Travel", {"S1"})
    assert found.article.date == datetime.date(2026, 3, 4)


def test_a_page_is_read_in_the_encoding_it_declares():
    assert texts('<meta charset="windows-1251"><p>Пароль'.encode("cp1251"), "p.html") == ["Пароль"]


def test_a_cell_that_spans_rows_is_repeated_in_each():
    page = "<table><tr><th>A<th>B<tr><td rowspan=2>UK<td>90<tr><td>60</table>"
    assert texts(page, "p.html") == ["| A | B |\n| --- | --- |\n| UK | 90 |\n| UK | 60 |"]


@pytest.mark.parametrize(
    "sheet",
    [
        'Question,Answer\nPrint?,"Floor 2, left"\nUnanswered?,\n',
        "\ufeffOur FAQ;\r\n;\r\nquestion ;ANSWER\r\nPrint?;Floor 2, left\r\n;\r\n",
        "sep=|\nQ|A\nPrint?|Floor 2, left",
        "Answer\tQuestion\nFloor 2, left\tPrint?",
        'Print?,"Floor 2, left"',
    ],
)
def test_a_row_is_a_passage_under_its_question(sheet):
    assert outline(sheet, "faq.csv") == [(("Print?",), "Floor 2, left")]


def test_other_rows_carry_their_columns_names():
    assert texts("City,Rate\nLeeds,60\nYork,", "a.csv") == ["City: Leeds\nRate: 60", "City: York"]


def test_a_row_takes_its_title_from_the_file_and_its_date_from_its_column():
    found = article('Q,A,Updated\nPrint?,"Yes\n\nFloor 2",46085', "office-faq.csv")
    assert (found.title, found.date) == ("Office faq", datetime.date(2026, 3, 4))


def test_a_row_may_have_its_own_audience_and_address():
    sheet = "Question,Answer,Audience,URL\nPay?,Bands,S1,https://x.example\nWifi?,Guest,,"
    assert [(p.text, p.article.audience, p.article.url) for p in passages(sheet, "a.csv")] == [
        ("Bands", {"S1"}, "https://x.example"),
        ("Guest", frozenset(), None),
    ]


@pytest.mark.parametrize(
    ("sheet", "told"),
    [
        ('Question,Answer\nA?,"open\nB?,b', "not valid CSV"),
        ("Question,Answer,Audience\nPay?,a,,S1", "audience cannot be read"),
        ("Q,A\nWifi?,Guest\nQ,A,Audience\nPay?,a,S1", "not in its header"),
        ("Question,Answer,Audiences\nPay?,a,S1", "did you mean `audience`"),
    ],
)
def test_a_sheet_that_would_be_misread_is_skipped(sheet, told):
    assert told in cause(sheet, "a.csv")


def test_a_workbook_gives_what_it_shows():
    book = openpyxl.Workbook()
    book.active.append(["Plan", "Match", "Cap", "From", "Notes"])
    book.active.append(["Pension", 0.05, 1200, datetime.date(2026, 3, 4), "secret"])
    book.active["B2"].number_format = "0%"
    book.active["C2"].number_format = "[$£-809]#,##0"
    book.active.column_dimensions["E"].hidden = True
    hidden = book.create_sheet("Drafts")
    hidden.append(["Draft"])
    hidden.append(["secret"])
    hidden.sheet_state = "hidden"
    assert texts(saved(book), "a.xlsx") == [
        "Plan: Pension\nMatch: 5%\nCap: £1,200.00\nFrom: 2026-03-04"
    ]


def test_a_word_document_keeps_its_headings_and_tables_but_not_its_deletions():
    def paragraph(text, style="Normal"):
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'

    rows = "".join(
        f"<w:tr><w:tc>{paragraph(a)}</w:tc><w:tc>{paragraph(b)}</w:tc></w:tr>"
        for a, b in [("City", "Rate"), ("Leeds", "60")]
    )
    body = paragraph("Travel", "Heading1") + paragraph("Rates", "Heading2")
    body += f"<w:p><w:del><w:r><w:t>Old</w:t></w:r></w:del></w:p><w:tbl>{rows}</w:tbl>"
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    xml = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
    file = zipped({"word/document.xml": xml})
    assert outline(file, "a.docx") == [(("Rates",), TABLE)]
    assert article(file, "a.docx").title == "Travel"


def test_a_pdf_keeps_headings_and_tables_and_loses_its_footers():
    first = line("Travel", 750, 20) + line("Booking", 700, 14)
    first += line("Book through the agency, and", 680) + line("keep the receipts.", 668)
    second = line("Rates", 700, 14)
    for x, y, text in [(50, 660, "City"), (150, 660, "Rate"), (50, 640, "Leeds"), (150, 640, "60")]:
        second += f"{x} {y} 100 20 re S\n" + line(text, y + 6, x=x + 4)
    file = pdf(first + line("Page 1", 30), second + line("Page 2", 30))
    assert outline(file, "a.pdf") == [
        (("Booking",), "Book through the agency, and keep the receipts."),
        (("Rates",), TABLE),
    ]


LOCKED = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
MERGED = '<mergeCell ref="A1:XFD1048576"/>'


@pytest.mark.parametrize(
    ("name", "make", "told"),
    [
        ("a.pdf", lambda: pdf("0 0 600 800 re f"), "scan"),
        ("a.pdf", lambda: pdf(line("Pay", 700), trailer=LOCKED), "encrypted"),
        ("a.pdf", lambda: b"<html>Sign in</html>", "damaged, or not a .pdf"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted"),
        ("a.html", lambda: "<div>" * 300, "nested more than 200"),
        ("a.html", lambda: "<ol>" + "<li>a" * 2001, "more than 2,000 items"),
        ("a.docx", lambda: b"PK half a file", "damaged, or not a .docx"),
        ("a.docx", lambda: zipped({"word/document.xml": b" " * 30_000_001}), "unpacks to more"),
        ("a.xlsx", lambda: zipped({"xl/worksheets/sheet1.xml": MERGED}), "1,000,000 cells"),
    ],
)
def test_a_file_that_cannot_serve_is_named_with_its_cause(name, make, told):
    assert told in cause(make(), name)
