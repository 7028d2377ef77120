"""Showing conversations: replies as they stream, and the interactive chat."""
