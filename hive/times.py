"""Rules count in epoch milliseconds; the log and the API spell times as RFC 3339 in UTC."""

import re
import time
from datetime import UTC, datetime

from hive.errors import Invalid

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


def iso(moment: int) -> str:
    seconds, rest = divmod(moment, 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{rest:03}Z"


def millis(text: str) -> int:
    """A time without a zone is local."""
    return round(datetime.fromisoformat(text).astimezone(UTC).timestamp() * 1000)


def parse_when(text: str, now: int) -> int | str:
    """A log position as a number, or a time or an age (`2h`) as the log spells times."""
    text = text.strip()
    if re.fullmatch(r"[0-9]{1,18}", text):
        return int(text)
    if age := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([smhdw])", text.lower()):
        return iso(max(0, now - round(float(age[1]) * _UNITS[age[2]])))
    try:
        return iso(max(0, millis(text.upper())))
    except (ValueError, OverflowError):
        raise Invalid(
            f'"{text}" is not a log position (120), an age (90s, 15m, 2h, 3d) '
            "or a time (2027-01-02, 2027-01-02T14:30)."
        ) from None


def span(length: int) -> str:
    """A length of time in rough words: `40 min`, `2 h`."""
    if length < MINUTE:
        return f"{max(0, length) // SECOND} s"
    if length < HOUR:
        return f"{length // MINUTE} min"
    if length < 2 * DAY:
        hours, minutes = divmod(length // MINUTE, 60)
        return f"{hours} h {minutes} min" if minutes else f"{hours} h"
    return f"{length // DAY} days"
