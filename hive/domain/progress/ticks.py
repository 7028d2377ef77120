"""Where an open run has got to. It is never logged, so it costs no write."""

from dataclasses import dataclass, replace
from typing import Literal

from hive.domain.progress.requests import Report
from hive.errors import Conflict, Invalid
from hive.times import MINUTE

_SLACK = 2 * MINUTE
_QUIET_WITHOUT_ESTIMATE = 10 * MINUTE


@dataclass(frozen=True, slots=True)
class Tick:
    at: int
    total: int | None = None
    step: int | None = None
    step_name: str | None = None
    estimate_ms: int | None = None
    """The time that was left at `at`."""
    waiting: str | None = None
    waiting_since: int | None = None
    agent_stopped: bool = False

    def after(self, report: Report, now: int) -> "Tick":
        if report.total is not None and self.total is not None:
            raise Conflict(f"This run's total is already {self.total}, and can't change.")
        total = report.total or self.total
        if total and report.step and report.step > total:
            raise Invalid(f"step: {report.step} is past the total of {total}.")
        step = self.step if report.step is None else report.step
        waiting = self.waiting if report.waiting is None else report.waiting.strip() or None
        return replace(
            self,
            at=now,
            total=total,
            step=min(step or 0, total) if total else step,
            step_name=self.step_name if report.step_name is None else report.step_name or None,
            estimate_ms=self.left(now) if report.estimate_ms is None else round(report.estimate_ms),
            waiting=waiting,
            waiting_since=(self.waiting_since or now) if waiting else None,
            agent_stopped=False,
        )

    def left(self, now: int) -> int | None:
        """Negative once it is late. The clock stands still while the run waits."""
        if self.estimate_ms is None or self.waiting:
            return self.estimate_ms
        return self.estimate_ms - (now - self.at)

    @property
    def stale_at(self) -> int | None:
        if self.waiting:
            return None
        if self.estimate_ms is None:
            return self.at + _QUIET_WITHOUT_ESTIMATE
        steps_left = max(1, self.total - (self.step or 0)) if self.total else 1
        return self.at + max(0, self.estimate_ms) // steps_left + _SLACK

    def stale_reason(self, now: int) -> Literal["agent-stopped", "quiet"] | None:
        if self.agent_stopped:
            return "agent-stopped"
        return "quiet" if self.stale_at is not None and now >= self.stale_at else None
