"""Codex's items, requests and errors in Hive's terms, with no I/O."""

from collections.abc import Iterator
from typing import Any

from hive.plugin import (
    Answer,
    Asked,
    Ended,
    Incoming,
    Option,
    Question,
    Said,
    ToolCalled,
    ToolFinished,
    Update,
    Usage,
)

Json = dict[str, Any]

_COMMAND = "item/commandExecution/requestApproval"
_FILE_CHANGE = "item/fileChange/requestApproval"
_PERMISSIONS = "item/permissions/requestApproval"
_QUESTIONS = "item/tool/requestUserInput"
_ELICITATION = "mcpServer/elicitation/request"


def tool_call(item: Json) -> ToolCalled | None:
    match item["type"]:
        case "commandExecution":
            return ToolCalled(item["id"], "shell", _only(item, "command", "cwd"))
        case "fileChange":
            return ToolCalled(item["id"], "apply_patch", _only(item, "changes"))
        case "mcpToolCall":
            return ToolCalled(
                item["id"], f"mcp__{item['server']}__{item['tool']}", item["arguments"]
            )
        case "webSearch":
            return ToolCalled(item["id"], "web_search", _only(item, "query"))
        case "imageView":
            return ToolCalled(item["id"], "view_image", _only(item, "path"))
        case "collabAgentToolCall":
            return ToolCalled(item["id"], item["tool"], _only(item, "prompt", "model"))
    return None


def completed(item: Json) -> Iterator[Update]:
    if item["type"] in ("agentMessage", "plan"):
        yield Said("\n\n".join(filter(None, [item["text"], *_asked_in_passing(item)])))
    elif item["type"] == "reasoning":
        yield Said("\n\n".join(item.get("summary") or item.get("content") or []), thinking=True)
    elif tool_call(item):
        failed = item.get("status") in ("failed", "declined") or bool(item.get("exitCode"))
        yield ToolFinished(item["id"], _output(item), failed)


def asked(request: Incoming, calls: dict[str, ToolCalled]) -> Asked | None:
    ask, params = str(request.id), request.params
    reason = _only(params, "reason", "grantRoot")
    if request.method == _COMMAND:
        wanted = _only(params, "command", "cwd", "additionalPermissions", "networkApprovalContext")
        return Asked(ask, "shell", wanted | reason)
    if request.method == _FILE_CHANGE:
        call = calls.get(params["itemId"])  # Only the item has the diff.
        return Asked(ask, "apply_patch", (call.input if call else {}) | reason)
    if request.method == _PERMISSIONS:
        return Asked(ask, "permissions", _only(params, "permissions") | reason)
    if request.method == _ELICITATION:
        given = (params.get("_meta") or {}).get("tool_params")
        wanted = _only(params, "message", "url") | ({"arguments": given} if given else {})
        return Asked(ask, f"mcp__{params.get('serverName')}", wanted)
    if request.method == _QUESTIONS:
        questions = list(map(_question, params["questions"]))
        return Asked(ask, "request_user_input", {"questions": questions}, questions)
    return None


def verdict(request: Incoming, answer: Answer) -> Json:
    word = "accept" if answer.allowed else "decline"
    if request.method == _PERMISSIONS:
        granted = request.params["permissions"] if answer.allowed else {}
        return {"permissions": granted, "scope": "turn"}
    if request.method == _ELICITATION:
        return {"action": word, "content": {} if answer.allowed else None}
    if request.method == _QUESTIONS:
        given = answer.answers or {}
        return {
            "answers": {
                each["id"]: {"answers": given.get(each["question"], [])}
                for each in request.params["questions"]
            }
        }
    return {"decision": word}


def usage(last: Json) -> Usage:
    cached = last.get("cachedInputTokens", 0)
    return Usage(
        inputTokens=last.get("inputTokens", 0) - cached,
        outputTokens=last.get("outputTokens", 0),
        reasoningTokens=last.get("reasoningOutputTokens", 0),
        cacheReadTokens=cached,
    )


def failure(error: Json) -> Ended:
    said = " ".join(filter(None, (error.get("message"), error.get("additionalDetails"))))
    info = error.get("codexErrorInfo")
    causes = info.values() if isinstance(info, dict) else ()
    refused = any(isinstance(each, dict) and each.get("httpStatusCode") == 401 for each in causes)
    if refused or info == "unauthorized" or said.startswith("Missing environment variable"):
        return Ended("signin", f"Codex is not signed in. Run `codex login`. It said: {said}")
    return Ended("failed", said or "Codex failed, and did not say why.")


def _only(message: Json, *names: str) -> Json:
    return {name: message[name] for name in names if message.get(name) is not None}


def _output(item: Json) -> str:
    match item:
        case {"aggregatedOutput": str(text)} | {"error": {"message": str(text)}}:
            return text
        case {"result": {"content": list(parts)}}:
            return "\n".join(part.get("text", f"[{part.get('type')}]") for part in parts)
    return "Denied." if item.get("status") == "declined" else ""


def _asked_in_passing(item: Json) -> Iterator[str]:
    """Questions that don't pause the turn. The next message answers them."""
    for each in item.get("questions") or []:
        yield "\n".join([each["title"], *(f"- {option}" for option in each.get("options") or [])])


def _question(asked: Json) -> Question:
    options = [
        Option(label=each["label"], description=each.get("description", ""))
        for each in asked.get("options") or []
    ]
    return Question(
        question=asked["question"],
        header=asked.get("header", ""),
        multiSelect=False,
        options=options,
    )
