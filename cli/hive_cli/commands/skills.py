from typing import Annotated, Any

import typer

from hive_cli.client import path
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation
from hive_cli.output import note

app = group("skills", "How agents carry out workflows.", default="list")


@command(app, "list")
def list_skills(
    hive: Invocation,
    project: Annotated[str | None, typer.Option(help="What this project's agents get.")] = None,
) -> None:
    """List Hive's skills, the workspace's, and the providers' own."""
    headers = ("name", "from", "for", "about")
    listed = hive.api.get("/skills", project=project)
    hive.out.reply(listed, lambda skills: hive.out.table(headers, map(_row, skills)))


@command(app)
def show(
    hive: Invocation,
    name: str,
    file: Annotated[str | None, typer.Argument(help="A file in its folder.")] = None,
) -> None:
    """Print a skill of Hive's or the workspace's, or one of its files."""

    def render(skill: dict[str, Any]) -> None:
        hive.out.text(skill["content"])
        if others := [each for each in skill.get("files", ()) if each != "SKILL.md"]:
            note(f"Its other files: {', '.join(others)}")

    hive.out.reply(hive.api.get(path("skills", name), file=file), render)


def _row(skill: dict[str, Any]) -> tuple[str, ...]:
    if skill["level"] != "hive":
        return skill["name"], skill["level"], skill["provider"], skill["description"]
    origin = "hive" if skill.get("bundled") == "same" else "workspace"
    return skill["name"], origin, skill["audience"], skill.get("problem", skill["description"])
