"""What running providers have reported of themselves. It is live, and never in the log."""

from dataclasses import asdict
from typing import Any

from hive.runtime.provider import Capabilities

_LISTS = ("models", "commands", "skills", "subagents", "mcpServers")
_NOTHING = {"model": None} | dict.fromkeys(_LISTS, ())


class Reports:
    def __init__(self) -> None:
        self._by_conversation: dict[str, dict[str, Any]] = {}
        self.models: dict[str, Any] = {}
        """The latest recommended models, by provider."""

    def add(self, conversation: str, provider: str, update: Capabilities) -> None:
        fields = asdict(update)
        fields["mcpServers"] = fields.pop("mcp_servers")
        known = self._by_conversation.setdefault(conversation, dict(_NOTHING))
        known.update((name, value) for name, value in fields.items() if value is not None)
        if update.models:
            self.models[provider] = fields["models"]

    def forget(self, conversation: str) -> None:
        self._by_conversation.pop(conversation, None)

    def of(self, conversation: str) -> dict[str, Any] | None:
        return self._by_conversation.get(conversation)
