from typing import Any, cast

from hive.domain.conversations.model import Usage


def add_usage(total: Usage, more: Usage) -> None:
    """Count one more model call in a turn's use."""
    sums = cast(dict[str, Any], total)
    for name, value in more.items():
        sums[name] = value if name == "model" else sums.get(name, 0) + value
