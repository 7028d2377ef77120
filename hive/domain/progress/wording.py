from typing import Any

from hive.times import MINUTE, SECOND, span


def time_left(left: int) -> str:
    if left >= SECOND:
        return f"about {span(left + MINUTE // 2 if left >= MINUTE else left)} left"
    return "finishing" if left > -MINUTE else "longer than expected"


def in_words(status: dict[str, Any]) -> str:
    """An agent's open run in a few words: `e2e 4/12, about 6 min left`."""
    steps = f" {status['step']}/{status['total']}" if "total" in status else ""
    if "stale" in status:
        return f"{status['title']}{steps}, stale"
    if "waiting" in status:
        return f"{status['title']}{steps}, waiting"
    return f"{status['title']}{steps}" + (
        f", {time_left(status['etaMs'])}" if "etaMs" in status else ""
    )
