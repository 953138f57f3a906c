"""What the desk knows: its folder, and what it learns from staff."""
