from hive_cli.client import path
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation

app = group("skills", "How agents carry out Hive's workflows.", default="list")


@command(app, "list")
def list_skills(hive: Invocation) -> None:
    """List the skills."""
    hive.out.reply(
        hive.api.get("/skills"),
        lambda rows: hive.out.table(("name", "for"), ((e["name"], e["description"]) for e in rows)),
    )


@command(app)
def show(hive: Invocation, name: str) -> None:
    """Print a skill."""
    hive.out.reply(
        hive.api.get(path("skills", name)), lambda skill: hive.out.text(skill["content"])
    )
