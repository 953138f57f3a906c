"""Procrastinate's schema up to its new job states, which Postgres lets later transactions use."""

from migrations import queue

revision = "0001"
down_revision = None


def upgrade() -> None:
    queue.apply(after="", through="02.06.00_01")
