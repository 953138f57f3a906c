"""Measuring a desk on labelled rows."""
