"""The desk that every system runs, and what is asked of it, both made from public sets."""

import collections
import itertools
import json
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from agents.config.registry import ORCHESTRATOR
from bench.quality import EXAMPLES_AN_INTENT
from bot.views.wording import Wording

SETS = ("clinc150", "handbook-18f", "techqa")
HELP, SUPPORT, ADMIN = "C01HELP", "C01SUPPORT", "U01ADMIN"
ANSWER_CHARACTERS = 480  # 120 tokens, as the loopback model counts them
WARM_UP = 2  # messages for each agent
WORDS = "open the form then choose your team and send it to us we will check each step today"

# Each agent's domain in CLINC150, and its folders of the handbook. `it` has TechQA instead.
DOMAINS = {"work": "hr", "travel": "travel", "banking": "banking", "credit_cards": "cards"}
HANDBOOK = {
    ORCHESTRATOR: ("about-us",),
    "hr": ("hiring-staying-or-changing-jobs", "performance-management", "getting-started"),
    "travel": ("travel-and-leave",),
    "banking": ("office-of-operations",),
    "cards": ("office-of-acquisition", "training-and-development"),
}
SPECIALISTS = ("it", *DOMAINS.values())
MIX = (*SPECIALISTS, ORCHESTRATOR, *SPECIALISTS)  # whose subject each eleven first messages are
# Slack rewrites markup, links and mentions, and the simulated model knows a message by its text.
PLAIN = re.compile(r"(?!.*\w\.[a-zA-Z])[\w ,.?!'\"$%()/-]+", re.ASCII)


@dataclass(frozen=True)
class Question:
    text: str
    agent: str  # whose subject it is

    @property
    def answer(self) -> str:
        """Made-up words, which differ from one question to the next."""
        words = random.Random(self.text).choices(WORDS.split(), k=ANSWER_CHARACTERS // 2)
        return " ".join(words)[: ANSWER_CHARACTERS - 1] + "."


class Workload:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._train = self._rows("clinc150/train.jsonl")
        taught = {row["text"] for row in self._train}
        questions = [
            Question(row["text"], DOMAINS.get(row["agent"], ORCHESTRATOR))
            for row in self._rows("clinc150/dev.jsonl")
            if row["agent"] in (*DOMAINS, None) and row["text"] not in taught
        ]
        for row in self._rows("techqa/questions.jsonl"):
            title = " ".join(row["question"].strip().partition("\n")[0].split())
            questions.append(Question(title, "it"))
        heard = Wording("en", {}).heard("person", "person_at")  # those go to staff, not a model
        plain = (q for q in questions if PLAIN.fullmatch(q.text) and not heard.occur_in(q.text))
        self.questions = {question.text: question for question in plain}

    def threads(self, count: int, turns: int = 1, topics: int = 1) -> list[list[Question]]:
        """The same for every caller. A thread's turns are shared evenly among its topics."""
        decks = {agent: itertools.cycle(self._deck(agent)[WARM_UP:]) for agent in set(MIX)}
        agents = itertools.cycle(MIX if turns == 1 else SPECIALISTS)
        subjects = [list(itertools.islice(agents, topics)) for _ in range(count)]
        return [[next(decks[own[n * topics // turns]]) for n in range(turns)] for own in subjects]

    def warm_up(self) -> list[list[Question]]:
        """A short thread for each agent, of questions that `threads` never gives."""
        return [self._deck(agent)[:WARM_UP] for agent in dict.fromkeys(MIX)]

    def write_desk(self, path: Path, **keys: object) -> Path:
        desk = {
            "name": ORCHESTRATOR,
            "help_channels": [HELP],
            "escalation_channel": SUPPORT,
            "admins": [ADMIN],
            "documents": self._documents(ORCHESTRATOR),
        }
        files = {"desk.yml": desk | keys}
        for agent in SPECIALISTS:
            own = {"name": agent, "documents": self._documents(agent)}
            files[f"{agent}/agent.yml"] = own | self._subject(agent)
        for name, content in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(yaml.safe_dump(content))
        return path

    def _subject(self, agent: str) -> dict[str, Any]:
        if agent == "it":
            return {"description": "Installing, upgrading and troubleshooting IBM software."}
        intents = collections.defaultdict(list)
        for row in self._train:
            if DOMAINS.get(row["agent"]) == agent:
                intents[row["intent"].replace("_", " ")].append(row["text"])
        return {
            "description": ", ".join(intents),
            "examples": [text for own in intents.values() for text in own[:EXAMPLES_AN_INTENT]],
        }

    def _documents(self, agent: str) -> list[str]:
        if agent == "it":
            return [str(self._data / "techqa/docs")]
        return [str(self._data / "handbook-18f/docs" / name) for name in HANDBOOK[agent]]

    def _deck(self, agent: str) -> list[Question]:
        own = [question for question in self.questions.values() if question.agent == agent]
        random.Random(0).shuffle(own)
        return own

    def _rows(self, file: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (self._data / file).read_bytes().splitlines()]
