from hive_cli.declare import Yes, command, group
from hive_cli.invocation import Invocation

app = group("token", "Print or replace the workspace token, for scripts.", default="show")


@command(app)
def show(hive: Invocation) -> None:
    """Print the workspace token."""
    hive.out.reply(hive.api.get("/token"), lambda reply: hive.out.line(reply["token"]))


@command(app)
def renew(hive: Invocation, yes: Yes = False) -> None:
    """Replace the workspace token, and print the new one."""
    hive.confirm("Replace the workspace token, locking out every script that has it?", yes)
    hive.out.reply(hive.api.post("/token"), lambda reply: hive.out.line(reply["token"]))
