"""File locks, through a hook that Claude Code calls back over its control channel."""

from typing import Any

from hive.plugin import Launch

Message = dict[str, Any]

_HOOK = {"matcher": "Edit|Write|MultiEdit|NotebookEdit", "hookCallbackIds": ["lock"], "timeout": 10}
HOOKS = {"PreToolUse": [_HOOK]}


async def verdict(launch: Launch, given: Message) -> Message:
    """It never allows an edit, so whatever would ask the user still does."""
    path = given.get("file_path") or given.get("notebook_path")
    if not (isinstance(path, str) and (clash := await launch.claim_file(path))):
        return {}
    said = {"additionalContext": clash.reason}
    if clash.action != "warn":
        decision = "deny" if clash.action == "block" else "ask"
        said = {"permissionDecision": decision, "permissionDecisionReason": clash.reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **said}}
