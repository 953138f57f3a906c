"""What specialists can look up and do, and the one gateway that every call passes."""
