"""What the sandbox refuses, to the app and to the person driving it."""

from typing import Any, Self

import pydantic


class ApiError(Exception):
    """Becomes Slack's `{"ok": false, "error": code}` reply."""

    def __init__(self, code: str, *reasons: str, status: int = 200, retry_after: int = 0) -> None:
        super().__init__(code)
        self.code = code
        self.status = status
        self.headers = {"Retry-After": str(retry_after)} if retry_after else {}
        self.body: dict[str, Any] = {"ok": False, "error": code}
        if reasons:
            self.body["response_metadata"] = {"messages": [f"[ERROR] {r}" for r in reasons]}

    @classmethod
    def explaining(cls, code: str, error: pydantic.ValidationError) -> Self:
        return cls(
            code,
            *(f"{e['msg']} [json-pointer:/{'/'.join(map(str, e['loc']))}]" for e in error.errors()),
        )


class NotPossible(Exception):
    """Slack's own client would not let this person do that."""


class NotAcknowledged(Exception):
    """The app did not acknowledge an event, click or command in time."""
