"""The desk's figures for a period, as a page and as CSV."""
