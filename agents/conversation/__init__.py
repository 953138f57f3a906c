"""Answering one message, with a model or without."""
