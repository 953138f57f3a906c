import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.articles import Article, Passage
from knowledge.search import excerpts, questions, selection


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("When is payday? And how do I book a desk?", 2),
        ("where do I park and can visitors use the gym", 2),
        ("My badge broke at the front door. Also, who orders toner?", 2),
        ("My laptop is slow and is getting hot. What should I do?", 1),
        ("How do I book leave? How long does that take?", 1),
        ("Great, thanks. Also where do I park?", 1),
        ("See https://x.example/?a=1 and tell me what the page is", 1),
    ],
)
def test_a_message_is_split_only_into_questions_that_stand_alone(text, parts):
    assert len(questions.split(text)) == parts


@given(
    st.lists(
        st.sampled_from(["A word. ", "[a. b](https://x.y/z) ", "\n\n", "\n- item"]), max_size=200
    )
)
def test_excerpts_lose_no_word_and_cut_no_link(pieces):
    cut = excerpts.cut("".join(pieces))
    assert " ".join(cut).split() == "".join(pieces).split()
    assert all(stretch.count("[") == stretch.count(")") for stretch in cut)


def test_rows_of_a_table_are_shown_under_its_header():
    table = "| City | Cap |\n| --- | --- |\n" + "\n".join(f"| Town {n} | {n} |" for n in range(90))
    assert excerpts.shown(excerpts.cut(table)[-1], table).startswith("| City | Cap |\n| ---")


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(1, 3000)), max_size=30),
    st.integers(0, 9000),
    st.randoms(),
)
def test_what_is_chosen_fits_and_keeps_each_article_together_in_page_order(sizes, room, random):
    contents = {}
    for place, (number, size) in enumerate(sizes):
        article = Article(f"{number}.md", f"Page {number}", "1")
        contents.setdefault(article, []).append(Passage(article, (f"{place:02}",), "x" * size))
    ranking = [passage for own in contents.values() for passage in own]
    random.shuffle(ranking)
    chosen = selection.choose(ranking, contents, room)
    assert selection.size(chosen) <= room
    articles = [passage.article for passage in chosen]
    assert chosen == sorted(chosen, key=lambda p: (articles.index(p.article), p.headings))
