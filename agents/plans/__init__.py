"""Runbooks and plans: one schema for both, the planner, and the workers."""
