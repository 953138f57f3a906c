import datetime
import zoneinfo

from hypothesis import given
from hypothesis import strategies as st

from agents.config.keys import Hours
from bot.domain import hours
from bot.platforms.slack import blocks, mrkdwn
from bot.sandbox import markup
from bot.views import markdown
from bot.views.content import Aside, Line, Link, Prose, Quote, Strong

TOKENS = [
    "<!channel>",
    "<@U1>",
    "@here",
    "<",
    ">",
    "&lt;",
    "!here",
    "@U1",
    "|",
    "&",
    " ",
    "\n",
    "a",
]
loud = st.lists(st.sampled_from(TOKENS), min_size=1).map("".join)
lines = st.sampled_from(["```", "```py", "", "a word or two", "x" * 150, "| a | b |"])
moments = st.datetimes(
    datetime.datetime(2026, 1, 1),  # noqa: DTZ001
    datetime.datetime(2029, 1, 1),  # noqa: DTZ001
    timezones=st.just(datetime.UTC),
)
spans = st.timedeltas(datetime.timedelta(minutes=1), datetime.timedelta(hours=60))
teams = st.builds(
    Hours,
    timezone=st.sampled_from(["Europe/London", "Australia/Lord_Howe"]).map(zoneinfo.ZoneInfo),
    start=st.sampled_from([datetime.time(9), datetime.time(22)]),
    end=st.sampled_from([datetime.time(6), datetime.time(17)]),
    holidays=st.sampled_from([None, "GB-ENG"]),
)


@given(loud)
def test_no_text_can_notify_anyone(text):
    spans = (text, Strong(text), Link(f"https://a.example/{text}", text))
    parts = [Line(spans), Aside(spans), Quote(text), Prose(text)]
    renderer = blocks.Renderer("https://acme.example/")
    written = renderer.text(parts) + str(renderer.blocks(parts)).replace("\\u200b", "\u200b")
    assert list(markup.mentions(written, bare=True)) == []


@given(st.text())
def test_what_slack_escaped_comes_back_as_typed(typed):
    escaped = typed.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert mrkdwn.plain(escaped) == typed


@given(st.lists(lines, max_size=60).map("\n".join))
def test_splitting_loses_no_words_and_leaves_no_piece_too_long(text):
    def words(written):
        return "".join(word for word in written.split() if not word.startswith("```"))

    pieces = markdown.split(text, 200)
    assert all(len(piece) <= 200 for piece in pieces)
    assert words("\n".join(pieces)) == words(text)


@given(teams, moments, spans, spans)
def test_working_time_adds_up(team, start, first, second):
    halfway = hours.after(team, start, first)
    assert hours.after(team, halfway, second) == hours.after(team, start, first + second)
    assert halfway >= hours.next_at_work(team, start) + first


def test_a_holiday_is_not_a_working_day():
    christmas_eve = datetime.datetime(2026, 12, 24, 18, tzinfo=datetime.UTC)
    assert hours.next_at_work(Hours(holidays="GB-ENG"), christmas_eve).day == 29
