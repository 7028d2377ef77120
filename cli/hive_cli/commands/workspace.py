from typing import Any

from hive_cli.declare import command, group
from hive_cli.invocation import Invocation

app = group("workspace", "The node's workspaces.", default="list")


@command(app, "list")
def list_workspaces(hive: Invocation) -> None:
    """List the workspaces."""

    def render(rows: Any) -> None:
        cells = ((each["name"], each["path"]) for each in rows)
        hive.out.table(("name", "path"), cells, "No workspace yet. Make one with `hive init`.")

    hive.out.reply(hive.api.get("/workspaces"), render)
