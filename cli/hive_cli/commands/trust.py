import os
from pathlib import Path
from typing import Annotated, Any

import typer

from hive_cli.declare import command, group
from hive_cli.invocation import Invocation

app = group(
    "trust",
    "Let a folder's own configuration (hooks, MCP servers, plugins) run code.",
    default="add",
    argument=True,
)

Folder = Annotated[Path, typer.Argument(metavar="[DIR]", help="Default: this one.")]


@command(app)
def add(hive: Invocation, folder: Folder = Path()) -> None:
    """Trust a folder: `hive trust [DIR]`. A project's trust covers its agents' worktrees."""

    def render(done: Any) -> None:
        start = "Trusted" if done["changed"] else "Already trusted:"
        hive.out.line(f"{start} {done['path']}. Its hooks, MCP servers and plugins may run.")

    hive.out.reply(hive.api.post("/trust", {"path": os.path.abspath(folder)}), render)


@command(app, "list")
def list_trusted(hive: Invocation) -> None:
    """List the trusted folders."""

    def render(folders: Any) -> None:
        rows = ((each["path"], hive.out.when(each["since"])) for each in folders)
        hive.out.table(("folder", "since"), rows, "No folder is trusted.")

    hive.out.reply(hive.api.get("/trust"), render)


@command(app)
def revoke(hive: Invocation, folder: Folder = Path()) -> None:
    """Take a folder's trust back. A running turn ends as it began."""
    reply = hive.api.delete("/trust", path=os.path.abspath(folder))
    hive.out.reply(reply, lambda done: hive.out.line(f"{done['path']} is no longer trusted."))
