from hive_cli.client import path
from hive_cli.declare import Yes, command, group
from hive_cli.invocation import Invocation

app = group("token", "The workspace token for scripts, and viewer tokens.", default="show")
viewer = group("viewer", "Read-only tokens, for apps that show Hive.", default="list")
app.add_typer(viewer)


@command(app)
def show(hive: Invocation) -> None:
    """Print the workspace token."""
    hive.out.reply(hive.api.get("/token"), lambda reply: hive.out.line(reply["token"]))


@command(app)
def renew(hive: Invocation, yes: Yes = False) -> None:
    """Replace the workspace token, and print the new one."""
    hive.confirm("Replace the workspace token, locking out every script that has it?", yes)
    hive.out.reply(hive.api.post("/token"), lambda reply: hive.out.line(reply["token"]))


@command(viewer)
def add(hive: Invocation, name: str) -> None:
    """Make a token for an app, and print it. It is shown only this once."""
    reply = hive.api.post("/viewers", {"name": name})
    hive.out.reply(reply, lambda made: hive.out.line(made["token"]))


@command(viewer, "list")
def list_viewers(hive: Invocation) -> None:
    """List the viewer tokens."""
    hive.out.reply(
        hive.api.get("/viewers"),
        lambda found: hive.out.table(
            ("name", "created"),
            ((each["name"], hive.out.when(each["createdAt"])) for each in found),
            "No viewer tokens. Make one with `hive token viewer add NAME`.",
        ),
    )


@command(viewer)
def revoke(hive: Invocation, name: str, yes: Yes = False) -> None:
    """Refuse a token from now on, and end its event stream."""
    if hive.out.terminal:
        hive.confirm(f"Revoke the viewer token {name}?", yes)
    hive.out.reply(hive.api.delete(path("viewers", name)), lambda _: hive.out.line("Revoked."))
