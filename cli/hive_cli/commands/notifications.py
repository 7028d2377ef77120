from enum import StrEnum
from typing import Annotated, Any

import orjson
import typer

from hive_cli.client import given
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation
from hive_cli.output import Output, one_line

app = group()

_STYLES = {"success": "green", "warning": "yellow", "error": "red"}


class Level(StrEnum):
    info = "info"
    success = "success"
    warning = "warning"
    error = "error"


@command(app)
def notify(
    hive: Invocation,
    title: str,
    message: Annotated[str | None, typer.Argument(help="More text, or - for stdin.")] = None,
    level: Annotated[Level, typer.Option(case_sensitive=False)] = Level.info,
) -> None:
    """Send the user a notification."""
    body = given(title=hive.text(title), message=hive.text(message), level=level)
    hive.out.reply(hive.api.post("/notify", body), lambda _: None)


@command(app)
def notifications(
    hive: Invocation,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on printing new ones.")
    ] = False,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="A log position, a time, or an age (2h).")
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, help="Only the newest N.")] = 50,
) -> None:
    """List notifications, oldest first."""
    out = hive.out
    if not follow:
        reply = hive.api.get("/notifications", since=since, limit=limit)
        out.reply(reply, lambda notices: _print_notices(out, notices))
        return
    for batch in hive.api.batches("/notifications/stream", since=since, limit=limit):
        if out.machine:
            out.json(*batch)
        else:
            _print_notices(out, list(map(orjson.loads, batch)))


def _print_notices(out: Output, notices: list[Any]) -> None:
    if not out.terminal:
        fields = ("at", "level", "from", "title", "message")
        out.table(fields, ([notice[name] for name in fields] for notice in notices))
        return
    if not notices:
        out.line("No notifications.")
    for notice in notices:
        about = notice["chatTitle"] or (notice["from"] != "Hive" and notice["from"])
        out.text(f"{out.clock(notice['at'])}  ", "dim")
        out.text(one_line(notice["title"]), _STYLES.get(notice["level"], "bold"))
        out.line(f"  {one_line(about)}" if about else "", "dim")
        for line in (notice["message"] or "").splitlines():
            out.line(f"    {line}")
