"""`hive tasks`: reading the board here; changing it in task_changes."""

from typing import Annotated, Any

import typer

from hive.domain.board.model import COLUMNS
from hive_cli.board_view import draw_board, draw_card
from hive_cli.cards import flags
from hive_cli.client import HERE, given, path
from hive_cli.commands import task_changes
from hive_cli.declare import ProjectOption, command, group
from hive_cli.invocation import Invocation
from hive_cli.task_options import Column, Labels, Number
from hive_cli.waiting import Cancel, Limit, Timeout, Wake, wait_for, wait_words

app = group("tasks", "The task board.", default="list")
app.add_typer(task_changes.app)

AllProjects = Annotated[bool, typer.Option("--all", "-a", help="Every project's cards.")]


@command(app, "list")
def list_cards(
    hive: Invocation,
    column: Column = None,
    project: ProjectOption = None,
    label: Labels = None,
    archived: Annotated[bool, typer.Option("--archived", help="The archived cards.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first so many.")] = None,
    everywhere: AllProjects = False,
) -> None:
    """List cards in board order."""

    def render(rows: Any) -> None:
        cells = (
            (
                row["number"],
                row["column"],
                row["title"],
                row["project"],
                row["agent"] and row["agent"]["name"],
                ",".join(row["labels"]),
                "; ".join(flags(row)),
            )
            for row in rows
        )
        headers = ("#", "column", "title", "project", "agent", "labels", "notes")
        hive.out.table(headers, cells, "No cards. Add one with `hive tasks add TITLE`.")

    reply = hive.api.get(
        "/tasks",
        column=column,
        project=_scope(project, everywhere),
        label=label,
        archived=archived,
        limit=limit,
        view="full" if hive.out.machine else "short",
    )
    hive.out.reply(reply, render)


@command(app)
def board(
    hive: Invocation,
    project: ProjectOption = None,
    label: Labels = None,
    limit: Annotated[int, typer.Option(min=1, help="Cards drawn in each column.")] = 10,
    everywhere: AllProjects = False,
) -> None:
    """Draw the columns."""
    query = {"project": _scope(project, everywhere), "label": label}
    if hive.out.machine:
        hive.out.reply(hive.api.get("/tasks", **query), print)
        return
    columns = []
    for column in COLUMNS:
        page = query | {"column": column, "view": "short", "limit": limit}
        reply = hive.api.request("GET", "/tasks", query=page)
        count = int(reply.headers["x-total-count"])
        columns.append({"column": column, "count": count, "cards": reply.json()})
    draw_board(hive.out, columns)


@command(app)
def show(
    hive: Invocation,
    number: Number,
    comments: Annotated[int | None, typer.Option(min=1, help="Only the newest so many.")] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Each comment's first line.")] = False,
    history: Annotated[bool, typer.Option(help="Include its history.")] = True,
    latest: Annotated[bool, typer.Option("--latest", help="Only its newest comment.")] = False,
) -> None:
    """Show a card with its comments and history."""
    if latest:
        reply = hive.api.get(path("tasks", number, "comments", "latest"), summary=summary)
        hive.out.reply(reply, lambda found: hive.out.line((found["comment"] or {}).get("text", "")))
        return
    reply = hive.api.get(path("tasks", number), comments=comments, summary=summary, history=history)
    hive.out.reply(reply, lambda card: draw_card(hive.out, card))


@command(app)
def wait(
    hive: Invocation,
    cards: Annotated[list[str] | None, typer.Argument(metavar="N...")] = None,
    column: Column = None,
    change: Annotated[
        list[str] | None, typer.Option(help="What counts: column, comment, verdict or agent.")
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Only the next move into the column.")
    ] = False,
    since: Annotated[
        str | None, typer.Option(help="From an earlier wait's reply, or a time.")
    ] = None,
    timeout: Timeout = None,
    wake: Wake = False,
    limit: Limit = None,
    cancel: Cancel = False,
) -> None:
    """Wait until one of the cards changes, or is in a column."""
    body = given(cards=cards, column=column, changes=change, fresh=fresh, since=since)
    body |= given(wake=wake, limitMinutes=limit, cancel=cancel)

    def ask(seconds: float, before: Any) -> bytes:
        # The first call only learns `since`, so that a restart of the daemon loses no change.
        timing = (
            {"timeoutSeconds": seconds, "since": before["since"]}
            if before
            else {"timeoutSeconds": 0}
        )
        return hive.api.post("/tasks/wait", body | timing)

    wait_for(hive, timeout, ask, lambda reply: not reply.get("timedOut"), wait_words)


def _scope(project: str | None, everywhere: bool) -> str | None:
    return None if everywhere else HERE if project is None else project
