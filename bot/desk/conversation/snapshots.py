"""What a turn reads before it decides: the session as it stood, with no connection held."""

import dataclasses
import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from agents.llm import claude
from agents.llm.transcript import Attachment, Said
from agents.session.blackboard import Blackboard
from agents.session.handoff import Packet
from agents.session.turn import Turn
from bot.desk.core import accounts
from bot.desk.core.desk import Desk
from bot.desk.core.people import Audience
from bot.desk.core.platform import PlatformError
from bot.desk.core.transcripts import said, today
from bot.domain import visibility
from bot.domain.inputs import File
from bot.store import queries
from bot.store.tables import Incident, Message, Role, Session, Stage

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A session and its messages, as one turn read them."""

    session: Session
    batch: Sequence[Message]  # the unanswered messages of one author, which get one answer
    remembered: Sequence[Message]
    more: bool  # someone else's messages wait behind these
    gauges: queries.Gauges
    incidents: Sequence[Incident]

    @property
    def text(self) -> str:
        return "\n".join(message.text for message in self.batch if message.text)

    @property
    def author(self) -> str:
        return self.batch[0].author

    @property
    def addressed(self) -> bool:
        return any(message.addressed for message in self.batch)

    @property
    def files(self) -> list[File]:
        return [File(**file) for message in self.batch for file in message.files or ()]

    def turn(self, desk: Desk, audience: Audience) -> Turn:
        session, person, passing = self.session, audience.person, self.session.passing or {}
        elsewhere = (id for id in desk.registry.agents if desk.worker_of(id) != desk.only_agent)
        histories: dict[str, list[Said]] = {}
        for message in self.remembered:
            if message.agent and visibility.may_see(
                visibility.Model(message.agent), message.visibility
            ):
                histories.setdefault(message.agent, []).append(said(message))
        cited = (source for message in self.remembered for source in message.sources or ())
        return Turn(
            text=self.text,
            profile={"name": person.name, **person.profile} if person else {},
            histories=histories,
            blackboard=Blackboard(session.blackboard),
            readers=audience.readers,
            requester=audience.requester,
            today=today(desk, person),
            chosen=session.chosen or bool(passing),
            did_not_work=desk.wording.heard("did_not_work").occur_in(self.text),
            quoted=frozenset(source["passage"] for source in cited if not source.get("excerpt")),
            paused=self.gauges.paused,
            unhealthy=self.gauges.unhealthy,
            elsewhere=frozenset(elsewhere),
            visited=tuple(passing.get("visited", ())),
            packet=Packet(**passing["packet"]) if passing.get("packet") else None,
            id=f"{session.id}-{session.opened_at.timestamp():.0f}-{self.batch[-1].id}",
            person=self.author,
            artifacts=accounts.artifact_loader(desk, session.id),
            after_tool=self.batch[0].role is Role.TOOL,
        )


async def read(desk: Desk, session_id: int) -> Snapshot | None:
    """The session and what awaits an answer in it, if anything does.

    The session is read first, so if its messages change in between, its version is out of date.
    """
    async with desk.turn_slots, desk.reading() as db:
        session = await db.scalar(select(Session).where(Session.id == session_id))
        messages = await queries.current_messages(db, session_id)
        pending = [message for message in messages if message.stage is Stage.PENDING]
        if session is None or not pending:
            return None
        # A thread's first message leads, even if a reply to it was stored before it.
        pending.sort(key=lambda message: message.ref != message.thread)
        _, same_speaker = next(itertools.groupby(pending, lambda m: (m.author, m.role)))
        batch = list(same_speaker)
        gauges = await queries.gauges(db, batch[0].author, desk.clock())
        incidents = await queries.open_incidents(db) if gauges.incident else ()
    remembered = [message for message in messages if message.stage is Stage.REMEMBERED]
    remembered.sort(key=lambda message: (message.turn, message.role is Role.AGENT))
    return Snapshot(session, batch, remembered, len(batch) < len(pending), gauges, incidents)


async def with_attachments(desk: Desk, snapshot: Snapshot, turn: Turn) -> Turn:
    """Add the pictures and PDFs that the model can take."""
    platform = desk.platforms[snapshot.session.platform]
    readable = [
        file
        for file in snapshot.files
        if file.media_type in claude.MEDIA_TYPES
        and (file.size is None or 0 < file.size <= claude.MAX_ATTACHMENT_BYTES)
    ]
    attachments = []
    for file in readable[: claude.MAX_ATTACHMENTS]:
        try:
            attachments.append(
                Attachment(file.name, file.media_type, await platform.download(file))
            )
        except PlatformError as error:
            log.warning("download_failed", extra={"code": str(error)})
    return dataclasses.replace(
        turn, attachments=attachments, files=[f.name for f in snapshot.files]
    )
