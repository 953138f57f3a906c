"""Chat platforms. They only translate."""
