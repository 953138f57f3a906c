"""Who may see what. Every such rule is here; docs/code.md has them as a table.

A label follows from where words were said and what their author chose. Recognising a private
topic, or drawing on a restricted article, only ever narrows it.
"""

from dataclasses import dataclass, replace

SEVERAL_TEAMS = "/"  # private to two teams at once, and so to neither. No folder has this name.


@dataclass(frozen=True, slots=True)
class Visibility:
    """The label on a text. Its author may always see it."""

    openly: bool  # it was said in a channel, and not in a direct message
    shared_with: frozenset[str]  # if not, the teams to which its author has sent it on
    private_to: str | None  # a private specialist has it
    restricted: bool  # it draws on something that not every employee may read

    def join(self, other: "Visibility") -> "Visibility":
        """The label of whatever is drawn from both."""
        closed = [label.shared_with for label in (self, other) if not label.openly]
        owners = {self.private_to, other.private_to} - {None}
        return Visibility(
            openly=not closed,
            shared_with=frozenset.intersection(*closed) if closed else frozenset(),
            private_to=SEVERAL_TEAMS if len(owners) > 1 else next(iter(owners), None),
            restricted=self.restricted or other.restricted,
        )

    def shared(self, team: str) -> "Visibility":
        """Once its author has chosen to send it to this team."""
        return self if self.openly else replace(self, shared_with=self.shared_with | {team})

    def owned_by(self, team: str | None) -> "Visibility":
        """With this private specialist or, for None, with one that is not private."""
        return replace(self, private_to=team)

    def withheld(self) -> "Visibility":
        """Back with its author alone, wherever it was said."""
        return replace(self, openly=False, shared_with=frozenset())


OPEN = Visibility(openly=True, shared_with=frozenset(), private_to=None, restricted=False)
DIRECT = OPEN.withheld()
RESTRICTED = replace(OPEN, restricted=True)


@dataclass(frozen=True, slots=True)
class Model:
    """An agent that works for the requester: its prompt, and its tools' arguments."""

    agent: str


@dataclass(frozen=True, slots=True)
class Staff:
    team: str


@dataclass(frozen=True, slots=True)
class Admin:
    """Someone who runs the desk, which gives them no right to anyone's words."""


@dataclass(frozen=True, slots=True)
class Anyone:
    """A reader who is not known, such as that of a file or of another team's channel."""


Viewer = Model | Staff | Admin | Anyone


def said(*, direct: bool, to_team: str | None = None) -> Visibility:
    """A message's first label. `to_team` is one that its author knows to be reading."""
    if not direct:
        return OPEN
    return DIRECT.shared(to_team) if to_team else DIRECT


def may_see(viewer: Viewer, label: Visibility) -> bool:
    """Whether the viewer may read a text with this label."""
    if isinstance(viewer, Model):
        return label.private_to in (None, viewer.agent)
    team = viewer.team if isinstance(viewer, Staff) else None
    if label.restricted:
        return False
    if label.private_to not in (None, team):
        return False
    return label.openly or team in label.shared_with


def may_follow(viewer: Viewer, session: Visibility) -> bool:
    """Whether the viewer may know whose a session is, and see its state, timeline and cost."""
    if session.private_to:
        return viewer == Staff(session.private_to)
    return viewer == Admin()


def awaits_sharing(team: str, label: Visibility) -> bool:
    """Whether only its author's choice keeps the text from the team."""
    return may_see(Staff(team), label.shared(team)) and not may_see(Staff(team), label)


def must_go_direct(reply: Visibility, *, in_direct: bool, overheard: bool) -> bool:
    """Whether a reply must leave its thread. `overheard` says that a guest can read the thread."""
    return not in_direct and (overheard or not reply.openly or reply.private_to is not None)
