"""What agents are given for a turn, keep between turns, and pass to each other."""
