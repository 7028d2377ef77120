"""The `opencode` and `copilot` providers: one client of the Agent Client Protocol."""

from hive_acp.copilot import Copilot
from hive_acp.opencode import OpenCode

__all__ = ["Copilot", "OpenCode"]
