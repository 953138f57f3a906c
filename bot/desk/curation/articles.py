"""Saving a fix as an article, and editing or removing it. A person approves every word."""

import asyncio
import re
import tempfile
import uuid
from pathlib import Path

from sqlalchemy import select

from bot.desk.core import case as cases
from bot.desk.core import targets
from bot.desk.core import work as works
from bot.desk.core.desk import Desk, Refused
from bot.desk.core.work import Work
from bot.desk.curation import drafting, lessons, permissions
from bot.desk.curation.drafting import Draft
from bot.domain import secrets
from bot.domain.commands import Command
from bot.store.learning import SavedArticle
from bot.store.tables import Escalation
from bot.views.content import Aside, Content, Form, Line, Part, Question, Strong, Text, line
from knowledge.articles import Folder
from knowledge.sources import shelf

FOLDER = "saved"


async def save(desk: Desk, command: Command) -> Form | Content:
    """The button's value may carry the model's draft after the escalation's id."""
    escalation = await targets.row(desk, Escalation, command)
    await permissions.require(desk, command, escalation.team, admins=False)
    if not escalation.ending:
        raise Refused(desk.words("stale_button"))
    if command.answers is None:
        return await _begin(desk, command, escalation)
    article = SavedArticle(escalation_id=escalation.id, agent=escalation.team)
    draft = _typed(command)
    if problem := await _problem(desk, draft):
        return _form(desk, article.agent, draft, Line(problem))
    slug = "-".join(re.findall(r"[a-z0-9]+", draft.title.lower()))[:60].strip("-") or "article"
    article.path = f"{FOLDER}/{slug}-{uuid.uuid4().hex[:6]}.md"
    async with cases.opened(desk, escalation.session_id) as case:
        await _refuse_a_second(case.work, escalation)
        await _approve(case.work, article, draft, command.actor.person)
        case.record("article_saved", actor=command.actor.person, agent=article.agent)
    agent = desk.agent(article.agent).config.name
    return line(desk.words("article_saved", title=Strong(draft.title), agent=agent))


async def edit(desk: Desk, command: Command) -> Form | Content:
    seen = await _permitted(desk, command)
    if command.answers is None:
        return _form(desk, seen.agent, Draft(title=seen.title, text=seen.text))
    draft = _typed(command)
    if problem := await _problem(desk, draft):
        return _form(desk, seen.agent, draft, Line(problem))
    async with works.begin(desk) as work:
        article = await _locked(work, seen)
        if (article.title, article.text) == (draft.title, draft.text):
            return line(desk.words("article_unchanged"))
        await _approve(work, article, draft, command.actor.person)
        work.record("article_edited", actor=command.actor.person, agent=seen.agent, article=seen.id)
    return line(desk.words("article_edited", title=Strong(draft.title)))


async def remove(desk: Desk, command: Command) -> Form | Content:
    seen, words = await _permitted(desk, command), desk.words
    if command.answers is None:
        asked = Line(words("article_remove_ask", title=Strong(seen.title)))
        return Form(
            words.plain("article_remove_title"), words.plain("button_remove_article"), (), (asked,)
        )
    async with works.begin(desk) as work:
        await work.db.delete(await _locked(work, seen))
        await lessons.publish(work)
        work.record(
            "article_removed", actor=command.actor.person, agent=seen.agent, article=seen.id
        )
    return line(words("article_removed", title=Strong(seen.title)))


async def _begin(desk: Desk, command: Command, escalation: Escalation) -> Form | Content:
    session = await cases.peek(desk, escalation.session_id)
    exchange = await drafting.exchange(desk, session, escalation)
    async with works.begin(desk) as work:
        await _refuse_a_second(work, escalation)
        if desk.claude and not command.text:
            work.enqueue(drafting.WRITE, f"{escalation.id}:{command.actor.person}")
            return line(desk.words("article_drafting"))
    title, written, text = command.text.partition("\n")
    draft = Draft(title=title, text=text) if written else exchange.draft
    notes = ["article_scrubbed"]
    notes += ["article_was_private"] if session.private_to or session.restricted else []
    return _form(desk, escalation.team, draft, *(Aside(desk.words(note)) for note in notes))


async def _refuse_a_second(work: Work, escalation: Escalation) -> None:
    saved = select(SavedArticle.title).where(SavedArticle.escalation_id == escalation.id)
    if title := await work.db.scalar(saved):
        raise Refused(work.desk.words("article_saved_already", title=Strong(title)))


async def _approve(work: Work, article: SavedArticle, draft: Draft, person: str) -> None:
    article.title, article.text = draft.title, draft.text
    article.approver, article.at, article.exported = person, work.now, False
    work.db.add(article)
    await lessons.publish(work)


async def _permitted(desk: Desk, command: Command) -> SavedArticle:
    article = await targets.row(desk, SavedArticle, command, "article_gone")
    await permissions.require(desk, command, article.agent)
    return article


async def _locked(work: Work, seen: SavedArticle) -> SavedArticle:
    article = await work.db.get(SavedArticle, seen.id, with_for_update=True)
    if article is None:
        raise Refused(work.desk.words("article_gone"))
    return article


def _form(desk: Desk, agent_id: str, draft: Draft, *notes: Part) -> Form:
    words = desk.words
    readers = Line(words("article_readers", agent=desk.agent(agent_id).config.name))
    questions = (
        Question("title", words.plain("article_title_label"), draft.title),
        Question("text", words.plain("article_text_label"), draft.text),
    )
    title, submit = words.plain("article_title"), words.plain("article_submit")
    return Form(title, submit, questions, (readers, *notes))


def _typed(command: Command) -> Draft:
    typed = command.answers or {}
    return Draft(title=" ".join(typed["title"].split()), text=typed["text"].strip())


async def _problem(desk: Desk, draft: Draft) -> Text | None:
    """Why the draft cannot serve. The form comes back with this, so that nothing typed is lost."""
    if not 0 < len(draft.title) <= drafting.LONGEST_TITLE:
        return desk.words("article_title_length", limit=drafting.LONGEST_TITLE)
    if len(draft.text) > drafting.LONGEST_TEXT:
        return desk.words("article_text_length", limit=drafting.LONGEST_TEXT)
    if any(secrets.mask(text) != text for text in (draft.title, draft.text)):
        return desk.words("article_secret")
    trial = SavedArticle(title=draft.title, text=draft.text, at=desk.clock())
    cause = await asyncio.to_thread(_unreadable, lessons.markdown(trial))
    return desk.words("article_unreadable", cause=cause) if cause else None


def _unreadable(markdown: str) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        lessons.write(Path(folder, "article.md"), markdown)
        return next((file.cause for file in shelf.read([Folder(Path(folder))]).skipped), None)
