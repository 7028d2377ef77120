import os
from pathlib import Path
from typing import Annotated, Any

import typer

from hive.domain.wording import counted
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation
from hive_cli.output import note
from hive_cli.serve import run_daemon

app = group()


@command(app, in_place=True)
def init(
    hive: Invocation,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Default: this folder.", show_default=False)
    ] = Path(),
) -> None:
    """Make a folder a workspace.

    A git repository is its own one project; any other folder has its subfolders as projects.
    """

    def render(workspace: Any) -> None:
        projects = ", ".join(workspace["projects"]) or "none yet (add one with `hive projects add`)"
        sentence = f"Workspace {workspace['name']} is at {workspace['path']}. Projects: {projects}"
        hive.out.created(workspace["name"], sentence)

    hive.out.reply(hive.api.post("/workspaces", {"path": os.path.abspath(folder)}), render)


@command(app)
def status(hive: Invocation) -> None:
    """Show the daemon, its workspaces, providers and running agents."""

    def render(status: Any) -> None:
        node, caller = status["node"], status["caller"]
        hive.out.fields(
            [
                ("Hive", f"{status['app']['version']} at {node['url']} (pid {node['pid']})"),
                ("Started", hive.out.when(node["startedAt"])),
                ("Data", f"{node['home']} ({counted(node['events'], 'event')})"),
                ("Caller", caller.get("agent", caller["role"])),
                *(("Workspace", each["path"]) for each in status["workspaces"]),
                *(
                    ("Provider", f"{each['provider']} {each['version'] or ''}".strip())
                    for each in status["providers"]
                    if each["found"]
                ),
                *(
                    ("Running", f"{each['agent']} ({each['project']}): {each['status']}")
                    for each in status["liveSessions"]
                ),
            ]
        )

    hive.out.reply(hive.api.get("/status"), render)


@command(app)
def providers(hive: Invocation) -> None:
    """List the providers, and say why any can't run."""

    def render(rows: Any) -> None:
        cells = (
            (
                row["id"],
                "default" * row["isDefault"],
                row["version"],
                ", ".join(model["name"] for model in row["models"]),
                row["problem"] and ("can't run" if hive.out.terminal else row["problem"]),
            )
            for row in rows
        )
        hive.out.table(("id", "default", "version", "models", "problem"), cells)
        if hive.out.terminal:  # A column would cut off what to do about it.
            for problem in dict.fromkeys(filter(None, (row["problem"] for row in rows))):
                hive.out.line(f"\n{problem}")

    hive.out.reply(hive.api.get("/providers"), render)


@command(app, in_place=True)
def serve(hive: Invocation) -> None:
    """Run the daemon in the foreground. Any other command starts it in the background."""
    run_daemon(hive.api.home, lambda url: note(f"Hive is listening at {url}."))


@command(app)
def stop(hive: Invocation) -> None:
    """Stop the daemon, with its agents and chats."""
    stopped = {"ok": True, "wasRunning": hive.api.stop_daemon()}
    words = "Stopped Hive." if stopped["wasRunning"] else "Hive was not running."
    hive.out.data(stopped, lambda _: hive.out.line(words))
