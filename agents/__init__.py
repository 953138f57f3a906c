"""Conversation logic, with no chat SDK and no SQL."""
