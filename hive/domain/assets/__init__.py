"""Subagents, skills and slash commands that the user creates for a provider."""
