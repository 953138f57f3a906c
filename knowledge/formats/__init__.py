"""Turning each kind of file into Markdown."""
