"""One reply of the Chat Completions API, put together from its chunks, with no I/O."""

import secrets
from collections.abc import Iterator
from typing import Any, cast

from hive.plugin import Delta, Failure, Said, Update, Usage

Json = dict[str, Any]

_JOINED_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}


class Completion:
    def __init__(self) -> None:
        self.finish: str | None = None
        self.usage = Usage()
        self._text: list[str] = []
        self._thought: list[str] = []
        self._details: list[Json] = []
        self._calls: dict[int, list[Json]] = {}

    @property
    def text(self) -> str:
        return "".join(self._text)

    def receive(self, chunk: Json) -> Iterator[Update]:
        if error := chunk.get("error"):
            raise Failure(f"The model failed: {error_text(error)}")
        if used := chunk.get("usage"):
            self.usage = _usage(used, chunk.get("model"))
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            self.finish = choice.get("finish_reason") or self.finish
            for detail in delta.get("reasoning_details") or []:
                self._add_detail(detail)
            if thought := delta.get("reasoning") or delta.get("reasoning_content"):
                self._thought.append(thought)
                yield Delta(thought, thinking=True)
            if text := delta.get("content"):
                yield from self._end_thought()
                self._text.append(text)
                yield Delta(text)
            for piece in delta.get("tool_calls") or []:
                self._add_to_call(piece)

    def end(self) -> Iterator[Update]:
        """Raises if the reply is not whole, so that none of its tools is run."""
        yield from self._end_thought()
        if self._text:
            yield Said(self.text)
        if self.finish in (None, "error"):
            raise Failure("The model's reply broke off.")
        if self.finish in ("length", "content_filter"):
            why = "its limit of tokens" if self.finish == "length" else "a content filter"
            raise Failure(f"The model's reply was cut short by {why}.")

    def message(self) -> Json:
        calls = [
            {
                "id": call["id"] or f"call_{secrets.token_hex(8)}",
                "type": "function",
                "function": {"name": call["name"], "arguments": "".join(call["pieces"]) or "{}"},
            }
            for index in sorted(self._calls)
            for call in self._calls[index]
        ]
        extras = {"tool_calls": calls, "reasoning_details": self._details}
        kept = {name: value for name, value in extras.items() if value}
        return {"role": "assistant", "content": self.text or None, **kept}

    def _end_thought(self) -> Iterator[Update]:
        if self._thought:
            yield Said("".join(self._thought), thinking=True)
            self._thought = []

    def _add_detail(self, detail: Json) -> None:
        """A signature covers a whole block, so the block's pieces go back joined."""
        last = self._details[-1] if self._details else {}
        same = all(last.get(name) == detail.get(name) for name in ("type", "index"))
        field = _JOINED_DETAILS.get(detail.get("type", ""))
        if field and same and not last.get("signature"):
            joined = (last.get(field) or "") + (detail.get(field) or "")
            last.update({name: value for name, value in detail.items() if value}, **{field: joined})
        else:
            self._details.append(dict(detail))

    def _add_to_call(self, piece: Json) -> None:
        index, function = piece.get("index") or 0, piece.get("function") or {}
        calls = self._calls.setdefault(index, [])
        # Some compatible servers give every call the same index, or none.
        if not calls or (function.get("name") and _differ(piece.get("id"), calls[-1]["id"])):
            calls.append({"id": "", "name": "", "pieces": []})
        call = calls[-1]
        call["id"] = piece.get("id") or call["id"]
        call["name"] = function.get("name") or call["name"]
        call["pieces"].append(function.get("arguments") or "")


def _differ(one: str | None, other: str) -> bool:
    return bool(one and other and one != other)


def error_text(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error)[:1000]
    upstream = (error.get("metadata") or {}).get("raw") or ""
    return f"{error.get('message') or error} {upstream}".strip()[:1000]


def _usage(used: Json, model: str | None) -> Usage:
    cached = (used.get("prompt_tokens_details") or {}).get("cached_tokens")
    prompt = used.get("prompt_tokens")
    reported: Json = {
        "model": model,
        "inputTokens": prompt and prompt - (cached or 0),
        "outputTokens": used.get("completion_tokens"),
        "reasoningTokens": (used.get("completion_tokens_details") or {}).get("reasoning_tokens"),
        "cacheReadTokens": cached,
        "costUsd": used.get("cost"),
    }
    return cast(Usage, {name: value for name, value in reported.items() if value is not None})
