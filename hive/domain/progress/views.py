"""Runs in the Agent API's shapes. Only `private_view` has the command line."""

from typing import Any

from hive.domain.progress.model import Run, RunText
from hive.domain.progress.ticks import Tick
from hive.domain.state import State
from hive.domain.workspace import Workspace

Json = dict[str, Any]


def public_view(workspace: Workspace, run: Run, tick: Tick | None, now: int) -> Json:
    """`tick` is None for a run from before the daemon started."""
    live = tick if run.outcome is None else None
    stale, reached = live and live.stale_reason(now), live or run
    estimate = live.estimate_ms if live else None
    return {
        "id": run.id,
        "source": run.source,
        "projectPath": workspace.projects[run.project].path if run.project else None,
        "agentId": run.agent,
        "provider": run.provider,
        "agentName": run.agent_name,
        "title": _title(run),
        "titleFromCommand": run.title is None,
        "total": reached.total,
        "step": reached.step,
        "estimateMs": None if estimate is None else max(0, estimate),
        "expectedMs": run.expected_ms,
        "state": run.outcome or ("stale" if stale else "running"),
        "staleReason": stale,
        "stopReason": run.stop_reason,
        "waiting": bool(live and live.waiting),
        "waitingSince": live and live.waiting_since,
        "exitCode": run.exit_code,
        "dismissed": run.dismissed or tick is None,
        "startedAt": run.started_at,
        "updatedAt": live.at if live else run.finished_at or run.started_at,
        "finishedAt": run.finished_at,
    }


def private_view(state: State, run: Run, tick: Tick | None) -> Json:
    """What the user alone sees besides."""
    text, live = state.local.run_texts.get(run.id, RunText()), None if run.outcome else tick
    return {
        "title": text.title or _title(run),
        "command": text.command,
        "stepName": live and live.step_name,
        "waitingFor": live and live.waiting,
        "summary": text.summary,
        "logPath": text.log_path,
    }


def status_view(run: Run, tick: Tick, now: int) -> Json:
    """An open run, as its agent's status shows it."""
    left = None if tick.waiting else tick.left(now)
    view = {
        "title": _title(run),
        "step": tick.step,
        "total": tick.total,
        "stepName": tick.step_name,
        "waiting": tick.waiting,
        "etaMs": None if left is None else max(0, left),
        "stale": True if tick.stale_reason(now) else None,
    }
    return {name: value for name, value in view.items() if value is not None}


def _title(run: Run) -> str:
    return "a command" if run.title is None else run.title
