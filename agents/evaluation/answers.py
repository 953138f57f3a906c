"""Scoring what a desk did with labelled questions, and having a model judge its replies."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel

from agents.config.keys import DeskConfig
from agents.conversation import prompting, research
from agents.evaluation.measures import Miss, Report, share
from agents.evaluation.rows import AnswerRow
from agents.evaluation.standin import Call, holds
from agents.llm.model import (
    CACHE_WRITE_PREMIUM,
    CHARACTERS_A_TOKEN,
    Model,
    ModelFailed,
    Prompt,
    Usage,
)
from agents.routing.expertise import Expertise
from knowledge.articles import Article

# For an estimate of the cost: calls for a message, and the tokens of one beside its evidence.
LIKELY_CALLS, LIKELY_PROMPT, LIKELY_OUTPUT, LIKELY_JUDGED = 1.5, 2_000, 500, 2_000


class Verdict(BaseModel):
    verdict: Literal["right", "wrong", "no_answer"]
    explanation: str


@dataclass(frozen=True, slots=True)
class Response:
    """What one message got."""

    text: str  # all that the requester was shown
    calls: Sequence[Call]
    offered_as_answer: bool


@dataclass(frozen=True, slots=True)
class Trial:
    row: AnswerRow
    labelled: Sequence[Article]
    quoted: Response  # with no model
    asked: Response  # with Claude, or else its stand-in
    verdict: Verdict | None = None


def labelled(expertise: Expertise, row: AnswerRow) -> list[Article]:
    """The articles that have the row's evidence, those that it names first."""
    named = [PurePosixPath(path.replace("\\", "/")).parts for path in row.documents]

    def place(article: Article) -> int:
        # A row's paths may start above the agent's folder, or within it.
        own = PurePosixPath(article.path).parts
        alike = (own[-len(path) :] == path[-len(own) :] for path in named)
        return next((number for number, same in enumerate(alike) if same), len(named))

    def having(articles: Sequence[Article]) -> list[Article]:
        texts = {
            a: "\n".join(f"{' '.join(p.headings[-1:])}\n{p.text}" for p in contents[a])
            for a in articles
        }
        return [article for article, text in texts.items() if holds(text, row.evidence)]

    contents = expertise.index.contents
    likely = sorted((article for article in contents if place(article) < len(named)), key=place)
    return (having(likely) or having([*contents])) if row.evidence else []


def doubts(row: AnswerRow, articles: Sequence[Article]) -> str | None:
    """What looks wrong with the row itself, given the articles that `labelled` found."""
    if row.evidence and not articles:
        return "its evidence is in none of the desk's articles, so it counts as a miss"
    names = {PurePosixPath(path.replace("\\", "/")).name for path in row.documents}
    if articles and PurePosixPath(articles[0].path).name not in names:
        return f"its evidence is in {articles[0].path}, which `documents` does not name"
    return None


def likely_cost(config: DeskConfig, rows: Sequence[AnswerRow]) -> float:
    """In dollars, at the desk's own tier. It errs high, since it counts on no cache."""
    model, judge = getattr(config.tiers, config.tier), config.tiers.medium
    read = LIKELY_PROMPT + research.FOR_A_QUESTION / CHARACTERS_A_TOKEN
    call = read * CACHE_WRITE_PREMIUM * model.input + LIKELY_OUTPUT * model.output
    messages = sum(1 + len(row.history or ()) for row in rows)
    judging = len(rows) * (LIKELY_JUDGED * judge.input + LIKELY_OUTPUT * judge.output)
    return float(messages * LIKELY_CALLS * call + judging) / 1e6


