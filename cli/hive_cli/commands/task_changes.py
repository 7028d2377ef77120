"""The `hive tasks` commands that change the board."""

import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

import orjson
import typer

from hive.domain.wording import counted, numbers
from hive.errors import Failure
from hive_cli.agent_options import Mode, Model, Provider, model_for
from hive_cli.cards import change_sentence, order_sentence
from hive_cli.client import HERE, given, path
from hive_cli.declare import ProjectOption, Yes, command, group
from hive_cli.invocation import Invocation
from hive_cli.task_options import (
    Before,
    BlockedBy,
    Bottom,
    Column,
    Comment,
    Description,
    DescriptionFile,
    Labels,
    Links,
    Number,
    Numbers,
    Text,
    TextFile,
    Top,
    columns,
)
from hive_cli.turn_view import TurnPrinter

app = group()

_BATCH_FIELDS = {"column", "position", "blocked", "labels", "agent"}
_LARGEST_BATCH = 100


@command(app)
def add(
    hive: Invocation,
    title: Annotated[str, typer.Argument(help="- reads stdin.")],
    description: Description = None,
    description_file: DescriptionFile = None,
    project: ProjectOption = None,
    column: Column = None,
    label: Labels = None,
    blocked_by: BlockedBy = None,
    link: Links = None,
    blocked: Annotated[str | None, typer.Option(metavar="REASON")] = None,
    agent: Annotated[str | None, typer.Option(help="Give it to this agent.")] = None,
) -> None:
    """Add a card. A pipe gets just its number."""
    body = given(
        description=hive.text(description, description_file),
        title=hive.text(title),
        project=HERE if project is None else project,
        column=column,
        labels=label,
        blockedBy=blocked_by,
        links=link,
        blocked=hive.text(blocked),
        agent=agent,
    )
    reply = hive.api.post("/tasks", _sized(hive, body))
    hive.out.reply(reply, lambda card: hive.out.created(card["number"], change_sentence(card)))


@command(app)
def comment(hive: Invocation, number: Number, text: Text = None, file: TextFile = None) -> None:
    """Comment on a card."""
    body = _sized(hive, {"text": _required(hive, text, file)})
    _report(hive, hive.api.post(path("tasks", number, "comments"), body))


@command(app)
def move(
    hive: Invocation,
    cards: Numbers,
    column: Annotated[str, typer.Argument(autocompletion=columns)],
    top: Top = False,
    bottom: Bottom = False,
    before: Before = None,
    comment: Comment = None,
) -> None:
    """Move cards to a column, or within one."""
    fields = given(position=_position(top, bottom), before=before, comment=hive.text(comment))
    _change(hive, cards, {"column": column} | fields)


@command(app)
def edit(
    hive: Invocation,
    cards: Numbers,
    title: str | None = None,
    description: Description = None,
    description_file: DescriptionFile = None,
    project: Annotated[str | None, typer.Option("--project", "-p", help='"" for none.')] = None,
    agent: Annotated[str | None, typer.Option(help='"" takes it from its agent.')] = None,
    column: Column = None,
    label: Labels = None,
    add_label: list[str] | None = None,
    remove_label: list[str] | None = None,
    blocked_by: BlockedBy = None,
    link: Links = None,
    top: Top = False,
    bottom: Bottom = False,
    before: Before = None,
    comment: Comment = None,
) -> None:
    """Change cards. --label, --blocked-by and --link replace the list; "" empties it."""
    fields = given(
        description=hive.text(description, description_file),
        title=hive.text(title),
        project=project,
        agent=agent,
        column=column,
        labels=label,
        addLabels=add_label,
        removeLabels=remove_label,
        blockedBy=blocked_by and list(filter(None, blocked_by)),
        links=link and list(filter(None, link)),
        position=_position(top, bottom),
        before=before,
        comment=hive.text(comment),
    )
    if not fields:
        raise typer.BadParameter("Say what to change, such as --title or --label.")
    _change(hive, cards, fields)


@command(app)
def block(hive: Invocation, cards: Numbers, reason: Annotated[str, typer.Argument()]) -> None:
    """Mark cards as blocked, saying why."""
    if not (reason := hive.text(reason)).strip():
        raise typer.BadParameter("The reason is empty. `hive tasks unblock` clears one.")
    _change(hive, cards, {"blocked": reason})


@command(app)
def unblock(hive: Invocation, cards: Numbers) -> None:
    """Mark cards as no longer blocked."""
    _change(hive, cards, {"blocked": ""})


@command(app)
def decide(
    hive: Invocation,
    number: Number,
    text: Text = None,
    file: TextFile = None,
    change: Annotated[int | None, typer.Option(metavar="K", help="Reword decision K.")] = None,
    remove: Annotated[int | None, typer.Option(metavar="K", help="Remove decision K.")] = None,
) -> None:
    """Record a decision of the user's. The card's agent and reviewer are told."""
    if remove is not None:
        route = path("tasks", number, "decisions", remove)
        _report(hive, hive.api.delete(route, **_sized(hive, {})))
    elif change is not None:
        body = _sized(hive, {"text": _required(hive, text, file)})
        _report(hive, hive.api.patch(path("tasks", number, "decisions", change), body))
    else:
        _change(hive, [number], {"decision": _required(hive, text, file)})


