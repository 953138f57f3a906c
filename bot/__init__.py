"""The application: commands, use cases, storage and chat platforms."""
