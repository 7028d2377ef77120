"""One turn's `session/update` messages to Hive's updates, with no I/O."""

import re
from collections.abc import Iterator
from typing import Any, cast

import orjson

from hive.plugin import Asked, Delta, Said, ToolCalled, ToolFinished, Update, Usage

Json = dict[str, Any]

_TOKENS = {
    "inputTokens": "inputTokens",
    "outputTokens": "outputTokens",
    "thoughtTokens": "reasoningTokens",
    "cachedReadTokens": "cacheReadTokens",
    "cachedWriteTokens": "cacheWriteTokens",
}


class Turn:
    def __init__(self) -> None:
        self.heard_model = False
        self.error: str | None = None
        self.stopping = False
        self.denial: str | None = None
        """What to tell the model of a denial that it has not answered yet."""
        self.calls: dict[str, Json] = {}
        """Those still open, each with its updates merged."""
        self._announced: set[str] = set()
        self._pieces: list[str] = []
        self._thinking = False

    def receive(self, update: Json) -> Iterator[Update]:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                yield from self.text(text)
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}}:
                yield from self._stream(text, thinking=True)
            case {"sessionUpdate": "tool_call" | "tool_call_update", "toolCallId": str(call)}:
                yield from self._tool(call, update)

    def text(self, text: str) -> Iterator[Update]:
        self.denial = None
        yield from self._stream(text, thinking=False)

    def asked(self, ask: str, call: Json) -> Iterator[Update]:
        given = call.get("rawInput") or {"title": call.get("title")}
        known = self.calls.get(call_id := call.get("toolCallId", ""))
        if known:
            given = known["rawInput"] = (known.get("rawInput") or {}) | given
            yield from self._announce(call_id, known)
        yield Asked(ask, known["tool"] if known else _tool_name(call), given)

    def flush(self) -> Iterator[Update]:
        """The protocol has no whole messages, so each is put together from its chunks."""
        if self._pieces:
            yield Said("".join(self._pieces), self._thinking)
            self._pieces = []

    @property
    def mid_text(self) -> bool:
        return bool(self._pieces) and not self._thinking

    def _stream(self, text: str, thinking: bool) -> Iterator[Update]:
        if thinking != self._thinking:
            yield from self.flush()
        self.heard_model, self._thinking = True, thinking
        self._pieces.append(text)
        yield Delta(text, thinking)

    def _tool(self, call_id: str, update: Json) -> Iterator[Update]:
        if call_id in self._announced and call_id not in self.calls:
            return
        self.heard_model = True
        call = self.calls.setdefault(call_id, {"tool": _tool_name(update)})
        call.update((key, value) for key, value in update.items() if value is not None)
        status = call.get("status", "pending")
        if status != "pending" or self.input_is_complete(call):
            yield from self._announce(call_id, call)
        if status in ("completed", "failed"):
            del self.calls[call_id]
            yield ToolFinished(call_id, _output(call), status == "failed")

    def input_is_complete(self, pending: Json) -> bool:
        return False

    def _announce(self, call_id: str, call: Json) -> Iterator[Update]:
        if call_id not in self._announced:
            self._announced.add(call_id)
            yield from self.flush()
            yield ToolCalled(call_id, call["tool"], call.get("rawInput") or {})


def tokens(reported: Json, before: Json | None = None) -> Usage:
    """What `reported` adds to `before`."""
    used = {
        ours: reported[theirs] - ((before or {}).get(theirs) or 0)
        for theirs, ours in _TOKENS.items()
        if reported.get(theirs) is not None
    }
    return cast(Usage, used)


def _tool_name(call: Json) -> str:
    """A call has only a title, which is its tool's name or else a sentence."""
    title, kind = call.get("title") or "", call.get("kind") or "other"
    return title if re.fullmatch(r"[\w-]+", title) or (title and kind == "other") else kind


def _output(call: Json) -> str:
    parts = (part.get("content") or {} for part in call.get("content") or [])
    if text := "\n".join(part["text"] for part in parts if "text" in part):
        return text
    match raw := call.get("rawOutput"):
        case {"message": str(text)} | {"content": str(text)} | {"output": str(text)} | str(text):
            return text
    return orjson.dumps(raw).decode() if raw else ""
