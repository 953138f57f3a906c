"""Postgres: tables, queries and the job queue."""

from bot.store import teams as teams  # declares its table beside the others
