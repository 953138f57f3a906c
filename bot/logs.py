"""Structured logs that hold no message text."""

import datetime
import json
import logging
import traceback

import psycopg

from bot.desk.platform import PlatformError

_OURS = ("bot.", "agents.", "knowledge.")
_STANDARD = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}
# Any other exception's message may quote what was being processed.
_SAFE_TO_QUOTE = (PlatformError, psycopg.OperationalError, OSError)


class JsonLines(logging.Formatter):
    """Our records have a stable event name and fields. Libraries put payloads in their messages,
    so theirs are reduced to where they came from.
    """

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.datetime.fromtimestamp(record.created, datetime.UTC)
        entry: dict[str, object] = {"at": at.isoformat(), "level": record.levelname.lower()}
        if record.name.startswith(_OURS):
            entry["event"] = record.msg
            entry |= {key: value for key, value in vars(record).items() if key not in _STANDARD}
        else:
            entry |= {"event": record.name, "source": f"{record.module}.{record.funcName}"}
        if record.exc_info and (error := record.exc_info[1]):
            cause = error.__cause__ if isinstance(error.__cause__, _SAFE_TO_QUOTE) else error
            entry["error"] = type(error).__name__
            if isinstance(cause, _SAFE_TO_QUOTE):
                entry["cause"] = str(cause)
            else:
                frames = traceback.extract_tb(error.__traceback__)
                entry["stack"] = [f"{f.filename}:{f.lineno} {f.name}" for f in frames[-8:]]
        return json.dumps(entry, default=str)


def configure(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    handler.addFilter(lambda r: r.name.startswith(_OURS) or r.levelno >= logging.WARNING)
    for package in _OURS:
        logging.getLogger(package.rstrip(".")).setLevel(level)
