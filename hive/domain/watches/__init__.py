"""Waiting for cards, lanes and agents: in a call, or by a watch that wakes its agent."""
