"""One merge at a time into each branch of a project."""