async def judge(
    model: Model, expertise: Expertise, trial: Trial, spent: Callable[[Usage], None]
) -> Verdict | None:
    """None if the judge fails."""
    row, config = trial.row, expertise.registry.config
    passages = [
        passage
        for article in trial.labelled
        for passage in expertise.index.contents[article]
        if holds(passage.text, row.evidence)
    ]
    earlier = (f"{said.user}\n{said.assistant or ''}" for said in row.history or ())
    sections = [
        *prompting.numbered(passages[:3]),
        prompting.section("notes", f"Evidence: {row.evidence or 'none'}"),
        prompting.section("message", "\n".join([*earlier, row.question])),
        prompting.section("reply", trial.asked.text or "(None.)"),
    ]
    try:
        return await model.ask(
            Prompt(prompting.text("judge"), (), "\n".join(sections)),
            Verdict,
            model=config.tiers.medium.harder(1),
            seconds=config.limits.model_seconds,
            spent=spent,
        )
    except ModelFailed:
        return None


def report(trials: Sequence[Trial], *, judged: bool) -> Report:
    misses: list[Miss] = []

    def rate(
        among: Sequence[Trial], wanted: str, got: Callable[[Trial], str | None]
    ) -> float | None:
        """The share for which `got` has nothing to say."""
        faults = [(trial.row, got(trial)) for trial in among]
        misses.extend(Miss(row.line, row.question, wanted, why) for row, why in faults if why)
        return share([why is None for _, why in faults])

    opening = [trial for trial in trials if not trial.row.history]
    answerable = [trial for trial in opening if trial.row.evidence]
    follow_ups = [trial for trial in trials if trial.row.history and trial.row.evidence]
    offered = [trial for trial in opening if trial.quoted.offered_as_answer]
    reached = [trial.asked.calls for trial in answerable if trial.asked.calls]
    figures = {
        "in_first_request": rate(answerable, "the answer in the first request", _first_request),
        "input_tokens": _mean([calls[0].tokens for calls in reached]),
        "within_reach": rate(answerable, "the answer after looking again", _any_request),
        "model_calls": _mean([sum(not call.prompt.rounds for call in calls) for calls in reached]),
        "calls_with_lookups": _mean([len(calls) for calls in reached]),
        "follow_up_in_request": rate(follow_ups, "the answer in the request", _follow_up),
        "in_first_response": rate(answerable, "the answer quoted", _quotation),
        "response_characters": _mean([len(trial.quoted.text) for trial in answerable]),
        "offered_share": share([trial.quoted.offered_as_answer for trial in answerable]),
        "offered_precision": rate(offered, "no wrong quotation as the answer", _quotation),
    }
    if judged:
        for name, wanted, has_answer in (
            ("judged_right", "right", True),
            ("judged_abstains", "no_answer", False),
        ):
            among = [trial for trial in trials if bool(trial.row.evidence) is has_answer]
            figures[name] = rate(among, f"the verdict `{wanted}`", _verdict)
    return Report(figures, sorted(misses, key=lambda miss: miss.line))


def _first_request(trial: Trial) -> str | None:
    return _lacking(trial, trial.asked.calls[:1])


def _any_request(trial: Trial) -> str | None:
    return _lacking(trial, trial.asked.calls)


def _follow_up(trial: Trial) -> str | None:
    return _lacking(trial, [call for call in trial.asked.calls if not call.prompt.rounds])


def _lacking(trial: Trial, calls: Sequence[Call]) -> str | None:
    if not trial.labelled:
        return "a row whose evidence is in none of the desk's articles"
    if not calls:
        return f"no request, and the response {trial.asked.text[:80]!r}"
    # The row's own history may give the answer away, so only passages count.
    given = (text for call in calls for text in call.prompt.texts[1:] if "<passage>" in text)
    if any(holds(text, trial.row.evidence) for text in given):
        return None
    return f"no passage of {trial.labelled[0].path} that has it"


def _quotation(trial: Trial) -> str | None:
    if holds(trial.quoted.text, trial.row.evidence):
        return None
    return repr(" ".join(trial.quoted.text.split())[:160])


def _verdict(trial: Trial) -> str | None:
    if trial.verdict is None:
        return "no verdict, since the judge failed"
    if trial.verdict.verdict == ("right" if trial.row.evidence else "no_answer"):
        return None
    return f"`{trial.verdict.verdict}`: {trial.verdict.explanation}"


def _mean(values: Sequence[int]) -> float | None:
    return statistics.fmean(values) if values else None
