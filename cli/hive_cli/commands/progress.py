import time
from typing import Annotated, Any

import typer

from hive.errors import NotFound
from hive.times import iso, wall_clock
from hive_cli.client import path
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation
from hive_cli.progress_view import bars, remark, steps

app = group("progress", "Long runs, with bars and the time left.", default="list")

RunId = Annotated[str, typer.Argument(metavar="ID")]

_REDRAW_SECONDS = 0.25


@command(app, "list")
def list_runs(
    hive: Invocation,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep the bars up when no run is open.")
    ] = False,
    once: Annotated[bool, typer.Option("--once", help="Print once and end.")] = False,
) -> None:
    """List the runs, newest first. A terminal gets live bars until no run is open."""
    out = hive.out
    if out.terminal and not out.machine:
        _show_bars(hive, follow=follow, once=once)
        return
    if follow:
        raise typer.BadParameter("--follow needs a terminal. Use `hive events` in a script.")

    def render(listing: Any) -> None:
        rows = (
            (run["id"], run["state"], run["agentName"], run["title"], steps(run))
            for run in listing["runs"]
        )
        out.table(("id", "state", "by", "title", "steps"), rows)

    if out.machine and not out.whole_reply:
        out.data(hive.api.read("/progress")["runs"], render)
    else:
        out.reply(hive.api.get("/progress"), render)


@command(app)
def show(hive: Invocation, run: RunId) -> None:
    """Show one run. The user also gets its command line, step, summary and log."""
    listed = hive.api.read("/progress", details=True)["runs"]
    if (found := next((each for each in listed if each["id"] == run.lower()), None)) is None:
        raise NotFound(f'Unknown progress run "{run}". `hive progress` lists them.')
    facts = {
        "Title": found["title"],
        "By": found["agentName"],
        "State": f"{found['state']}: {remark(found, wall_clock())}",
        "Steps": steps(found),
        "Started": hive.out.clock(iso(found["startedAt"])),
        "Command": found.get("command"),
        "Exit code": found["exitCode"],
        "Summary": found.get("summary"),
        "Log": found.get("logPath"),
    }
    hive.out.data(found, lambda _: hive.out.fields(facts.items()))


@command(app)
def dismiss(hive: Invocation, run: RunId) -> None:
    """End a run that will not report again, and put it among the recent ones."""
    reply = hive.api.post(path("progress", run.lower(), "dismiss"))
    hive.out.reply(reply, lambda _: hive.out.line(f"Dismissed {run}."))


def _show_bars(hive: Invocation, *, follow: bool, once: bool) -> None:
    def read() -> Any:
        return hive.api.read("/progress", details=True)

    def going_on(listing: Any) -> bool:
        return follow or any(run["state"] == "running" for run in listing["runs"])

    if once or not going_on(listing := read()):
        hive.out.draw(bars(read(), wall_clock()))
        return
    hive.process.require_own()
    from rich.console import Console
    from rich.live import Live

    with Live(console=Console(markup=False, emoji=False), auto_refresh=False) as live:
        while True:
            live.update(bars(listing, wall_clock()), refresh=True)
            if not going_on(listing):
                return
            time.sleep(_REDRAW_SECONDS)
            listing = read()
