"""Desks that end with their command: the demo, the terminal and an evaluation."""
