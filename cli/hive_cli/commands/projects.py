import os
from pathlib import Path
from typing import Annotated, Any

import typer

from hive_cli.client import HERE, given, path
from hive_cli.declare import Yes, command, group
from hive_cli.invocation import Invocation

app = group("projects", "The folders that agents work in.", default="list")

Folder = Annotated[Path, typer.Argument(metavar="PATH")]
Name = Annotated[str | None, typer.Option(help="Default: the folder's name.")]


@command(app, "list")
def list_projects(hive: Invocation) -> None:
    """List the projects."""

    def render(rows: Any) -> None:
        cells = ((p["name"], p["branch"], p["status"], len(p["agents"]), p["path"]) for p in rows)
        hive.out.table(("name", "branch", "status", "agents", "path"), cells, "No projects.")

    hive.out.reply(hive.api.get("/projects"), render)


@command(app)
def show(hive: Invocation, name: Annotated[str | None, typer.Argument()] = None) -> None:
    """Show a project and its agents."""

    def render(project: Any) -> None:
        hive.out.fields(
            [
                *((each.title(), project[each]) for each in ("name", "path", "branch", "status")),
                *(("Agent", f"{each['name']} ({each['status']})") for each in project["agents"]),
            ]
        )

    hive.out.reply(hive.api.get(path("projects", name or HERE)), render)


@command(app, in_place=True)
def add(hive: Invocation, folder: Folder, name: Name = None) -> None:
    """Add a folder as a project, or bring a removed one back."""
    reply = hive.api.post("/projects", given(path=os.path.abspath(folder), name=name))
    hive.out.reply(reply, lambda added: hive.out.created(added["name"], f"Added {added['name']}."))


@command(app, in_place=True)
def relocate(hive: Invocation, project: str, folder: Folder, name: Name = None) -> None:
    """Follow a project's folder after it was renamed or moved. Its cards and agents stay."""
    reply = hive.api.patch(
        path("projects", project), given(path=os.path.abspath(folder), name=name)
    )
    hive.out.reply(reply, lambda moved: hive.out.line(f"{moved['name']} is at {moved['path']}."))


@command(app)
def remove(hive: Invocation, name: str, yes: Yes = False) -> None:
    """Stop listing a project. Its folder and cards stay, and `add` brings it back."""
    hive.out.reply(
        hive.api.delete(path("projects", name)), lambda _: hive.out.line(f"Removed {name}.")
    )
