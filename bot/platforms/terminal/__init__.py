"""A terminal as a chat platform, for `desk chat`."""
