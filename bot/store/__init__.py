"""Postgres: tables, queries and the job queue."""
