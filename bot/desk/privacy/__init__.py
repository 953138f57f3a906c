"""What a person can learn of their data, and have erased."""
