"""Starting and ending runs, and who may."""

from hive.domain.callers import Caller
from hive.domain.progress.events import (
    RunContinued,
    RunDescribed,
    RunDismissed,
    RunEnded,
    RunStarted,
    RunSummarised,
)
from hive.domain.progress.model import MOST_RUNS, Outcome, Run, Source, StopReason
from hive.domain.progress.requests import Finish, NewRun
from hive.domain.progress.ticks import Tick
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.domain.subjects import LOCAL
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, TooMany
from hive.times import MINUTE

MOST_OPEN_EACH = 5
_NAMES = {"assistant": "Hive Assistant", "api": "Script"}


def enabled(state: State) -> bool:
    return Settings(state).on("general.progressPanel")


def progress_hint(state: State) -> str | None:
    """The line of a session's instructions that asks for progress reports."""
    if not (enabled(state) and Settings(state).on("general.progressCommands")):
        return None
    return (
        "Run a command likely to take over 30 seconds as: "
        'hive-progress --title "what and why" -- COMMAND'
    )


def source_of(caller: Caller) -> Source:
    return "agent" if caller.agent else "assistant" if caller.role == "assistant" else "api"


def may_report(caller: Caller, run: Run) -> bool:
    source = source_of(caller)
    return source == "api" or (run.source, run.agent) == (source, caller.agent)


def require_open(run: Run) -> None:
    if run.outcome:
        raise Conflict(f"This run has already ended ({run.outcome}).")


def start_run(tx: Transaction, workspace: Workspace, new: NewRun) -> tuple[str, Tick]:
    tick = Tick(tx.now).after(new, tx.now)
    source, agent = source_of(tx.caller), workspace.agents.get(tx.caller.agent or "")
    open_runs = workspace.progress.open_runs()
    own = [run for run in open_runs if (run.source, run.agent) == (source, tx.caller.agent)]
    if len(own) >= MOST_OPEN_EACH or len(open_runs) >= MOST_RUNS:
        raise TooMany(
            f"At most {MOST_OPEN_EACH} runs can be open for one reporter, and {MOST_RUNS} in a "
            "workspace. Finish one, or end it with `hive progress dismiss`."
        )
    title, private = new.title.strip(), _titled_by_command(new)
    started = RunStarted(
        tx.new_id("run", 8),
        source,
        tx.caller.agent,
        agent.name if agent else _NAMES[source],
        agent.project if agent else None,
        agent.provider if agent else None,
        None if private else title,
        tick.total,
        tick.step,
        tick.estimate_ms,
    )
    tx.emit(workspace.id, started)
    if private or new.command:
        tx.emit(LOCAL, RunDescribed(started.run, title if private else None, new.command))
    return started.run, tick


def worth_recording(workspace: Workspace, caller: Caller, now: int) -> bool:
    """Whether this report should move `Progress.reported`."""
    agent = caller.agent
    return agent is not None and now - workspace.progress.reported.get(agent, 0) >= MINUTE


def continue_run(tx: Transaction, workspace: Workspace, run: str) -> None:
    if run in workspace.progress.runs and worth_recording(workspace, tx.caller, tx.now):
        tx.emit(workspace.id, RunContinued(run))


def finish_run(tx: Transaction, workspace: Workspace, run: Run, tick: Tick, end: Finish) -> None:
    require_open(run)
    outcome: Outcome = "stopped" if end.stopped else "passed" if end.ok else "failed"
    reason: StopReason | None = "interrupted" if end.stopped else None
    tx.emit(workspace.id, RunEnded(run.id, outcome, reason, end.exit_code, tick.total, tick.step))
    if end.summary or end.log_path:
        tx.emit(LOCAL, RunSummarised(run.id, end.summary, end.log_path))


def stop_run(
    tx: Transaction, workspace: Workspace, run: Run, tick: Tick | None, reason: StopReason
) -> None:
    if run.outcome is None:
        reached = tick or run
        tx.emit(
            workspace.id, RunEnded(run.id, "stopped", reason, None, reached.total, reached.step)
        )


def dismiss_run(tx: Transaction, workspace: Workspace, run: Run, tick: Tick | None) -> None:
    stop_run(tx, workspace, run, tick, "dismissed")
    if not run.dismissed:
        tx.emit(workspace.id, RunDismissed(run.id))


def close_runs(tx: Transaction) -> None:
    """Ticks die with the daemon, so no run outlives it."""
    for workspace in tx.state.hosted():
        for run in workspace.progress.open_runs():
            stop_run(tx, workspace, run, None, "hive-stopped")


def _titled_by_command(new: NewRun) -> bool:
    if new.title_from_command is not None:
        return new.title_from_command
    title, command = new.title.strip().rstrip("…."), (new.command or "").strip().rstrip("….")
    return bool(command) and (command.startswith(title) or title.startswith(command))
