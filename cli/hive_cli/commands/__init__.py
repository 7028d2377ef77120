"""A module per command group. A command parses, calls the API, and renders."""
