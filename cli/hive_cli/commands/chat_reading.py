"""Listing chats, and reading their transcripts."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hive.domain.wording import counted
from hive.errors import Invalid
from hive_cli import chat_options as options
from hive_cli.chat import transcripts, wording
from hive_cli.chat.clipboard import copy_request
from hive_cli.chat.wording import Json
from hive_cli.client import given, path
from hive_cli.declare import Yes, command, group
from hive_cli.exporting import checked_target, replacing
from hive_cli.invocation import Invocation
from hive_cli.output import Output, note, one_line
from hive_cli.turn_view import look_for

app = group()

_EVERY = 10**9
_PAGE = 100
_MARKS = {"waiting": "?", "working": "◐", "unread": "●", "read": "✓"}


@command(app, "list")
def list_chats(
    hive: Invocation,
    only: Annotated[str | None, typer.Option("--group", help="Only this folder's.")] = None,
    project: Annotated[str | None, typer.Option("--project", "-p", help="Only its chats.")] = None,
    unread: Annotated[bool, typer.Option("--unread", help="Only unread ones.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="At most so many.")] = None,
    every: Annotated[bool, typer.Option("--all", help="However many there are.")] = False,
) -> None:
    """List the chats by folder, newest first."""
    limit = _EVERY if every else limit
    filters = given(project=project, activity="unread" if unread else None)
    if hive.out.terminal and not hive.out.machine and not filters:
        groups = _EVERY if every else None
        _print_groups(
            hive.out, hive.api.read("/chat-groups", group=only, limit=limit, groups=groups)
        )
        return
    query = filters | {"group": only, "limit": limit or _PAGE}
    reply = hive.api.request("GET", "/chats", query=query)
    headers = ("id", "title", "provider", "status", "turns", "updated")
    hive.out.reply(
        reply.body,
        lambda chats: hive.out.table(headers, (_cells(hive.out, c) for c in chats), "No chats."),
    )
    if not limit and (total := int(reply.headers["x-total-count"])) > _PAGE:
        note(f"These are the first {_PAGE} of {total} chats. --all lists them all.")


@command(app)
def show(
    hive: Invocation,
    chat: options.Chat,
    last: Annotated[int | None, typer.Option(min=1, help="Only the last so many turns.")] = None,
    activity: options.Activity = None,
) -> None:
    """Show a chat's transcript. An agent's conversation is shown by its id."""

    def render(shown: Any) -> None:
        out = hive.out
        out.line(f"{one_line(shown['title'])} ({shown['id']}, {shown['provider']})", "bold")
        if out.terminal:
            _draw_turns(hive, shown["turns"], activity)
        else:
            for turn in shown["turns"]:
                _print_turn(out, turn, bool(activity))
        for approval in shown["approvals"]:
            if approval["questions"] or not out.terminal:
                out.line(f"\n{wording.request_text(approval)}", "yellow")
            out.line(wording.how_to_answer(shown["id"], approval), "yellow")
        if shown["unread"]:
            hive.api.post(path("chats", shown["id"], "read"))

    hive.out.reply(hive.api.get(path("chats", chat), turns=last), render)


@command(app)
def last(
    hive: Invocation,
    chat: options.Chat = options.LATEST,
    code: Annotated[bool, typer.Option("--code", help="Only the last code block.")] = False,
    copy: Annotated[bool, typer.Option("--copy", help="Copy it through the terminal.")] = False,
) -> None:
    """Print or copy the last reply, as it was written."""
    if copy and not hive.out.terminal:
        raise Invalid("--copy needs a terminal. Without it, pipe the text to a clipboard tool.")
    text = (transcripts.last_code if code else transcripts.last_reply)(hive.api, chat)
    if copy:
        hive.out.raw(copy_request(text))
        hive.out.line(f"Sent {counted(len(text), 'character')} to the terminal's clipboard.")
    else:
        hive.out.data({"text": text}, lambda _: hive.out.line(text.removesuffix("\n")))


@command(app)
def export(
    hive: Invocation,
    chat: options.Chat = options.LATEST,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: stdout.")] = None,
    activity: Annotated[
        bool, typer.Option("--activity", help="Include reasoning and tool calls.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Write a chat's transcript as Markdown."""
    if output is None or str(output) == "-":
        reply = hive.api.get(path("chats", chat))
        hive.out.reply(reply, lambda read: hive.out.text(transcripts.as_markdown(read, activity)))
        return
    hive.process.require_own()
    target = checked_target(output, hive.api.home)
    markdown = transcripts.as_markdown(hive.api.read(path("chats", chat)), activity)
    if target.exists():
        hive.confirm(f"{output} exists. Replace it?", yes)
    with replacing(target) as written:
        written.write(markdown.encode())
    hive.out.data({"file": str(output)}, lambda _: hive.out.line(f"Wrote {output}."))


