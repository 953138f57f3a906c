"""Deskhand beside two agent frameworks, and alone. docs/speed.md gives the method."""
