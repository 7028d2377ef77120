from dataclasses import dataclass, field
from typing import Literal

Source = Literal["agent", "assistant", "api"]
Outcome = Literal["passed", "failed", "stopped"]
StopReason = Literal["interrupted", "no-report", "dismissed", "hive-stopped", "turned-off"]

MOST_RUNS = 30


@dataclass(slots=True)
class Run:
    id: str
    source: Source
    agent: str | None
    agent_name: str
    project: str | None
    provider: str | None
    title: str | None
    """None when its title is its command line, which stays on its node."""
    total: int | None
    step: int | None
    expected_ms: int | None
    started_at: int
    outcome: Outcome | None = None
    stop_reason: StopReason | None = None
    exit_code: int | None = None
    finished_at: int | None = None
    dismissed: bool = False


@dataclass(slots=True)
class Progress:
    runs: dict[str, Run] = field(default_factory=dict)
    """Oldest first."""
    reported: dict[str, int] = field(default_factory=dict)
    """When each agent last reported on a run, to within a minute."""

    def open_runs(self) -> list[Run]:
        return [run for run in self.runs.values() if run.outcome is None]


@dataclass(slots=True)
class RunText:
    """A reporter's own words, which can hold a secret or quote output."""

    title: str | None = None
    command: str | None = None
    summary: str | None = None
    log_path: str | None = None
