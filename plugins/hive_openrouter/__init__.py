"""The `openrouter` provider: Hive's own tool loop, on any OpenAI-compatible server.

Nothing is imported here, because `files` starts anew for each call as another account.
"""
