"""Getting posts to their platform."""