@command(app)
def review(
    hive: Invocation,
    number: Number,
    step: Annotated[
        Literal["start", "pass", "passed", "fail", "failed"], typer.Argument(case_sensitive=False)
    ],
    text: Annotated[str | None, typer.Argument(help="The verdict; - reads stdin.")] = None,
    comment: Comment = None,
    file: TextFile = None,
    column: Column = None,
) -> None:
    """As an agent, start reviewing a card or give the verdict. A pass moves it to Passed."""
    if text is not None and comment is not None:
        raise typer.BadParameter("Give the verdict's text once: as an argument or with --comment.")
    verdict = {"pass": "passed", "fail": "failed"}.get(step, step)
    column = column or ("passed" if verdict == "passed" else None)
    _change(
        hive,
        [number],
        given(review=verdict, column=column, comment=hive.text(text or comment, file)),
    )


@command(app)
def reorder(
    hive: Invocation,
    column: Annotated[str, typer.Argument(autocompletion=columns)],
    cards: Numbers,
) -> None:
    """Put cards at the top of their column, in this order."""
    reply = hive.api.post("/tasks/reorder", _sized(hive, {"column": column, "cards": cards}))
    hive.out.reply(reply, lambda order: hive.out.line(order_sentence(order)))


@command(app)
def archive(hive: Invocation, cards: Numbers, yes: Yes = False) -> None:
    """Take cards off the board. `restore` brings them back."""
    _report(hive, hive.api.post("/tasks/archive", _sized(hive, {"numbers": cards})))


@command(app)
def restore(hive: Invocation, cards: Numbers) -> None:
    """Bring cards back from the archive."""
    _report(hive, hive.api.post("/tasks/restore", _sized(hive, {"numbers": cards})))


@command(app)
def delete(hive: Invocation, cards: Numbers, yes: Yes = False) -> None:
    """Delete cards for good. Their events stay in the log."""
    hive.confirm(f"Delete {counted(len(cards), 'card')} ({', '.join(cards[:10])})?", yes)
    reply = hive.api.post("/tasks/delete", {"numbers": cards})
    hive.out.reply(reply, lambda done: hive.out.line(f"Deleted {numbers(done['deleted'])}."))


@command(app)
def start(
    hive: Invocation,
    number: Number,
    agent: Annotated[
        str | None, typer.Option(help="Default: the card's own, else a free one.")
    ] = None,
    note: Annotated[str | None, typer.Option(help="What to do now; - reads stdin.")] = None,
    name: Annotated[str | None, typer.Option(help="Add an agent of this name for it.")] = None,
    provider: Provider = None,
    model: Model = None,
    mode: Mode = None,
    worktree: Annotated[
        bool, typer.Option("--worktree", help="Add an agent with a worktree.")
    ] = False,
    follow: Annotated[bool, typer.Option("--follow", help="Stream the agent's turn.")] = False,
) -> None:
    """Give a card to an agent as its prompt, and move it to Doing.

    An agent is added if the project has none, or if you describe one.
    """
    if follow and hive.interactive:
        hive.process.require_own()
    body = given(agent=agent, name=name, provider=provider, model=model_for(model), mode=mode)
    reply = hive.api.post(
        path("tasks", number, "start"),
        _sized(hive, body | given(note=hive.text(note), worktree=worktree)),
    )
    started = orjson.loads(reply)
    if follow and started["turn"]:
        TurnPrinter(hive, started["sessionId"]).follow(started["turn"])
        return
    words = f"Started #{started['card']['number']} on {started['agent']}."
    if hive.out.terminal and started["turn"]:
        words += f" Watch and answer it with `hive agents attach {shlex.quote(started['agent'])}`."
    hive.out.reply(reply, lambda _: hive.out.line(words))


def _sized(hive: Invocation, body: dict[str, Any]) -> dict[str, Any]:
    return body if hive.out.machine else body | {"reply": "short"}


def _required(hive: Invocation, text: str | None, file: Path | None) -> str:
    if (found := hive.text(text, file)) is None:
        raise typer.BadParameter("Give the text, - for stdin, or --file.")
    return found


def _position(top: bool, bottom: bool) -> str | None:
    if top and bottom:
        raise typer.BadParameter("Give --top or --bottom, not both.")
    return "top" if top else "bottom" if bottom else None


def _change(hive: Invocation, cards: list[str], fields: dict[str, Any]) -> None:
    if len(cards) == 1:
        _report(hive, hive.api.patch(path("tasks", cards[0]), _sized(hive, fields)))
        return
    if single := fields.keys() - _BATCH_FIELDS:
        raise typer.BadParameter(f"Change {', '.join(sorted(single))} on one card at a time.")
    outcome: dict[str, list[Any]] = {"changed": [], "refused": []}
    for first in range(0, len(cards), _LARGEST_BATCH):
        body = _sized(hive, fields | {"numbers": cards[first : first + _LARGEST_BATCH]})
        for kind, found in orjson.loads(hive.api.post("/tasks/batch", body)).items():
            outcome[kind] += found
    _report(hive, orjson.dumps(outcome))
    if refused := outcome["refused"]:
        raise Failure(
            "\n".join(f"#{each['number']} was left as it was: {each['error']}" for each in refused)
        )


def _report(hive: Invocation, reply: bytes) -> None:
    def render(outcome: Any) -> None:
        for change in outcome.get("changed", [outcome]):
            hive.out.line(change_sentence(change))

    hive.out.reply(reply, render)
