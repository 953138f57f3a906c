"""What a turn reads before it decides: the session as it stood, with no connection held."""

import dataclasses
import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from agents import model
from agents.blackboard import Blackboard
from agents.transcript import Attachment, Said
from agents.turn import Turn
from bot.desk.desk import Desk
from bot.desk.inputs import File
from bot.desk.people import Audience
from bot.desk.platform import PlatformError
from bot.store import queries
from bot.store.tables import Incident, Message, Role, Session, Stage

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Draft:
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

    def turn(self, audience: Audience, *, did_not_work: bool) -> Turn:
        session, person = self.session, audience.person
        histories: dict[str, list[Said]] = {}
        for message in self.remembered:
            histories.setdefault(message.agent or "", []).append(said(message))
        return Turn(
            text=self.text,
            profile={"name": person.name, **person.profile} if person else {},
            histories=histories,
            blackboard=Blackboard(session.blackboard),
            readers=audience.readers,
            requester=audience.requester,
            chosen=session.chosen,
            did_not_work=did_not_work,
            quoted=frozenset(s["passage"] for m in self.remembered for s in m.sources or ()),
            paused=self.gauges.paused,
        )


def said(message: Message) -> Said:
    if message.role is Role.AGENT:
        return Said("assistant", message.text)
    speaker = "(A member of staff replied:) " if message.role is Role.STAFF else ""
    return Said("user", speaker + (message.text or "(attachments only)"))


async def read(desk: Desk, session_id: int) -> Draft | None:
    """The session and what awaits an answer in it, if anything does.

    The session is read first, so if its messages change in between, its version is out of date.
    """
    async with desk.reading() as db:
        session = await db.scalar(select(Session).where(Session.id == session_id))
        messages = await queries.current_messages(db, session_id)
        pending = [message for message in messages if message.stage is Stage.PENDING]
        if session is None or not pending:
            return None
        # A thread's first message leads, even if a reply to it was stored before it.
        pending.sort(key=lambda message: message.ref != message.thread)
        batch = list(itertools.takewhile(lambda m: m.author == pending[0].author, pending))
        gauges = await queries.gauges(db, batch[0].author, desk.clock())
        incidents = await queries.open_incidents(db) if gauges.incident else ()
    remembered = [message for message in messages if message.stage is Stage.REMEMBERED]
    remembered.sort(key=lambda message: (message.turn, message.role is not Role.REQUESTER))
    return Draft(session, batch, remembered, len(batch) < len(pending), gauges, incidents)


async def with_attachments(desk: Desk, draft: Draft, turn: Turn) -> Turn:
    """Add the pictures and PDFs that the model can take."""
    platform = desk.platforms[draft.session.platform]
    readable = [
        file
        for file in draft.files
        if file.media_type in model.MEDIA_TYPES and 0 < file.size <= model.MAX_ATTACHMENT_BYTES
    ]
    attachments = []
    for file in readable[: model.MAX_ATTACHMENTS]:
        try:
            attachments.append(
                Attachment(file.name, file.media_type, await platform.download(file))
            )
        except PlatformError as error:
            log.warning("download_failed", extra={"code": str(error)})
    return dataclasses.replace(turn, attachments=attachments, files=[f.name for f in draft.files])
