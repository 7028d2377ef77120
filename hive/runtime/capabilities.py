"""What running providers have reported of themselves. It is live, and never in the log."""

from dataclasses import asdict
from typing import Any

from hive.domain.conversations.model import Conversation, Setup
from hive.runtime.provider import Capabilities

_LISTS = ("models", "commands", "skills", "subagents", "mcpServers")
_NOTHING = {"model": None} | dict.fromkeys(_LISTS, ())


class Reports:
    def __init__(self) -> None:
        self._by_conversation: dict[str, tuple[Setup, dict[str, Any]]] = {}
        self.models: dict[str, Any] = {}
        """The latest recommended models, by provider."""

    def add(self, conversation: Conversation, update: Capabilities) -> None:
        fields = asdict(update)
        fields["mcpServers"] = fields.pop("mcp_servers")
        known = self.of(conversation) or _NOTHING
        told = {name: value for name, value in fields.items() if value is not None}
        self._by_conversation[conversation.id] = (conversation.in_force, known | told)
        if update.models:
            self.models[conversation.in_force.provider] = fields["models"]

    def forget(self, conversation: str) -> None:
        self._by_conversation.pop(conversation, None)

    def of(self, conversation: Conversation) -> dict[str, Any] | None:
        """None until its provider has started under its present configuration."""
        setup, known = self._by_conversation.get(conversation.id, (None, None))
        return known if setup == conversation.in_force else None
