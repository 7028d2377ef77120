"""Conversations with a provider. A chat is one; so is an agent's session."""