def _state(chat: Json) -> str:
    return str("waiting" if chat["status"] == "waiting" else chat["activity"])


def _cells(out: Output, chat: Json) -> tuple[object, ...]:
    state = _state(chat) + wording.on_node(chat["workingOn"])
    facts = (chat["id"], chat["title"], chat["provider"], state, chat["turnCount"])
    return (*facts, out.when(chat["updatedAt"]))


def _roll_up(counts: Json) -> list[str]:
    return [f"{counts[each]} {each}" for each in ("working", "unread") if counts[each]]


def _print_groups(out: Output, listing: Json) -> None:
    from rich.cells import set_cell_size

    if not listing["groups"]:
        out.line("No chats. Start one with `hive chat`.")
        return
    chats = [chat for each in listing["groups"] for chat in each["chats"]]
    provider_width = max((len(each["provider"]) for each in chats), default=0)
    longest = max((len(each["title"]) for each in chats), default=0)
    id_width = max((len(each["id"]) for each in chats), default=0)
    title_width = max(min(longest + 2, out.width - id_width - provider_width - 31), 10)
    out.line(" · ".join([counted(listing["total"], "chat"), *_roll_up(listing)]), "dim")
    for each in listing["groups"]:
        out.line(f"\n{' · '.join([one_line(each['name']), *_roll_up(each)])}", "bold")
        for chat in each["chats"]:
            state = _state(chat)
            title = set_cell_size(one_line(chat["title"]), title_width)
            out.text(f"{_MARKS[state]} {title}", None if state == "read" else "bold cyan")
            facts = (chat["id"], chat["provider"].ljust(provider_width), state.ljust(7))
            last = wording.on_node(chat["workingOn"]).strip() or out.when(chat["updatedAt"])
            out.line(f"  {'  '.join(facts)}  {last}", "dim")
        if (more := each["total"] - len(each["chats"])) or not each["chats"]:
            out.line(f"  … {more} more (--all)" if more else "  No chats.", "dim")
    if more := listing["totalGroups"] - len(listing["groups"]):
        out.line(f"\n… {counted(more, 'more folder')} (--all)", "dim")


def _draw_turns(hive: Invocation, turns: list[Json], activity: bool | None) -> None:
    from hive_cli.chat.rows import printed
    from hive_cli.chat.timeline import transcript_rows

    rows = transcript_rows(turns, look_for(hive, activity))
    hive.out.raw(printed(rows, hive.out.coloured).encode(errors="replace"))


def _print_turn(out: Output, turn: Json, activity: bool) -> None:
    if turn["prompt"] is not None:
        files = (f"+ {name}" for name in wording.file_names(turn))
        who = turn["by"] + wording.on_node(turn["ranOn"])
        heading = f"\nTurn {turn['number']}, {who}, {out.when(turn['at'])}"
        out.line("\n".join([heading, turn["prompt"], *files]))
    for step in turn["items"]:
        match step["type"]:
            case "text":
                out.line(f"\n{step['text']}")
            case "tool":
                out.line(f"  {wording.tool_summary(step)}")
            case "away":
                out.line(wording.away_text(step))
            case "thinking" | "result" if activity:
                out.line(step.get("text") or step.get("output") or "")
    if turn["outcome"] != "completed":
        out.line(f"({turn['outcome']}) {turn['error'] or ''}".rstrip())
