"""A small desk with tools of every kind, and one message to put through it."""

import textwrap

from agents.config import folder
from agents.conversation.loop import Conversation
from agents.routing.expertise import Expertise
from agents.session.blackboard import Blackboard
from agents.session.turn import Trail, Turn
from agents.tools.gateway import Caller
from tests.harness import TODAY, write

EMMA, CHRIS = "U01EMMA", "U01CHRIS"
LOOK_UP = {"read_only": True, "sends_out": False}

FUNCTIONS = textwrap.dedent('''
    import asyncio
    import datetime

    both_here = asyncio.Barrier(2)

    def balance(employee: str) -> str:
        """Days of leave left."""
        return "17 days. See https://people.example/leave" if employee == "U01EMMA" else "4242"

    def book(employee: str, day: datetime.date) -> dict:
        if day.weekday() > 4:
            raise ValueError("That is a weekend.")
        return {"booked": day, "for": employee}

    def echo(text: str, times: int = 1) -> str:
        return text * times

    def secrets(credentials: dict[str, str]) -> dict:
        return credentials

    def broken() -> str:
        raise OSError("password=hunter2")

    async def hang() -> str:
        await asyncio.Event().wait()

    async def meet() -> str:
        await both_here.wait()
        return "Met."

    def payroll() -> str:
        return "Everyone's salary"
''')
TOOLS = {
    "balance": {"function": "f.balance", "identity": "employee", **LOOK_UP},
    "book": {"function": "f.book", "identity": "employee"},
    "payroll": {"function": "f.payroll", **LOOK_UP},
    **{
        name: {"function": f"f.{name}", "private_data": False, **LOOK_UP}
        for name in ("echo", "secrets", "broken", "hang", "meet")
    },
}


def desk(path, *, tools=(), servers=(), files=(), settings=(), **agent):
    """`people` has every tool but `payroll`, unless `uses` lists others."""
    tools = TOOLS | dict(tools)
    uses = agent.pop("uses", [*(name for name in tools if name != "payroll"), "fetch_artifact"])
    own = {"name": "Desk", "escalation_channel": "C01SUPPORT", "embedding_model": None}
    write(
        path,
        {
            "desk.yml": own | dict(settings),
            "tools.yml": {"tools": tools, "servers": dict(servers)},
            "tools/f.py": FUNCTIONS,
            "people/agent.yml": {"name": "Pat", "description": "Leave.", "tools": uses, **agent},
            "people/leave.md": "# Leave\n\nBook leave in the portal.",
            "plain/agent.yml": {"name": "Lee", "description": "Printers."},
            "plain/printers.md": "# Printers\n\nPrinters are on each floor.",
        },
    )
    write(path, dict(files))
    return folder.load(path)


def caller(registry, person=EMMA, *, agent="people", groups=(), **more):
    return Caller(registry.agents[agent], person, frozenset({person, *groups}), **more)


async def converse(registry, claude, gateway, text="How much leave?", *, agent="people", **turn):
    readers = frozenset({"C01HELP"})
    asked = Turn(text, {}, {}, Blackboard(), readers, readers | {EMMA}, TODAY, person=EMMA, **turn)
    trail = Trail(registry.agents[agent])
    talk = Conversation(await Expertise.build(registry), claude, asked, trail, gateway)
    return await talk.run(), trail
