"""The one engine that runs runbooks, plans, subscriptions and approved tool calls."""
