"""Metrics on disk: a file for each hour of each run of the daemon. Losing one harms nothing."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from hive.times import DAY, HOUR

Key = tuple[str, str, str, str, str, str]
"""The kind, workspace, project, role, label and mode. An empty string is none."""
Row = list[float]

KEPT = 30 * DAY
MOST_BYTES = 16 * 2**20
_MOST_STRETCHES = 1000

logger = logging.getLogger(__name__)


class MetricFiles:
    def __init__(self, folder: Path, run: int) -> None:
        self._folder, self._run = folder, run
        self._pruned: int | None = None
        coverage = _load(folder / "coverage.json") or {}
        self.stretches: list[list[int]] = coverage.get("stretches", [])
        """When Hive was recording."""
        self.evicted_through: int = coverage.get("evictedThrough", 0)

    def write(self, hour: int, rows: dict[Key, Row]) -> None:
        try:
            self._folder.mkdir(exist_ok=True)
            if rows:
                _store(self._file(hour), list(rows.items()))
            if self._pruned != hour:
                self._prune(hour)
            coverage = {"stretches": self.stretches, "evictedThrough": self.evicted_through}
            _store(self._folder / "coverage.json", coverage)
        except OSError as error:
            logger.warning("Metrics were not saved: %s", error)

    def read(
        self, hours: range, current_hour: int, current: dict[Key, Row]
    ) -> Iterator[tuple[int, Key, Row]]:
        for hour, file in self._files():
            if hour in hours and file != self._file(current_hour):
                yield from ((hour, tuple(key), row) for key, row in _load(file) or ())
        if current_hour in hours:
            yield from ((current_hour, key, row) for key, row in current.items())

    def _file(self, hour: int) -> Path:
        return self._folder / f"{hour}-{self._run}.json"

    def _files(self) -> list[tuple[int, Path]]:
        named = ((file.name.partition("-")[0], file) for file in self._folder.glob("*-*.json"))
        return sorted((int(hour), file) for hour, file in named if hour.isdecimal())

    def _prune(self, current: int) -> None:
        self._pruned, oldest, size = current, current * HOUR - KEPT, 0
        for hour, file in reversed(self._files()):
            size += file.stat().st_size
            if hour * HOUR < oldest:
                file.unlink()
            elif size > MOST_BYTES:
                self.evicted_through = max(self.evicted_through, (hour + 1) * HOUR)
                file.unlink()
        kept = self.stretches[-_MOST_STRETCHES:]
        self.stretches = [[max(start, oldest), end] for start, end in kept if end >= oldest]


def _store(file: Path, value: object) -> None:
    """It runs between requests, so it does not wait for the disk."""
    (draft := file.with_name("draft")).write_bytes(orjson.dumps(value))
    draft.replace(file)


def _load(file: Path) -> Any:
    try:
        return orjson.loads(file.read_bytes())
    except (OSError, ValueError):
        return None
