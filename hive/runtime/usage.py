from typing import Any, cast

from hive.domain.conversations.model import Usage


def add_usage(total: Usage, more: Usage) -> None:
    """Count one more model call in a turn's use."""
    sums = cast(dict[str, Any], total)
    for name, value in more.items():
        sums[name] = value if name == "model" else sums.get(name, 0) + value


def add_request(total: Usage, more: Usage) -> None:
    """As `add_usage`, where `more` is known to be one request's."""
    add_usage(total, more)
    total["requests"] = total.get("requests", 0) + 1
    if more:
        cached = more.get("cacheReadTokens", 0) + more.get("cacheWriteTokens", 0)
        total["contextTokens"] = more.get("inputTokens", 0) + cached
