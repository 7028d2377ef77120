from typing import Annotated

import typer

from hive_cli.client import HERE, given, path
from hive_cli.declare import ProjectOption, command, group
from hive_cli.invocation import Invocation
from hive_cli.lane_words import slot_words
from hive_cli.waiting import Timeout, wait_for

app = group("slot", "The merge slot: one merge at a time into a branch.", default="status")

Branch = Annotated[
    str | None, typer.Option(help="Default: the one that the project's folder is on.")
]


@command(app)
def status(hive: Invocation, branch: Branch = None, project: ProjectOption = None) -> None:
    """Show who holds it and who waits."""
    reply = hive.api.get(_slot(project), branch=branch)
    hive.out.reply(reply, lambda slot: hive.out.line(slot_words(slot)))


@command(app)
def claim(
    hive: Invocation,
    cards: Annotated[
        list[str] | None, typer.Argument(metavar="[N...]", help="The cards to merge.")
    ] = None,
    branch: Branch = None,
    timeout: Timeout = None,
    project: ProjectOption = None,
) -> None:
    """As an agent, wait in line until you hold it."""
    route, body = f"{_slot(project)}/claim", given(cards=cards, branch=branch)
    wait_for(
        hive,
        timeout,
        lambda seconds, _: hive.api.post(route, body | {"timeoutSeconds": seconds}),
        lambda reply: bool(reply["held"]),
        slot_words,
    )


@command(app)
def release(hive: Invocation, branch: Branch = None, project: ProjectOption = None) -> None:
    """Let go of it. As the user, end whoever's hold it is."""
    reply = hive.api.post(f"{_slot(project)}/release", given(branch=branch))
    hive.out.reply(reply, lambda outcome: hive.out.line(slot_words(outcome)))


def _slot(project: str | None) -> str:
    return path("projects", project or HERE, "merge-slot")
