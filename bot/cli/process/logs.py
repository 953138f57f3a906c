"""Structured logs that hold no message text."""

import datetime
import json
import logging
import traceback
from pathlib import Path

import psycopg
import sqlalchemy.exc
from slack_sdk.errors import SlackApiError

from bot.desk.core.platform import PlatformError
from bot.platforms.slack import api

_OURS = ("bot.", "agents.", "knowledge.")
_SOURCES = tuple(str(Path(__file__).parents[3] / package.rstrip(".")) for package in _OURS)
_STANDARD = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}
# Any other exception's message may quote what was being processed.
_SAFE_TO_QUOTE = (PlatformError, psycopg.OperationalError, sqlalchemy.exc.TimeoutError, OSError)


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
            entry |= _describe(error)
        return json.dumps(entry, default=str)


def _describe(error: BaseException) -> dict[str, object]:
    """What failed: its cause in words where those are safe, and otherwise where it was raised."""
    named: dict[str, object] = {"error": type(error).__name__}
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, _SAFE_TO_QUOTE):
            return named | {"cause": str(cause) or type(cause).__name__}
        if isinstance(cause, psycopg.Error):
            named["cause"] = f"{type(cause).__name__} {cause.diag.constraint_name or ''}".strip()
        elif isinstance(cause, SlackApiError):
            named["cause"] = str(api.sort(cause.response))
        cause = cause.__cause__
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames[:-1] if frame.filename.startswith(_SOURCES)]
    stack = [f"{f.filename}:{f.lineno} {f.name}" for f in (*ours[-8:], *frames[-1:])]
    return named | {"stack": stack}


def configure(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    handler.addFilter(lambda r: r.name.startswith(_OURS) or r.levelno >= logging.WARNING)
    # Bolt warns, as each app is made, that it will not use the token in the environment.
    handler.addFilter(lambda r: (r.name, r.funcName) != ("slack_bolt.AsyncApp", "__init__"))
    logging.captureWarnings(True)
    for package in _OURS:
        logging.getLogger(package.rstrip(".")).setLevel(level)
