"""What a running process reports: logs, traces and metrics."""
