"""Progress runs as bars."""

from typing import TYPE_CHECKING, Any

from hive.domain.progress.wording import time_left
from hive.times import span
from hive_cli.output import one_line

if TYPE_CHECKING:
    from rich.console import RenderableType

_BAR, _PULSE, _PULSE_MS = 16, 4, 250
_STYLES = {"running": "cyan", "stale": "yellow", "passed": "green", "failed": "red"}
_STOPS = {
    "interrupted": "stopped",
    "no-report": "ended without a report",
    "dismissed": "dismissed",
    "hive-stopped": "ended when Hive stopped",
    "turned-off": "ended when progress was turned off",
}


def steps(run: Any) -> str:
    return f"{run['step']}/{run['total']}" if run["total"] else ""


def remark(run: Any, now: int) -> str:
    took = span((run["finishedAt"] or now) - run["startedAt"])
    match run["state"]:
        case "stopped":
            return _STOPS[run["stopReason"]]
        case "passed":
            return f"passed in {took}"
        case "failed":
            return f"failed after {took}" + (f": {run['summary']}" if run.get("summary") else "")
        case "stale" if run["staleReason"] == "agent-stopped":
            return "its agent stopped"
        case "stale":
            return f"no report for {span(now - run['updatedAt'])}"
    if run["waiting"]:
        return f"{run.get('waitingFor', 'waiting')} ({span(now - run['waitingSince'])})"
    left = _left(run, now)
    return ", ".join(filter(None, [took if left is None else time_left(left), run.get("stepName")]))


def bars(listing: Any, now: int) -> "RenderableType":
    from rich.table import Table
    from rich.text import Text

    if not listing["enabled"]:
        return Text(
            "Progress is off. Turn it on with `hive settings set general.progressPanel on`."
        )
    if not listing["runs"]:
        return Text("No runs yet. Report one with `hive-progress -- COMMAND`.")
    table = Table.grid(padding=(0, 1), expand=True)
    for ratio in (None, None, 2, None, None, 3):
        table.add_column(no_wrap=True, ratio=ratio, max_width=None if ratio else _BAR)
    for run in sorted(
        listing["runs"], key=lambda each: (bool(each["finishedAt"]), each["dismissed"])
    ):
        table.add_row(
            Text(run["id"], "dim"),
            Text(one_line(run["agentName"])),
            Text(one_line(run["title"]), "bold"),
            Text(_bar(run, now), _STYLES.get(run["state"], "dim")),
            Text(steps(run)),
            Text(one_line(remark(run, now))),
            style="dim" if run["dismissed"] else None,
        )
    return table


def _left(run: Any, now: int) -> int | None:
    return None if run["estimateMs"] is None else int(run["updatedAt"] + run["estimateMs"] - now)


def _bar(run: Any, now: int) -> str:
    if run["waiting"]:
        return "╱" * _BAR  # noqa: RUF001
    if run["state"] == "passed":
        return "█" * _BAR
    if run["total"]:
        return ("█" * int(_BAR * run["step"] / run["total"])).ljust(_BAR, "░")
    if run["state"] != "running":
        return "░" * _BAR
    start = now // _PULSE_MS % _BAR
    return "".join("█" if (cell - start) % _BAR < _PULSE else "░" for cell in range(_BAR))
