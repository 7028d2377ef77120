"""The `hive agents` commands that reach a running agent."""

from typing import Annotated, Any

import typer

from hive.errors import Conflict
from hive_cli.agent_options import agent_path
from hive_cli.chat.opening import open_conversation
from hive_cli.client import HERE, given, path
from hive_cli.declare import ProjectOption, command, group
from hive_cli.invocation import Invocation
from hive_cli.waiting import Cancel, Limit, Timeout, Wake, wait_for, wait_words

app = group()

Text = Annotated[str, typer.Argument(help="- reads stdin.")]
Ids = Annotated[
    list[str] | None, typer.Option("--id", help="Only this request. Default: all that wait.")
]


@command(app)
def prompt(
    hive: Invocation,
    name: str,
    text: Text,
    project: ProjectOption = None,
    new: Annotated[bool, typer.Option("--new", help="Begin a new conversation for it.")] = False,
) -> None:
    """Give an idle agent a task, through its inbox."""
    reply = hive.api.post(
        agent_path(project, name, "prompt"), {"text": hive.text(text), "newConversation": new}
    )
    hive.out.reply(
        reply, lambda sent: hive.out.created(sent["id"], f"Gave {name} the task {sent['id']}.")
    )


@command(app)
def message(
    hive: Invocation,
    name: str,
    text: Annotated[str | None, typer.Argument(help="- reads stdin.")] = None,
    project: ProjectOption = None,
    card: Annotated[
        str | None, typer.Option(metavar="N", help="Drop it if this card moves on.")
    ] = None,
    cancel: Annotated[
        bool, typer.Option("--cancel", help="Take back its unread messages.")
    ] = False,
) -> None:
    """Leave a message for a running agent. It never breaks into a tool call."""

    def render(sent: Any) -> None:
        if cancel:
            hive.out.line(f"Cancelled {sent['cancelled']}.")
        else:
            hive.out.created(sent["id"], f"Left {sent['id']} for {name}, who is {sent['status']}.")

    body = given(text=hive.text(text), card=card, cancel=cancel)
    hive.out.reply(hive.api.post(agent_path(project, name, "message"), body), render)


@command(app)
def deliveries(hive: Invocation, name: str, project: ProjectOption = None, limit: int = 20) -> None:
    """List what was left for an agent, newest first, and what became of each."""

    def render(found: Any) -> None:
        cells = (
            (
                e["id"],
                e["kind"],
                e["from"],
                e["state"] + " (overdue)" * ("overdue" in e),
                e["text"],
                e.get("detail"),
            )
            for e in found["deliveries"]
        )
        hive.out.table(("id", "kind", "from", "state", "text", "detail"), cells, "Nothing.")

    hive.out.reply(hive.api.get(agent_path(project, name, "deliveries"), limit=limit), render)


@command(app)
def wait(
    hive: Invocation,
    names: Annotated[
        list[str] | None, typer.Argument(help="Default: all that are working.")
    ] = None,
    project: ProjectOption = None,
    timeout: Timeout = None,
    ignore_background: Annotated[
        bool, typer.Option("--ignore-background", help="Don't wait for background tasks.")
    ] = False,
    wake: Wake = False,
    limit: Limit = None,
    cancel: Cancel = False,
) -> None:
    """Wait until agents finish, stop, or need you."""
    agents = [{"project": project or HERE, "agent": each} for each in names or ()]
    body = given(
        agents=agents,
        ignoreBackground=ignore_background,
        wake=wake,
        limitMinutes=limit,
        cancel=cancel,
    )
    wait_for(
        hive,
        timeout,
        lambda seconds, _: hive.api.post("/agents/wait", body | {"timeoutSeconds": seconds}),
        lambda reply: not reply.get("timedOut"),
        wait_words,
    )


@command(app)
def attach(hive: Invocation, name: str, project: ProjectOption = None) -> None:
    """Follow an agent's conversation live, and answer it."""
    open_conversation(hive, _conversation(hive, project, name), name)


@command(app)
def approve(hive: Invocation, name: str, project: ProjectOption = None, ids: Ids = None) -> None:
    """Allow what an agent is waiting on."""
    answer_approvals(hive, _conversation(hive, project, name), given(allow=True, ids=ids))


@command(app)
def deny(
    hive: Invocation,
    name: str,
    reason: Annotated[str | None, typer.Argument(help="Tell the model why.")] = None,
    project: ProjectOption = None,
    ids: Ids = None,
) -> None:
    """Refuse what an agent is waiting on. Its turn goes on."""
    answer_approvals(
        hive,
        _conversation(hive, project, name),
        given(allow=False, ids=ids, message=hive.text(reason)),
    )


def answer_approvals(hive: Invocation, conversation: str, body: dict[str, Any]) -> None:
    reply = hive.api.post(path("chats", conversation, "approvals"), body)
    word = "Allowed" if body["allow"] else "Denied"
    hive.out.reply(reply, lambda done: hive.out.line(f"{word} {', '.join(done['answered'])}."))


def _conversation(hive: Invocation, project: str | None, name: str) -> str:
    agent = hive.api.read(agent_path(project, name))
    if agent["sessionId"]:
        return str(agent["sessionId"])
    if agent["status"] != "stopped":
        raise Conflict(f"{agent['name']} runs under `hive agents exec`, in its own terminal.")
    last = agent["lastSessionId"]
    earlier = f" `hive chat show {last}` has its last conversation." if last else ""
    raise Conflict(f"{agent['name']} isn't running.{earlier}")
