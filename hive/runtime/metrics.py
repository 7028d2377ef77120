"""Counts requests, tool calls and launches by the hour. It has no timer, and keeps no text."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

import trio

from hive.domain.agents.model import Agent
from hive.domain.settings.values import SettingChanged, Settings
from hive.engine.engine import Engine
from hive.log.events import Record
from hive.runtime.metric_files import Key, MetricFiles, Row
from hive.times import HOUR, MINUTE

BOUNDS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000)
OTHER = "(other)"
MOST_SERIES = 2000
"""In one hour. Further ones are counted as dropped."""
_SAVE_EVERY = MINUTE

FIELDS = {
    "api": ("failed", "cancelled", "requestBytes", "responseBytes"),
    "mcp": ("failed", "chars", "bytes"),
    "catalog": ("tools", "toolsBytes"),
    "guidance": (
        *("guidanceBytes", "guidanceChars", "roleBytes", "roleChars", "customBytes"),
        *("customChars", "skills", "skillsUnmeasured"),
    ),
    "refused": (),
    "dropped": (),
}
"""A row holds a count, these sums, and if it is timed: totalMs, maxMs and the histogram."""


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class Metrics:
    def __init__(self, engine: Engine, folder: Path) -> None:
        self._engine = engine
        self._saved_at = now = engine.now()
        self.files = MetricFiles(folder, now)
        self.recording = False
        self.in_flight = 0
        self._hour = now // HOUR
        self._rows: dict[Key, Row] = {}
        self._follow_setting()
        engine.listen(self._committed)

    async def run(self) -> None:
        try:
            await trio.sleep_forever()
        finally:
            self._save(self._engine.now())

    def add(self, key: Key, amounts: Sequence[float] = (), ms: float | None = None) -> None:
        if not self.recording:
            return
        now = self._engine.now()
        if now - self._saved_at >= _SAVE_EVERY or now // HOUR != self._hour:
            self._save(now)
        if (row := self._rows.get(key)) is None:
            if len(self._rows) >= MOST_SERIES:
                key, amounts, ms = ("dropped", key[1], key[2], key[3], "", ""), (), None
            size = 1 + len(amounts) + (0 if ms is None else 3 + len(BOUNDS))
            row = self._rows.setdefault(key, [0] * size)
        row[0] += 1
        for place, amount in enumerate(amounts, 1):
            row[place] += amount
        if ms is not None:
            place = len(amounts) + 1
            row[place] += ms
            row[place + 1] = max(row[place + 1], ms)
            row[place + 2 + bisect_left(BOUNDS, ms)] += 1

    def launch(
        self, workspace: str, agent: Agent, guidance: str, index: str, revisions: list[str]
    ) -> None:
        """The Assistant's text is its role; the index of a workspace's own skills is custom."""
        texts = (guidance, "", index) if agent.project else ("", guidance, index)
        sizes = [size for text in texts for size in (len(text.encode()), utf16_length(text))]
        role = "agent" if agent.project else "assistant"
        key = ("guidance", workspace, agent.project, role, agent.provider, "")
        self.add(key, (*sizes, len(revisions), revisions.count("")))

    def stretches(self) -> list[list[int]]:
        if self.recording:
            self.files.stretches[-1][1] = self._engine.now()
        return self.files.stretches

    def rows(self, start: int, end: int) -> Iterator[tuple[int, Key, Row]]:
        """Of every hour that the range touches. The iterator may be used in a thread."""
        current = {key: list(row) for key, row in self._rows.items()}
        return self.files.read(range(start // HOUR, end // HOUR + 1), self._hour, current)

    def _save(self, now: int) -> None:
        self.stretches()
        self.files.write(self._hour, self._rows)
        self._saved_at = now
        if now // HOUR != self._hour:
            self._hour, self._rows = now // HOUR, {}

    def _committed(self, records: list[Record]) -> None:
        if any(isinstance(each.event, SettingChanged) for each in records):
            self._follow_setting()

    def _follow_setting(self) -> None:
        wanted = Settings(self._engine.state).on("sessions.recordPerformance")
        stretches = self.stretches()
        if wanted and not self.recording:
            stretches.append([self._engine.now()] * 2)
        self.recording = wanted
