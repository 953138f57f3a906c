"""`/desk gaps`, `/desk articles` and `/desk recall`, each for the teams that the viewer tends."""

import asyncio
import datetime

from sqlalchemy import func, select

from bot.desk.admin import arguments
from bot.desk.admin.layout import Page
from bot.desk.admin.viewers import Asked
from bot.desk.core import people
from bot.desk.core.desk import Desk, Refused
from bot.desk.curation import gaps, lessons, recall, recording
from bot.desk.curation.gaps import Group
from bot.store.learning import Gap, Lack, SavedArticle
from bot.views import markdown
from bot.views.content import (
    Aside,
    Buttons,
    Content,
    Heading,
    Line,
    Mention,
    Moment,
    Part,
    Strong,
    Text,
    clipped,
    joined,
)
from knowledge.articles import Article

GAP_DAYS = 30


async def list_gaps(desk: Desk, asked: Asked) -> Content:
    words, teams = desk.words, _teams(desk, asked, asked.text)
    recent = Gap.at > desk.clock() - datetime.timedelta(days=GAP_DAYS)
    async with desk.reading() as db:
        askings = await gaps.read(db, asked.viewer.roles, recent, Gap.agent.in_(teams))
    still: list[Part] = []
    filled: list[Part] = []
    for group in await gaps.ranked(askings, desk.expertise.similarity):
        if article := await _filled_by(desk, group):
            filled.append(
                Aside(words("gap_filled", question=group.label, title=Strong(article.title)))
            )
        else:
            still.append(Line(_gap(desk, group)))
    note = Aside(words("gaps_note", days=GAP_DAYS, most=gaps.MOST_READ))
    rows = still or [Line(words("gaps_none"))]
    return Content((Heading(words.plain("gaps_title")), *rows, *filled, note))


async def list_articles(desk: Desk, asked: Asked) -> Content:
    words, (team, number) = desk.words, arguments.page(asked.text)
    ours = SavedArticle.agent.in_(_teams(desk, asked, team))
    newest = select(SavedArticle).where(ours).order_by(SavedArticle.id.desc())
    async with desk.reading() as db:
        page = Page.nearest(number, await db.scalar(select(func.count()).where(ours)) or 0)
        saved = (await db.scalars(newest.offset(page.start).limit(page.size))).all()
    rows = [part for article in saved for part in await _article(desk, article)]
    footer = page.footer(words, f"articles {team}")
    title = Heading(words.plain("articles_title"))
    return Content((title, *(rows or [Line(words("articles_none"))]), *footer))


async def list_recalls(desk: Desk, asked: Asked) -> Content:
    words, (team, number) = desk.words, arguments.page(asked.text)
    await lessons.be_current(desk)
    async with desk.reading() as db:
        found = await recall.outdated(desk, db, _teams(desk, asked, team))
    readers = await people.identities(desk, asked.platform, asked.person)
    page = Page.nearest(number, len(found))
    rows = [p for old in found[page.start : page.end] for p in recall.described(desk, old, readers)]
    footer = page.footer(words, f"recall {team}")
    title = Heading(words.plain("recalls_title"))
    return Content((title, *(rows or [Line(words("recalls_none"))]), *footer))


def _teams(desk: Desk, asked: Asked, named: str) -> list[str]:
    """The viewer's own teams and, for an admin, all that are not private; or the one named."""
    viewer = asked.viewer
    tended = [
        agent.id
        for agent in desk.registry.agents.values()
        if agent.id in viewer.teams or (viewer.admin and not agent.config.private)
    ]
    if not named:
        return tended
    team = arguments.agent(desk, named)
    if team.id not in tended:
        raise Refused(desk.words("only_staff", team=team.team))
    return [team.id]


async def _filled_by(desk: Desk, group: Group) -> Article | None:
    """An article that answers the latest question, and is not the one that failed it."""
    latest = group.askings[0]
    article = await recording.nearest(desk.expertise, latest.agent, latest.text)
    return article if article and article.version != latest.nearest else None


def _gap(desk: Desk, group: Group) -> Text:
    words = desk.words
    counts = [words(f"gap_{lack}", count=n) for lack in Lack if (n := group.people(lack))]
    return words(
        "gap_row",
        question=Strong(group.label),
        team=desk.agent(group.typical.agent).team,
        people=group.people(),
        counts=joined(" · ", counts),
        when=Moment(group.askings[0].at, relative=True),
    )


async def _article(desk: Desk, article: SavedArticle) -> list[Part]:
    words = desk.words
    row = words(
        "article_row",
        title=Strong(article.title),
        team=desk.agent(article.agent).team,
        who=Mention(article.approver),
        when=Moment(article.at, relative=True),
        text=clipped(markdown.plain(article.text), 160),
    )
    buttons = tuple(
        words.button(name, article.target) for name in ("edit_article", "remove_article")
    )
    if await asyncio.to_thread((lessons.home(desk.registry, article.agent) / article.path).exists):
        return [Line(row), Aside(words("article_superseded", path=article.path)), Buttons(buttons)]
    return [Line(row), Buttons(buttons)]
