from typing import Annotated, Any

import orjson
import typer

from hive.errors import Conflict
from hive_cli.agent_options import Mode, Model, Provider, model_for
from hive_cli.chat.opening import open_conversation
from hive_cli.client import given, path
from hive_cli.commands import chat
from hive_cli.commands.agent_talk import Ids, Text, answer_approvals
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation

app = group("assistant", "The Assistant, which plans work and directs agents.", default="attach")

New = Annotated[bool, typer.Option("--new", help="Begin a new conversation.")]


@command(app)
def attach(
    hive: Invocation,
    provider: Provider = None,
    model: Model = None,
    mode: Mode = None,
    new: New = False,
) -> None:
    """Talk to the Assistant, starting it if need be. With no terminal, show its status."""
    if not hive.interactive or hive.out.machine:
        status(hive)
        return
    hive.process.require_own()  # Now, since the command then runs again from its start.
    conversation = _running(hive, _choice(provider, model, mode, new))
    open_conversation(hive, conversation, "Assistant", back="hive assistant")


@command(app)
def start(
    hive: Invocation,
    provider: Provider = None,
    model: Model = None,
    mode: Mode = None,
    new: New = False,
) -> None:
    """Start the Assistant, as it last ran unless you say otherwise."""
    hive.out.reply(
        hive.api.post("/assistant/start", _choice(provider, model, mode, new)),
        lambda it: hive.out.created(it["sessionId"], f"Started the Assistant ({it['provider']})."),
    )


@command(app)
def send(hive: Invocation, text: Text) -> None:
    """Send the Assistant a message and print its reply, starting it if need be."""
    chat.send(hive, _running(hive, {}), [text])


@command(app)
def stop(hive: Invocation) -> None:
    """Stop the Assistant. Its agents go on."""
    hive.out.reply(
        hive.api.post("/assistant/stop"),
        lambda done: hive.out.line(
            "Stopped the Assistant." if done["wasRunning"] else "The Assistant was not running."
        ),
    )


@command(app)
def status(hive: Invocation) -> None:
    """Show what the Assistant is doing, and what it may do."""
    labels = {
        "status": "Status",
        "statusMessage": "Note",
        "provider": "Provider",
        "model": "Model",
        "mode": "Mode",
        "control": "Control",
        "changesLeft": "Changes left",
        "lastSessionId": "Conversation",
    }
    hive.out.reply(
        hive.api.get("/assistant"),
        lambda it: hive.out.fields((label, it[name]) for name, label in labels.items()),
    )


@command(app)
def activity(hive: Invocation, limit: int = 50) -> None:
    """List what the Assistant changed and what it was refused, oldest first."""

    def render(actions: Any) -> None:
        cells = ((e["id"], hive.out.clock(e["at"]), e["text"], e["detail"]) for e in actions)
        hive.out.table(("id", "time", "what", "detail"), cells, "It has changed nothing.")

    hive.out.reply(hive.api.get("/assistant/activity", limit=limit), render)


@command(app)
def revert(
    hive: Invocation, action: Annotated[str, typer.Argument(help="Its id in the activity list.")]
) -> None:
    """Put back a setting that the Assistant changed."""
    hive.out.reply(
        hive.api.post(path("assistant", "activity", action, "revert")),
        lambda change: hive.out.line(f"{change['id']} is {change['new']} again."),
    )


@command(app)
def approve(hive: Invocation, ids: Ids = None) -> None:
    """Allow what the Assistant is waiting on, such as stopping a busy agent."""
    answer_approvals(hive, _asking(hive), given(allow=True, ids=ids))


@command(app)
def deny(
    hive: Invocation,
    reason: Annotated[str | None, typer.Argument(help="Tell it why.")] = None,
    ids: Ids = None,
) -> None:
    """Refuse what the Assistant is waiting on."""
    answer_approvals(hive, _asking(hive), given(allow=False, ids=ids, message=hive.text(reason)))


def _choice(provider: str | None, model: str | None, mode: str | None, new: bool) -> dict[str, Any]:
    choice = given(provider=provider, model=model_for(model), mode=mode)
    return choice | {"resume": False} if new else choice


def _running(hive: Invocation, choice: dict[str, Any]) -> str:
    """Its conversation. A choice needs a start, which is refused while it runs."""
    if not choice and (conversation := hive.api.read("/assistant")["sessionId"]):
        return str(conversation)
    started = orjson.loads(hive.api.post("/assistant/start", choice))
    if not started["sessionId"]:
        raise Conflict(f"The Assistant did not start: {started['statusMessage']}")
    return str(started["sessionId"])


def _asking(hive: Invocation) -> str:
    if conversation := hive.api.read("/assistant")["sessionId"]:
        return str(conversation)
    raise Conflict("The Assistant isn't running.")
