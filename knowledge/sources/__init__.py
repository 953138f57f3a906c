"""Finding documents, and reading them into articles and passages."""
