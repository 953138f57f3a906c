"""Put a handbook's questions to `desk serve` in a help channel. docs/quality.md has the method.

It reads the requests that reach a loopback Claude and the posts that reach a local Slack, so it
checks `desk eval answers` from outside.
"""

import asyncio
import contextlib
import fnmatch
import json
import statistics
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
import yaml

from agents.config.folder import GENERAL
from agents.config.registry import ORCHESTRATOR
from agents.evaluation import rows
from agents.evaluation.rows import AnswerRow
from agents.evaluation.standin import holds
from bench.quality import show
from bench.speed import systems
from bench.speed.workload import ADMIN, HELP, SUPPORT
from bot.platforms.slack import connection
from bot.sandbox import Sandbox
from bot.views.wording import Wording
from tests.loopback.claude import LoopbackClaude, Request

PUBLISHED = "https://handbook.example.com/{page}/"


@dataclass(frozen=True)
class Handbook:
    path: Path
    teams: dict[str, dict[str, Any]]

    def team_of(self, page: str) -> str:
        teams = self.teams.items()
        return next(t for t, own in teams if any(fnmatch.fnmatch(page, p) for p in own["pages"]))

    def write_desk(self, desk: Path) -> Path:
        """Specialists with a description and no examples."""
        for file in filter(Path.is_file, (self.path / "docs").rglob("*")):
            page = file.relative_to(self.path / "docs").as_posix()
            copy = desk / self.team_of(page) / page
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes())
        keys = {"help_channels": [HELP], "escalation_channel": SUPPORT, "admins": [ADMIN]}
        (desk / "desk.yml").write_text(
            yaml.safe_dump({"name": ORCHESTRATOR, "url": PUBLISHED, **keys})
        )
        for team in self.teams.keys() - {GENERAL}:
            keys = {"name": team, "description": self.teams[team]["description"], "url": PUBLISHED}
            (desk / team / "agent.yml").write_text(yaml.safe_dump(keys))
        return desk


@contextlib.asynccontextmanager
async def serving(desk: Path, claude: LoopbackClaude | None) -> AsyncIterator[Sandbox]:
    async with Sandbox(systems.workspace(), connection.manifest()) as slack:
        environment = {
            "DESK_DATA_DIR": str(desk.parent / "data"),
            "DESK_PORT": "0",
            "SLACK_API_URL": slack.api_url,
            "SLACK_BOT_TOKEN": slack.bot_token,
            "SLACK_APP_TOKEN": slack.app_token,
        }
        if claude:
            environment |= {"ANTHROPIC_BASE_URL": claude.url, "ANTHROPIC_API_KEY": claude.api_key}
        systems.OUT.mkdir(exist_ok=True)
        with systems.log_of(systems.DESKHAND).open("w") as log:
            command = [systems.DESK, "serve", "--desk", desk]
            async with systems.process(command, environment, log.fileno()) as child:
                await systems.ready(systems.DESKHAND, slack, child)
                yield slack


async def ask(slack: Sandbox, person: str, text: str, root: Any = None) -> tuple[Any, str]:
    """The thread, and what its author is shown."""
    message = await slack.say(person, HELP, text, root)
    thread = root or message

    def shown() -> list[Any]:
        posts = [*slack.thread(thread), *slack.ephemerals(person)]
        return [post for post in posts if post.from_app and post.ts > message.ts]

    with contextlib.suppress(TimeoutError):  # it was taken for chatter
        await slack.until(lambda: any(post.buttons for post in shown()), 10)
    return thread, "\n".join(post.shown for post in shown())


async def with_a_model(
    handbook: Handbook, desk: Path, asked: Sequence[AnswerRow], capture: Path | None
) -> None:
    """The simulated model passes a message to the labelled team, and there answers it."""
    team, reply = "", ""

    def respond(request: Request) -> dict[str, Any]:
        if request.system.startswith(f"You are {team},"):
            return {"reply": reply}
        return {"signal": "TOPIC_SHIFT", "to": team}

    first, tokens, calls, follow_ups = [], [], [], []
    async with LoopbackClaude() as claude, serving(desk, claude) as slack:
        claude.respond = respond
        for person, row in zip(systems.PEOPLE, (r for r in asked if r.evidence), strict=False):
            team = handbook.team_of(row.documents[0]).replace(GENERAL, ORCHESTRATOR)
            thread = None
            for said in row.history or ():
                reply = said.assistant or "Yes."
                thread, _ = await ask(slack, person, said.user, thread)
            reply = "Here it is."
            claude.requests.clear()
            await ask(slack, person, row.question, thread)
            had = any(holds(request.text, row.evidence) for request in claude.requests[:1])
            (follow_ups if row.history else first).append(had)
            if claude.requests and not row.history:
                used = claude.requests[0].usage
                tokens.append(sum(vars(used).values()) - used.output_tokens)
                calls.append(len(claude.requests))
            if capture and claude.requests:
                body = json.dumps(claude.requests[-1].body, indent=1, ensure_ascii=False)
                await asyncio.to_thread((capture / f"{row.line}.json").write_text, body)
    figures = {
        "in_first_request": first,
        "input_tokens": tokens,
        "model_calls": calls,
        "follow_up_in_request": follow_ups,
    }
    show("with a model", {name: statistics.fmean(values) for name, values in figures.items()})


async def with_no_model(desk: Path, asked: Sequence[AnswerRow]) -> None:
    words = Wording("en", {}).words(None)
    held, lengths, offered = [], [], []
    async with serving(desk, None) as slack:
        people = reversed(systems.PEOPLE)
        for person, row in zip(people, (r for r in asked if not r.history), strict=False):
            _, shown = await ask(slack, person, row.question)
            if row.evidence:
                held.append(holds(shown, row.evidence))
                lengths.append(len(shown))
            if words.plain("quoted", source="") in shown and words.plain("closest") not in shown:
                offered.append(holds(shown, row.evidence))
    figures = {
        "in_first_response": held,
        "response_characters": lengths,
        "offered_precision": offered,
    }
    means = {name: statistics.fmean(values) for name, values in figures.items() if values}
    show("with no model", means | {"offered": len(offered)})


def main(
    folder: Annotated[Path, typer.Argument(help="It holds docs/, teams.json and questions.jsonl.")],
    capture: Annotated[Path | None, typer.Option(help="Save each request in this folder.")] = None,
) -> None:
    handbook = Handbook(folder, json.loads((folder / "teams.json").read_bytes()))
    asked = rows.read(folder / "questions.jsonl", AnswerRow, ())
    if capture:
        capture.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        desk = handbook.write_desk(Path(scratch) / "desk")
        print(f"Asking {len(asked)} questions, with a model and without.", file=sys.stderr)
        asyncio.run(with_a_model(handbook, desk, asked, capture))
        asyncio.run(with_no_model(desk, asked))


if __name__ == "__main__":
    typer.run(main)
