from typing import Annotated

import typer

from hive_cli.declare import command, group
from hive_cli.invocation import Invocation
from hive_cli.waiting import Timeout, inbox_words, wait_for

app = group("inbox", "As an agent, read and acknowledge what was left for you.", default="read")


@command(app)
def read(
    hive: Invocation,
    wait: Annotated[bool, typer.Option("--wait", help="Wait until there is something.")] = False,
    timeout: Timeout = None,
    acked: Annotated[
        list[str] | None, typer.Option("--ack", metavar="ID", help="As `inbox ack`.")
    ] = None,
) -> None:
    """Read what is new. Reading is the receipt."""
    if acked:
        ack(hive, acked)
    elif wait or timeout is not None:
        wait_for(
            hive,
            timeout,
            lambda seconds, _: hive.api.post("/inbox", {"waitSeconds": seconds}),
            lambda reply: bool(reply["items"]),
            inbox_words,
        )
    else:
        hive.out.reply(hive.api.post("/inbox"), lambda reply: hive.out.line(inbox_words(reply)))


@command(app)
def ack(hive: Invocation, ids: Annotated[list[str], typer.Argument(metavar="ID...")]) -> None:
    """Say that you have acted on what you read."""
    hive.out.reply(
        hive.api.post("/inbox", {"ack": ids}), lambda reply: hive.out.line(inbox_words(reply))
    )
