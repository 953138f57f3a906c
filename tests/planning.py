"""What a scripted model says in a plan, and ways to find a run's posts."""

from tests.harness import signals

PLAN = signals("PLAN")


def task(name, skill, objective=None, after=(), **more):
    return {
        "name": name,
        "title": name.capitalize(),
        "skill": skill,
        "objective": objective or f"Do the {name} part.",
        "after": list(after),
        "tokens": 20_000,
        "seconds": 60,
        **more,
    }


def report(artifact, summary=None, cited=(), **more):
    return {"artifact": artifact, "summary": summary or artifact, "cited": list(cited), **more}


def role_of(request):
    """`planner`, `merger`, `front`, or a worker's first name."""
    properties = request.schema["properties"]
    if "artifact" in properties:
        return request.system.split()[2].rstrip(",")
    return "planner" if "tasks" in properties else "front" if "signal" in properties else "merger"


def cast(office, **replies):
    """Give each role its replies in order. The last one repeats."""

    def respond(request):
        lines = replies[role_of(request)]
        return (lines.pop(0) if len(lines) > 1 else lines[0]) if isinstance(lines, list) else lines

    office.claude.respond = respond


def calls(office, role):
    return [request for request in office.claude.requests if role_of(request) == role]


def showing(messages, text):
    """The one message that shows this text."""
    found = [message for message in messages if text in message.shown]
    assert len(found) == 1, [message.shown for message in messages]
    return found[0]
