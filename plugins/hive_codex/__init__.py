"""The `codex` provider: Codex's CLI as `codex app-server`."""

from hive_codex.provider import Codex

__all__ = ["Codex"]
