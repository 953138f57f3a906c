"""Learning from staff: gaps, saved articles, corrections, recall and reviewed replies."""
