"""The desk's use cases, free of any chat platform."""
