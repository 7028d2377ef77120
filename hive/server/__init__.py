"""The HTTP API on trio and h11."""
