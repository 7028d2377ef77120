"""Adds up the hours of a range into the Agent API's report."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from hive.runtime.metric_files import Key, Row
from hive.runtime.metrics import FIELDS
from hive.times import DAY, HOUR, iso

Json = dict[str, Any]
Measured = tuple[int, Key, Row]

NOT_MEASURED = [
    "Tokens for guidance, tools or skills: Hive estimates none.",
    "The length and duration of a streamed reply, such as the event stream.",
    "A provider's own tools, and other MCP servers.",
    "Chats' usage, and the usage of sessions under `hive agents exec`.",
]
_SERIES = ("api", "mcp", "guidance", "catalog")
_LABELS = {"api": "route", "mcp": "tool", "guidance": "provider", "refused": "reason"}
_TREND = {
    "api": {"count": "requests"} | {name: name for name in FIELDS["api"]},
    "mcp": {"count": "toolCalls", "chars": "toolChars"},
    "guidance": {"count": "launches", "guidanceBytes": "guidanceBytes"},
}
_MOST_POINTS = 200


@dataclass(frozen=True, slots=True)
class Selection:
    workspace: str
    project: str | None
    """None for all, and empty for the workspace's own work."""
    role: str | None
    provider: str | None

    def takes(self, key: Key) -> bool:
        kind, workspace, project, role, label, _ = key
        return (
            workspace == self.workspace
            and self.project in (None, project)
            and self.role in (None, role)
            and (kind != "guidance" or self.provider in (None, label))
        )


class Totals:
    """Reads the rows once, keeping a sum for each series and for each hour."""

    def __init__(self, rows: Iterable[Measured], selection: Selection) -> None:
        self._series: dict[Key, Row] = {}
        self._hours: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(int))
        self._workspace = selection.workspace
        for hour, key, row in rows:
            if selection.takes(key):
                sums = dict(zip(("count", *FIELDS[key[0]]), row, strict=False))
                for field, name in _TREND.get(key[0], {}).items():
                    self._hours[hour][name] += sums[field]
            elif key[1] or selection.role not in (None, key[3]):
                continue
            self._series[key] = _merged(key[0], self._series.get(key), row)

    def projects(self) -> list[str]:
        return sorted({key[2] for key in self._series if key[2]})

    def part(self, project: str) -> Json:
        return {kind: self._rows(kind, self._workspace, project) for kind in _SERIES}

    def app(self) -> Json:
        """What belongs to no workspace."""
        return {kind: self._rows(kind, "", "") for kind in ("refused", "api")}

    def requests(self, route: str) -> int:
        return int(sum(row[0] for key, row in self._series.items() if key[4] == route))

    def dropped(self, *, tracked: bool) -> int:
        lost = ((key, row) for key, row in self._series.items() if key[0] == "dropped")
        return int(sum(row[0] for key, row in lost if bool(key[1]) == tracked))

    def trend(self, start: int, end: int, stretches: list[list[int]]) -> Json:
        step = HOUR if end - start <= 2 * DAY else DAY
        names = [name for each in _TREND.values() for name in each.values()]
        points = []
        for begins in range(start - start % step, end + 1, step)[-_MOST_POINTS:]:
            hours = [self._hours.get(at // HOUR, {}) for at in range(begins, begins + step, HOUR)]
            seen = _within(stretches, max(start, begins), min(end, begins + step))
            sums = {name: sum(each.get(name, 0) for each in hours) for name in names}
            points.append({"start": iso(begins), "observedMs": _length(seen)} | sums)
        return {"trend": points, "trendStep": "hour" if step == HOUR else "day"}

    def _rows(self, kind: str, workspace: str, project: str) -> list[Json]:
        own = (key for key in self._series if key[:3] == (kind, workspace, project))
        return [_view(key, self._series[key]) for key in sorted(own)]


def coverage(stretches: list[list[int]], evicted: int, start: int, end: int) -> Json:
    seen = _within(stretches, max(start, evicted), end)
    view = {
        "rangeMs": end - start,
        "observedMs": _length(seen),
        "observedSince": iso(seen[0][0]) if seen else None,
        "stretches": [{"from": iso(first), "to": iso(last)} for first, last in seen],
    }
    return view | {"evictedThrough": iso(evicted)} if evicted > start else view


def _within(stretches: list[list[int]], start: int, end: int) -> list[tuple[int, int]]:
    cut = ((max(first, start), min(last, end)) for first, last in stretches)
    return [(first, last) for first, last in cut if first <= last]


def _length(stretches: list[tuple[int, int]]) -> int:
    return sum(last - first for first, last in stretches)


def _merged(kind: str, known: Row | None, row: Row) -> Row:
    if known is None:
        return row
    longest = len(FIELDS[kind]) + 2
    pairs = enumerate(zip(known, row, strict=True))
    return [max(pair) if place == longest else sum(pair) for place, pair in pairs]


def _view(key: Key, row: Row) -> Json:
    kind, _, _, role, label, mode = key
    labels = {_LABELS.get(kind, ""): label, "role": role, "mode": mode}
    view: Json = {name: value for name, value in labels.items() if value}
    view |= zip(("count", *FIELDS[kind]), row, strict=False)
    if timing := row[len(FIELDS[kind]) + 1 :]:
        total, longest, *histogram = timing
        view |= {"totalMs": round(total, 3), "maxMs": round(longest, 3), "histogram": histogram}
    return view
