"""Membership, requests to a workspace's home, and moving that home."""
