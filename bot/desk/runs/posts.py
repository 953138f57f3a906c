"""What people see of a run: its checklist, the cards that ask for something, and its outcome."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from bot.desk.core.case import Case
from bot.desk.runs.flow import NOT_DONE, PLAN, UNFINISHED, Flow, is_accepted, step_of
from bot.domain import events
from bot.domain.commands import value_of
from bot.domain.places import Place
from bot.store.tables import Artifact, Kind, Post, Progress, Role, Task
from bot.views import markdown, sources
from bot.views.content import (
    Aside,
    Buttons,
    Line,
    Mention,
    Moment,
    Part,
    Persona,
    Prose,
    Quote,
    Strong,
    Text,
    joined,
    line,
)
from bot.views.wording import Words


def checklist(case: Case, flow: Flow) -> None:
    """One post, edited as the run goes. It follows a session that moves to a direct message."""
    if flow.silent or flow.single_call:
        return
    run, words = flow.run, case.words
    rows: list[Text] = [(Strong(run.name),)]
    for task in (task for task in flow.tasks if not task.plan):
        rows += [_row(case, flow, part) for part in (*flow.parts(task), task)]
    parts: list[Part] = [Line(joined("\n", rows))]
    if any(task.progress in UNFINISHED for task in flow.tasks):
        parts.append(Buttons((words.button("cancel_run", flow.tasks[0].target),)))
    if run.checklist_in == case.session.conversation:
        case.say(*parts, kind=Kind.COSMETIC, replaces=run.checklist)
    else:
        remove_checklist(case, flow)
        run.checklist, run.checklist_in = case.say(*parts).id, case.session.conversation


def remove_checklist(case: Case, flow: Flow) -> None:
    """The next one is posted afresh."""
    run, session = flow.run, case.session
    if run.checklist_in:
        place, lane = Place(session.platform, run.checklist_in), f"{session.id}:{run.checklist_in}"
        case.work.post(place, None, lane=lane, session_id=session.id, replaces=run.checklist)
        run.checklist_in = None


def ask_for_answers(case: Case, flow: Flow, task: Task) -> None:
    button = Buttons((case.words.button("answer", task.target, "primary"),))
    _keep(task, case.say(Line(case.words("form_needed", title=flow.title(task))), button))


def ask_for_approval(
    case: Case, flow: Flow, task: Task, text: str, approvers: Sequence[str]
) -> None:
    """Ask the approvers in their direct messages or, if none is named, the requester."""
    session, title = case.session, Strong(flow.title(task))
    if not approvers:
        intro = Line(case.words("approval_confirm", title=title))
        _keep(task, case.say(intro, *_to_approve(case, case.words, task, text)))
        return
    words = case.desk.words
    intro = Line(words("approval_request", requester=Mention(session.requester), title=title))
    for approver in approvers:
        place = Place(session.platform, approver, direct=True)
        _keep(
            task,
            case.say(intro, *_to_approve(case, words, task, text), place=place, has_words=True),
        )
    if not flow.silent:
        who = joined(", ", map(Mention, approvers))
        cancel = case.words.button("cancel_run", task.target) if flow.single_call else None
        case.say(Line(case.words("approval_waiting", title=title, who=who), cancel))


def settle_cards(case: Case, flow: Flow, task: Task) -> None:
    """Replace the cards that asked for something with what came of it."""
    words, title = case.words, flow.title(task)
    if task.progress in NOT_DONE:
        told = words("approval_over", title=title, why=_why(words, task))
    elif task.approver:
        told = words("approval_approved", title=title, who=Mention(task.approver))
    else:
        told = words("form_done", title=title)
    for card in task.cards or ():
        place = Place(case.session.platform, card["conversation"])
        case.say(Line(told), *_arguments(task), place=place, replaces=card["id"])
    task.cards = None


def arguments_shown(call: dict[str, Any]) -> str:
    """As JSON, so that nothing in a value can pass for another argument or go unseen."""
    pairs = ((name, json.dumps(v, ensure_ascii=False)) for name, v in call["arguments"].items())
    shown = "\n".join(f"{name}: {value}" for name, value in pairs)
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in shown)


async def outcome(case: Case, flow: Flow) -> None:
    """One answer for the whole run. Code, not a model, says what was not done."""
    words, front = case.words, case.desk.registry.orchestrator
    whole = all(task.progress not in NOT_DONE for task in flow.tasks)
    text = await _results(case, flow, private=False)
    # A private specialist's results reach the requester, and no other agent's history.
    shown = "\n\n".join(filter(None, [text, await _results(case, flow, private=True)]))
    name = Strong(flow.run.name)
    if flow.single_call:
        first = (
            [Line(words("tool_done", title=name))] if whole and not flow.tasks[0].child_id else []
        )
    else:
        ended = Line(words("run_finished" if whole else "run_partly", name=name))
        first = [] if flow.run.source == PLAN and shown else [ended]
    failures = [
        Line(words("run_not_done", title=Strong(flow.title(task)), why=_why(words, task)))
        for task in flow.tasks
        if task.progress in NOT_DONE and task.progress is not Progress.CANCELLED
    ]
    worked = [task for task in flow.tasks if step_of(task).task]
    cited = [source for task in worked for source in task.result.get("sources", ())]
    named = [Aside(words("sources", sources=sources.named(words, cited)))] if cited else []
    buttons = Buttons((case.button("solved"), case.button("person")))
    if shown and not flow.single_call:
        message = case.remember(
            Role.AGENT, front.id, text, front, case.session.visibility.owned_by(None)
        )
        await case.work.db.flush()
        for task in worked:
            await case.emit(
                events.Cited(message.id, task.agent or "", task.result.get("sources", ()))
            )
    speaker = case.desk.agent(flow.tasks[0].agent or "") if flow.single_call else front
    last: list[Part] = [*failures, *named, buttons]
    case.speak(shown, Persona(speaker.config.name, speaker.config.icon), first, last)


async def report_to_staff(case: Case, flow: Flow) -> None:
    """A subscription's deliverables go to its agent's channel, and its failures to the admins."""
    desk, session = case.desk, case.session
    for task in flow.tasks:
        if task.progress is Progress.FAILED:
            why = _why(desk.words, task)
            told = desk.words(
                "subscription_failed", name=flow.run.name, step=task.name, id=session.id, why=why
            )
            await case.work.tell_admins(line(told), once=f"task:{task.id}")
        elif is_accepted(task) and (text := await _delivered(case, flow, task)):
            agent = desk.agent(task.agent or "")
            place = Place(session.platform, desk.channel_of(agent, session.platform))
            footer = Aside(desk.words("card_footer", id=session.id, where=flow.run.name))
            persona = Persona(agent.config.name, agent.config.icon)
            for piece in markdown.split(text):  # as notices: a claim would cancel replies
                case.say(Prose(piece), footer, persona=persona, place=place, has_words=True)


async def _results(case: Case, flow: Flow, *, private: bool) -> str:
    pieces = []
    for task in flow.tasks:
        step = step_of(task)
        if not is_accepted(task) or step.ask or task.private != private:
            continue
        text = await _delivered(case, flow, task)
        if not text and (private or not task.plan):
            text = task.result.get("summary", "")
        if text and (step.plan or flow.single_call or (task.plan and not private)):
            pieces.append(text)
        elif text:
            pieces.append(f"**{flow.title(task)}**\n\n{text}")
    return "\n\n".join(pieces)


async def _delivered(case: Case, flow: Flow, task: Task) -> str:
    """The whole result, if it is to be posted. A reviewer's is if the one it replaces was."""
    reviewed = flow.siblings(task)[step_of(task).reviews or task.name]
    if not step_of(reviewed).deliver:
        return ""
    key = (case.session.id, task.result.get("artifact", ""))
    artifact = await case.work.db.get(Artifact, key)
    return artifact.text if artifact else ""


