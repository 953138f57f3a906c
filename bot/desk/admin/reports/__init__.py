"""The desk's figures for a period, as a page and as CSV."""

MOST_DAYS = 3660
