import os
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer

from hive.errors import Conflict
from hive_cli.agent_options import Mode, Model, Provider, model_for
from hive_cli.client import given, path
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation
from hive_cli.output import Output, one_line
from hive_cli.turn_view import TurnPrinter, how_to_answer, picked, request_text, tool_summary

app = group("chat", "Durable conversations with a provider.", default="list")

Chat = Annotated[str, typer.Argument(help="Its id, the start of its id, or its title.")]
Ids = Annotated[
    list[str] | None, typer.Option("--id", help="Only this request. Default: all that wait.")
]


@command(app)
def new(
    hive: Invocation,
    title: str | None = None,
    provider: Provider = None,
    model: Model = None,
    mode: Mode = None,
    folder: Annotated[Path | None, typer.Option(help="Default: a new one in ~/hive-chats.")] = None,
    project: Annotated[
        str | None, typer.Option("--project", "-p", help="Associate it with this.")
    ] = None,
) -> None:
    """Create a chat. A pipe gets just its id."""
    body = given(title=title, provider=provider, model=model_for(model), mode=mode, project=project)
    reply = hive.api.post("/chats", body | given(folder=folder and os.path.abspath(folder)))
    hive.out.reply(reply, lambda chat: hive.out.created(chat["id"], f"Created chat {chat['id']}."))


@command(app)
def send(
    hive: Invocation,
    chat: Chat,
    text: Annotated[
        list[str], typer.Argument(help="- reads stdin. Several are joined as paragraphs.")
    ],
    steer: Annotated[bool, typer.Option("--steer", help="Stop the running reply first.")] = False,
    detach: Annotated[bool, typer.Option("--detach", help="Don't wait for the reply.")] = False,
) -> None:
    """Send a message and stream the reply. It waits its turn behind a running one."""
    if hive.interactive and not detach:
        hive.process.require_own()
    body = {"text": "\n\n".join(hive.text(each) for each in text), "steer": steer}
    reply = hive.api.post(path("chats", chat, "turns"), body)
    sent = orjson.loads(reply)
    if detach:
        hive.out.reply(reply, lambda _: hive.out.created(sent["turn"], "Sent."))
    else:
        TurnPrinter(hive, sent["chat"]).follow(sent["turn"])


@command(app, "list")
def list_chats(hive: Invocation) -> None:
    """List the chats, newest first."""

    def render(chats: Any) -> None:
        cells = (
            (
                c["id"],
                c["title"],
                c["provider"],
                c["status"],
                c["turnCount"],
                hive.out.when(c["updatedAt"]),
            )
            for c in chats
        )
        headers = ("id", "title", "provider", "status", "turns", "updated")
        hive.out.table(headers, cells, "No chats. Create one with `hive chat new`.")

    hive.out.reply(hive.api.get("/chats"), render)


@command(app)
def show(
    hive: Invocation,
    chat: Chat,
    last: Annotated[int | None, typer.Option(min=1, help="Only the last so many turns.")] = None,
    activity: Annotated[
        bool, typer.Option("--activity", help="Include reasoning and results.")
    ] = False,
) -> None:
    """Show a chat's transcript. An agent's conversation is shown by its id."""

    def render(shown: Any) -> None:
        hive.out.line(f"{one_line(shown['title'])} ({shown['id']}, {shown['provider']})", "bold")
        for turn in shown["turns"]:
            _print_turn(hive.out, turn, activity)
        for approval in shown["approvals"]:
            hive.out.line(
                f"\n{request_text(approval)}\n{how_to_answer(shown['id'], approval)}", "yellow"
            )

    hive.out.reply(hive.api.get(path("chats", chat), turns=last), render)


@command(app)
def approve(hive: Invocation, chat: Chat, ids: Ids = None) -> None:
    """Allow what a chat is waiting on."""
    _answer(hive, chat, given(allow=True, ids=ids))


@command(app)
def deny(
    hive: Invocation,
    chat: Chat,
    message: Annotated[str | None, typer.Argument(help="Tell the model why.")] = None,
    ids: Ids = None,
) -> None:
    """Refuse what a chat is waiting on. The turn goes on."""
    _answer(hive, chat, given(allow=False, ids=ids, message=hive.text(message)))


@command(app)
def answer(
    hive: Invocation,
    chat: Chat,
    answers: Annotated[
        list[str], typer.Argument(help="One a question: options' numbers, or text.")
    ],
) -> None:
    """Answer the questions that a chat is waiting on."""
    waiting = hive.api.read(path("chats", chat), turns=1)["approvals"]
    asked = next((each for each in waiting if each["questions"]), None)
    if asked is None:
        raise Conflict("No question is waiting there.")
    if len(answers) != len(asked["questions"]):
        raise typer.BadParameter(f"Give one answer for each question:\n{request_text(asked)}")
    typed = [hive.text(each) for each in answers]
    _answer(
        hive,
        chat,
        {"allow": True, "ids": [asked["id"]], "answers": picked(asked["questions"], typed)},
    )


@command(app)
def stop(hive: Invocation, chat: Chat) -> None:
    """Stop the running reply."""
    reply = hive.api.post(path("chats", chat, "stop"))
    hive.out.reply(
        reply, lambda done: hive.out.line("Stopped." if done["stopped"] else "Nothing was running.")
    )


def _answer(hive: Invocation, chat: str, body: dict[str, Any]) -> None:
    word = "Allowed" if body["allow"] else "Denied"
    reply = hive.api.post(path("chats", chat, "approvals"), body)
    hive.out.reply(reply, lambda done: hive.out.line(f"{word} {', '.join(done['answered'])}."))


def _print_turn(out: Output, turn: dict[str, Any], activity: bool) -> None:
    if turn["prompt"] is not None:
        out.line(f"\n{turn['by']}, {out.when(turn['at'])}", "bold cyan")
        out.line(turn["prompt"], "cyan")
    for step in turn["items"]:
        match step["type"]:
            case "text":
                out.line(f"\n{step['text']}")
            case "tool":
                out.line(f"  {tool_summary(step)}", "dim")
            case "thinking" | "result" if activity:
                out.line(step.get("text") or step.get("output") or "", "dim")
    if turn["outcome"] != "completed":
        out.line(f"({turn['outcome']}) {turn['error'] or ''}".rstrip(), "yellow")