def _row(case: Case, flow: Flow, task: Task) -> Text:
    who = (
        f" · {case.desk.agent(task.agent).config.name}" if task.agent and step_of(task).task else ""
    )
    return (case.words.plain(f"progress_{task.progress}"), " ", flow.title(task), who)


def _why(words: Words, task: Task) -> Text:
    if task.progress is Progress.CANCELLED:
        return words("run_cancelled")
    why = task.result.get("why", "blocked")
    return words(f"why_{why}", who=Mention(task.approver or ""), code=task.result.get("code", ""))


def _arguments(task: Task) -> list[Part]:
    return [Quote(arguments_shown(task.call))] if task.call and task.call["arguments"] else []


def _to_approve(case: Case, words: Words, task: Task, text: str) -> Iterator[Part]:
    assert task.due_at
    when = Moment(task.due_at)
    if task.call:
        agent = case.desk.agent(task.agent or "").config.name
        yield from _arguments(task)
        yield Aside(words("approval_call", agent=agent, tool=task.call["tool"], when=when))
    else:
        yield Quote(text)
        yield Aside(words("approval_expires", when=when))
    aim = value_of(task.target, task.asking)
    yield Buttons((words.button("approve", aim, "primary"), words.button("decline", aim)))


def _keep(task: Task, post: Post) -> None:
    task.cards = [*(task.cards or ()), {"id": post.id, "conversation": post.conversation}]
