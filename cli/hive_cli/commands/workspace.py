import os
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer

from hive.domain.wording import counted
from hive_cli.client import given
from hive_cli.declare import QUEUED, Yes, command, group
from hive_cli.invocation import Invocation

app = group("workspace", "The workspaces, and which node is the home of each.", default="list")


@command(app, "list")
def list_workspaces(hive: Invocation) -> None:
    """List the workspaces."""

    def render(rows: Any) -> None:
        # In a cluster, each has its home too.
        shown = [each for each in ("name", "path", "home") if rows and each in rows[0]]
        cells = ([row[each] for each in shown] for row in rows)
        hive.out.table(shown, cells, "No workspace yet. Make one with `hive init`.")

    hive.out.reply(hive.api.get("/workspaces"), render)


@command(app, in_place=True)
def adopt(
    hive: Invocation,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="This machine's copy of its folder.")
    ],
    force: Annotated[bool, typer.Option("--force", help="Even if its home is away.")] = False,
    yes: Yes = False,
) -> None:
    """Make this node a workspace's home. Its agents are stopped, and no files are copied."""
    reply = hive.api.post("/workspace/adopt", {"path": os.path.abspath(folder), "force": force})
    hive.out.reply(
        reply, lambda moved: hive.out.line(f"{moved['name']} is now here, at {moved['path']}.")
    )


@command(app)
def outside(hive: Invocation) -> None:
    """List the changes that a forced adoption or a restore left outside the board."""

    def render(rows: Any) -> None:
        cells = (
            (e["command"], hive.out.when(e["at"]), e["node"], e["by"], e["state"], e["summary"])
            for e in rows
        )
        hive.out.table(
            ("command", "when", "node", "by", "state", "what"), cells, "Nothing is outside."
        )

    hive.out.reply(hive.api.get("/workspace/outside"), render)


@command(app)
def resubmit(
    hive: Invocation,
    commands: Annotated[
        list[str] | None, typer.Argument(help="Default: all that are open.")
    ] = None,
) -> None:
    """Make those card changes again. A card that was created there gets a new number."""

    def render(done: Any) -> None:
        later = " They are queued until the home is back." if done["queued"] else ""
        hive.out.line(f"Resubmitted {counted(len(done['requests']), 'change')}.{later}")

    reply = hive.api.post("/workspace/resubmit", given(commands=commands))
    hive.out.reply(reply, render)
    if orjson.loads(reply)["queued"]:
        raise typer.Exit(QUEUED)
