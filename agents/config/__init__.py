"""The desk folder: its keys, its mistakes, and the registry that it describes."""
