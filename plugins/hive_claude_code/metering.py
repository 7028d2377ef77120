"""What a turn's messages say of its requests and its context."""

from typing import Any

from hive.plugin import Usage

_CONTEXT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_CACHE_SECONDS = {"ephemeral_5m_input_tokens": 300, "ephemeral_1h_input_tokens": 3600}


class Meter:
    def __init__(self) -> None:
        self._requests: set[str] = set()
        self._usage = Usage()

    def note(self, message: dict[str, Any]) -> None:
        match message:
            case {"message": {"model": "<synthetic>"}} | {"parent_tool_use_id": str()}:
                pass
            case {"type": "assistant", "message": {"id": str(request), "usage": dict(used)}}:
                self._requests.add(request)
                self._usage["contextTokens"] = sum(used.get(name) or 0 for name in _CONTEXT)
                for name, seconds in _CACHE_SECONDS.items():
                    if (used.get("cache_creation") or {}).get(name):
                        self._usage["cacheTtlSeconds"] = seconds
            case {"subtype": "compact_boundary", "compact_metadata": dict(done)}:
                self._usage.setdefault("compactions", []).append(
                    {
                        "trigger": done.get("trigger"),
                        "preTokens": done.get("pre_tokens"),
                        "postTokens": done.get("post_tokens"),
                    }
                )

    def take(self, result: dict[str, Any], model: str | None) -> Usage:
        usage, self._usage = self._usage, Usage()
        usage["requests"], self._requests = len(self._requests), set()
        if window := (result.get("modelUsage") or {}).get(model, {}).get("contextWindow"):
            usage["contextWindow"] = window
        return usage
