"""Neutral content, and all wording."""
