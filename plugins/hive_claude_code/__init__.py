"""The `claude-code` provider: Claude Code's CLI over its stream-json protocol."""

from hive_claude_code.provider import ClaudeCode

__all__ = ["ClaudeCode"]
