"""The language model, and the text that goes to it and comes from it."""
