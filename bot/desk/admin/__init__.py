"""`/desk`, App Home and reports."""
