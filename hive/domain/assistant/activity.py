"""The Assistant's activity list. Its text is made from targets alone, so it is safe to stream."""

from typing import Any

from hive.domain.assistant.control import BeyondControl
from hive.domain.assistant.events import AssistantActed
from hive.domain.assistant.model import Action
from hive.domain.board.model import TITLES
from hive.domain.transaction import Transaction
from hive.domain.wording import cut
from hive.domain.workspace import Workspace
from hive.errors import HiveError

Json = dict[str, Any]

# The verb when it was done, when it was tried, and the rest.
_WORDS = {
    "start-task": ("Started", "start", "{card} on {agent}"),
    "create-task": ("Created", "create", "{card}"),
    "update-task": ("Changed", "change", "{card}{now_in}"),
    "update-tasks": ("Changed", "change", "{card}{now_in}"),
    "comment-task": ("Commented", "comment", "on {card}"),
    "reorder-tasks": ("Put", "put", "{column} in order"),
    "prompt-agent": ("Gave", "give", "{agent} a task"),
    "message-agent": ("Left", "leave", "{agent} a message"),
    "cancel-messages": ("Cancelled", "cancel", "the messages for {agent}"),
    "start-agent": ("Started", "start", "{agent}"),
    "stop-agent": ("Stopped", "stop", "{agent}"),
    "add-agent": ("Added", "add", "{agent} to {project}"),
    "update-agent": ("Changed", "change", "{agent}"),
    "hand-over": ("Handed", "hand", "the work of {agent} to {toAgent}"),
    "lane-start": ("Started", "start", "{lane} for {agent}"),
    "lane-join": ("Joined", "join", "{agent} to {lane}"),
    "lane-end": ("Ended", "end", "{lane}"),
    "create-project": ("Created", "create", "{project}"),
    "activate-project": ("Activated", "activate", "{project}"),
    "deactivate-project": ("Deactivated", "deactivate", "{project}"),
    "setting": ("Changed", "change", "{settingId}"),
    "revert-setting": ("Reverted", "revert", "{settingId}"),
}
_REASONS = {
    400: "The request was invalid",
    403: "Not allowed",
    404: "Not found",
    409: "Not possible now",
    429: "Over the limit of changes for one message",
}


def record_action(
    tx: Transaction,
    workspace: Workspace,
    kind: str,
    targets: Json,
    *,
    error: str | None = None,
    detail: str | None = None,
    revert_of: str | None = None,
) -> str:
    """Gives the action's id."""
    done, tried, rest = _WORDS[kind]
    verb = f"Could not {tried}" if error else done
    text = f"{verb} {rest.format_map(_in_words(targets))}"
    action, detail = tx.new_id("x", 6), detail and cut(detail, 2000)
    tx.emit(workspace.id, AssistantActed(action, kind, text, targets, error, detail, revert_of))
    return action


def short_reason(error: HiveError) -> str:
    if isinstance(error, BeyondControl):
        return "Not allowed by Settings → Assistant → Control"
    return _REASONS.get(error.status, "Failed")


def public_view(action: Action) -> Json:
    view = {"id": action.id, "at": action.at, "text": action.text, "ok": action.error is None}
    optional = {"error": action.error, "revertOf": action.revert_of}
    given = {name: value for name, value in optional.items() if value}
    return view | given | {"kind": action.kind} | action.targets


def full_view(action: Action) -> Json:
    revertible = action.change is not None and not action.reverted
    return public_view(action) | {"detail": action.detail, "revertible": revertible}


def _in_words(targets: Json) -> dict[str, str]:
    column = TITLES[targets["column"]] if "column" in targets else None
    agents = {name: targets.get(name, {}).get("name", "an agent") for name in ("agent", "toAgent")}
    return agents | {
        "card": f"#{targets['card']}" if "card" in targets else "a card",
        "column": column or "a column",
        "now_in": f" (in {column})" if column else "",
        "project": targets.get("project", "a project"),
        "lane": targets.get("lane", "a lane"),
        "settingId": targets.get("settingId", "a setting"),
    }
