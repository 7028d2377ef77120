from hive.domain.progress.model import MOST_RUNS, Outcome, Run, RunText, Source, StopReason
from hive.domain.state import Local, State
from hive.domain.subjects import LocalEvent, WorkspaceEvent
from hive.domain.workspace import Workspace
from hive.log.events import Record, event
from hive.times import millis


def _heard(workspace: Workspace, run: Run, record: Record) -> None:
    if run.agent and record.actor.get("id") == run.agent:
        workspace.progress.reported[run.agent] = millis(record.at)


@event("progress.started", text=("title",))
class RunStarted(WorkspaceEvent):
    run: str
    source: Source
    agent: str | None
    agent_name: str
    project: str | None
    provider: str | None
    title: str | None
    total: int | None
    step: int | None
    expected_ms: int | None

    def fold(self, state: State, record: Record) -> None:
        runs = state.workspaces[record.subject].progress.runs
        if len(runs) >= MOST_RUNS:
            oldest = next(run.id for run in runs.values() if run.outcome)
            del runs[oldest]
            state.local.run_texts.pop(oldest, None)
        super().fold(state, record)

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.progress.runs[self.run] = run = Run(
            self.run,
            self.source,
            self.agent,
            self.agent_name,
            self.project,
            self.provider,
            self.title,
            self.total,
            self.step,
            self.expected_ms,
            millis(record.at),
        )
        _heard(workspace, run, record)


@event("progress.continued")
class RunContinued(WorkspaceEvent):
    """Its agent is still reporting. At most one a minute, for the rules that depend on that."""

    run: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        _heard(workspace, workspace.progress.runs[self.run], record)


@event("progress.ended")
class RunEnded(WorkspaceEvent):
    run: str
    outcome: Outcome
    stop_reason: StopReason | None
    exit_code: int | None
    total: int | None
    step: int | None

    def apply(self, workspace: Workspace, record: Record) -> None:
        run = workspace.progress.runs[self.run]
        run.outcome, run.stop_reason, run.exit_code = self.outcome, self.stop_reason, self.exit_code
        run.total, run.step, run.finished_at = self.total, self.step, millis(record.at)
        _heard(workspace, run, record)


@event("progress.dismissed")
class RunDismissed(WorkspaceEvent):
    run: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.progress.runs[self.run].dismissed = True


@event("progress.described", text=("title", "command"))
class RunDescribed(LocalEvent):
    run: str
    title: str | None
    command: str | None

    def apply(self, local: Local, record: Record) -> None:
        local.run_texts[self.run] = RunText(self.title, self.command)


@event("progress.summarised", text=("summary", "log_path"))
class RunSummarised(LocalEvent):
    run: str
    summary: str | None
    log_path: str | None

    def apply(self, local: Local, record: Record) -> None:
        text = local.run_texts.setdefault(self.run, RunText())
        text.summary, text.log_path = self.summary, self.log_path
