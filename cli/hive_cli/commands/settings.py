from typing import Annotated, Any

import typer

from hive.domain.settings.model import shown
from hive_cli.client import given, path
from hive_cli.declare import ProjectOption, command, group
from hive_cli.invocation import Invocation

app = group("settings", "Read and change settings.", default="list")

Id = Annotated[str, typer.Argument(metavar="ID")]


@command(app, "list")
def list_settings(
    hive: Invocation,
    words: Annotated[str | None, typer.Argument(help="Only settings that mention these.")] = None,
    project: Annotated[
        str | None, typer.Option("--project", "-p", help="Add its own settings.")
    ] = None,
) -> None:
    """List the settings."""

    def render(rows: Any) -> None:
        hive.out.table(("id", "value", "meaning"), ((s["id"], s["value"], s["desc"]) for s in rows))

    hive.out.reply(hive.api.get("/settings", query=words, project=project), render)


@command(app)
def get(hive: Invocation, setting: Id, project: ProjectOption = None) -> None:
    """Show a setting. A pipe gets only its value."""

    def render(detail: Any) -> None:
        if not hive.out.terminal:
            hive.out.line("" if detail["value"] == shown("") else detail["value"])
            return
        hive.out.line(f"{detail['id']} = {detail['value']}", "bold")
        hive.out.line(detail["desc"])
        hive.out.fields((each.title(), detail[each]) for each in ("takes", "default"))

    hive.out.reply(hive.api.get(path("settings", setting), project=project), render)


@command(app, "set")
def set_value(hive: Invocation, setting: Id, value: str, project: ProjectOption = None) -> None:
    """Change a setting."""
    _change(hive, setting, hive.text(value), project)


@command(app)
def reset(hive: Invocation, setting: Id, project: ProjectOption = None) -> None:
    """Put a setting back to its default."""
    _change(hive, setting, None, project)


def _change(hive: Invocation, setting: str, value: str | None, project: str | None) -> None:
    def render(change: Any) -> None:
        later = f" It applies {change['restart']}." if "restart" in change else ""
        hive.out.line(f"{change['id']} is {change['new']}.{later}")

    body = {"value": value} | given(project=project)
    hive.out.reply(hive.api.patch(path("settings", setting), body), render)
