"""Requests that are with staff."""
