import os
from typing import Annotated, Any

import typer

from hive_cli.client import HERE, path
from hive_cli.declare import ProjectOption, Yes, command, group
from hive_cli.invocation import Invocation

app = group("worktrees", "Agents' git worktrees. They outlast their agents.", default="list")


@command(app, "list")
def list_worktrees(hive: Invocation, project: ProjectOption = None) -> None:
    """List a project's worktrees."""

    def render(rows: Any) -> None:
        cells = ((e["branch"], e["agent"], _condition(e), e["path"]) for e in rows)
        hive.out.table(("branch", "agent", "state", "path"), cells, "No worktrees.")

    hive.out.reply(hive.api.get(path("projects", project or HERE, "worktrees")), render)


@command(app)
def remove(
    hive: Invocation,
    worktree: Annotated[str, typer.Argument(help="Its folder, that folder's name, or its branch.")],
    project: ProjectOption = None,
    yes: Yes = False,
) -> None:
    """Remove a worktree that no agent uses. One that is dirty or unmerged is refused."""
    hive.confirm(f"Remove the worktree {worktree}, with the files that git ignores in it?", yes)
    named = (
        os.path.realpath(worktree) if os.sep in worktree and os.path.isdir(worktree) else worktree
    )
    reply = hive.api.delete(path("projects", project or HERE, "worktrees"), worktree=named)
    hive.out.reply(reply, lambda removed: hive.out.line(f"Removed {removed['path']}."))


def _condition(row: Any) -> str:
    return ", ".join(
        ["merged" if row["merged"] else "unmerged", "dirty" if row["uncommitted"] else "clean"]
    )
