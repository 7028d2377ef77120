"""Claude Code's stream-json messages to Hive's updates and back, with no I/O."""

import uuid
from collections.abc import Iterator
from typing import Any

from hive.plugin import (
    Answer,
    Asked,
    Background,
    Delta,
    Ended,
    Input,
    Option,
    Prompt,
    Question,
    Ready,
    Resumable,
    Said,
    StaleResume,
    ToolCalled,
    ToolFinished,
    Update,
    Usage,
    Withdrawn,
)
from hive_claude_code.inventory import GREETINGS, Inventory
from hive_claude_code.metering import Meter

Message = dict[str, Any]

_SIGN_IN = "Claude Code is not signed in. Run `claude` and sign in, or check its API key."


class Protocol:
    def __init__(self, inventory: Inventory) -> None:
        self.ready = False
        self._inventory = inventory
        self._greetings = set(GREETINGS)
        self._session: str | None = None
        self._confirmed: str | None = None
        self._cleared = False
        self._model: str | None = None
        self._prompt: str | None = None
        self._in_turn = False
        self._asked: dict[str, Asked] = {}
        self._refused_sign_ins = 0
        self._meter = Meter()

    def send(self, given: Input) -> Iterator[Update | Message]:
        """Messages for Claude Code, and updates for Hive."""
        if isinstance(given, Prompt):
            self._prompt, self._refused_sign_ins, self._in_turn = str(uuid.uuid4()), 0, True
            message = {"role": "user", "content": _content(given)}
            yield {"type": "user", "uuid": self._prompt, "message": message}
        elif isinstance(given, Answer):
            verdict = self._verdict(given)
            # Before the answer, which may begin a real turn.
            yield from self._end_of_asking()
            yield response(given.ask, response=verdict)
        elif self._in_turn:
            yield control("interrupt")
        else:
            for ask in list(self._asked):
                yield from self.send(Answer(ask, allowed=False))

    def receive(self, message: Message) -> Iterator[Update | Message]:
        """Updates for Hive, and messages to send straight back."""
        self._meter.note(message)
        match message:
            case {"type": "control_response", "response": {"request_id": str(answered)}}:
                yield from self._reply(answered, message["response"].get("response") or {})
            case {"type": "control_request", "request_id": str(ask), "request": dict(request)}:
                yield self._request(ask, request)
            case {"type": "control_cancel_request", "request_id": str(ask)}:
                self._asked.pop(ask, None)
                yield Withdrawn(ask)
                yield from self._end_of_asking()
            case {"type": "system", "subtype": "init"}:
                self._session, self._model = message.get("session_id"), message.get("model")
                self._in_turn = True
                yield self._inventory.from_turn(message)
                if self._cleared:  # Or a restart would bring back what /clear dropped.
                    self._cleared = False
                    yield from self._confirm()
            case {"type": "conversation_reset"}:
                self._cleared = True
            case {"type": "system", "subtype": "background_tasks_changed", "tasks": list(tasks)}:
                yield Background(len(tasks))
            case {"type": "system", "subtype": "api_retry", "error": "authentication_failed"}:
                # Left alone, it retries a refused key for three minutes.
                self._refused_sign_ins += 1
                if self._refused_sign_ins == 2:
                    yield control("interrupt")
            case {"parent_tool_use_id": str()}:
                pass  # A subagent's own steps; its tool call and result stand for them.
            case {"type": "stream_event", "event": {"delta": {"text": str(text)}}}:
                yield Delta(text)
            case {"type": "stream_event", "event": {"delta": {"thinking": str(text)}}}:
                yield Delta(text, thinking=True)
            case {"type": "assistant", "error": error} if error:
                self._refused_sign_ins += 2 * (error == "authentication_failed")
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                yield from filter(None, map(_output, blocks))
                if message["message"].get("model") != "<synthetic>":
                    self._refused_sign_ins = 0
                    yield from self._confirm()
            case {"type": "user", "message": {"content": list(blocks)}}:
                yield from filter(None, map(_tool_result, blocks))
            case {"type": "result"}:
                ended = self._ended(message)
                self._prompt = None if ended.prompted else self._prompt
                self._in_turn = self._prompt is not None
                if ended.outcome != "completed":
                    self._asked.clear()
                yield ended
                # What a background subagent asked outlasts the turn.
                yield from list(self._asked.values())

    def _reply(self, request: str, reply: Message) -> Iterator[Update]:
        if loaded := self._inventory.from_reply(request, reply):
            yield loaded
        self._greetings.discard(request)
        if not (self._greetings or self.ready):
            self.ready = True
            yield Ready()

    def _confirm(self) -> Iterator[Update]:
        if self._session and self._session != self._confirmed:
            self._confirmed = self._session
            yield Resumable(self._session)

    def _end_of_asking(self) -> Iterator[Update]:
        """Between turns, a background subagent's requests make a turn that no result will end."""
        if not (self._in_turn or self._asked):
            yield Ended(prompted=False)

    def _request(self, ask: str, request: Message) -> Update | Message:
        match request:
            case {"subtype": "can_use_tool", "tool_name": str(tool), "input": dict(given)}:
                asked = given.get("questions", []) if tool == "AskUserQuestion" else []
                self._asked[ask] = Asked(ask, tool, given, [_question(each) for each in asked])
                return self._asked[ask]
        return response(ask, subtype="error", error="Hive does not handle this request.")

    def _verdict(self, answer: Answer) -> Message:
        asked = self._asked.pop(answer.ask, None)
        if not answer.allowed:
            return {"behavior": "deny", "message": answer.message or "The user denied this."}
        if answer.answers is None or asked is None:
            return {"behavior": "allow"}
        answers = {question: ", ".join(picked) for question, picked in answer.answers.items()}
        return {"behavior": "allow", "updatedInput": asked.input | {"answers": answers}}

    def _ended(self, result: Message) -> Ended:
        error = "; ".join(map(str, result.get("errors") or [])) or str(result.get("result") or "")
        if result.get("startup_failure_reason") == "resume_target_not_found":
            raise StaleResume(error)
        by_itself = (result.get("origin") or {}).get("kind", "human") != "human"
        prompted = not by_itself or (result.get("user_message_uuid") or "") == self._prompt
        usage = self._usage(result)
        if not result.get("is_error"):
            return Ended("completed", None, usage, prompted)
        if self._refused_sign_ins >= 2 or result.get("api_error_status") == 401:
            return Ended("signin", _SIGN_IN, usage, prompted)
        if str(result.get("terminal_reason")).startswith("aborted"):
            return Ended("stopped", None, usage, prompted)
        return Ended(
            "failed", error or f"Claude Code failed: {result.get('subtype')}", usage, prompted
        )

    def _usage(self, result: Message) -> Usage | None:
        if not (used := result.get("usage")):
            return None
        usage = Usage(
            inputTokens=used.get("input_tokens", 0),
            outputTokens=used.get("output_tokens", 0),
            cacheReadTokens=used.get("cache_read_input_tokens", 0),
            cacheWriteTokens=used.get("cache_creation_input_tokens", 0),
        )
        usage.update(self._meter.take(result, self._model))
        # total_cost_usd runs on across turns and resumes.
        if by_model := result.get("model_usage_since_last_result"):
            usage["costUsd"] = sum(each.get("costUSD", 0) for each in by_model.values())
        if self._model:
            usage["model"] = self._model
        return usage


def _content(prompt: Prompt) -> str | list[Message]:
    if prompt.is_command and prompt.context:  # It looks for a command in the last block alone.
        return [{"type": "text", "text": text} for text in (prompt.context, prompt.text)]
    return prompt.with_context


def control(subtype: str, request_id: str | None = None) -> Message:
    request_id = request_id or str(uuid.uuid4())
    return {"type": "control_request", "request_id": request_id, "request": {"subtype": subtype}}


def response(request_id: str, **fields: Any) -> Message:
    body = {"subtype": "success", "request_id": request_id, **fields}
    return {"type": "control_response", "response": body}


def _output(block: object) -> Update | None:
    match block:
        case {"type": "text", "text": str(text)}:
            return Said(text)
        case {"type": "thinking", "thinking": str(text)}:
            return Said(text, thinking=True)
        case {"type": "tool_use", "id": str(call), "name": str(tool), "input": given}:
            return ToolCalled(call, tool, given)
    return None


def _tool_result(block: Any) -> Update | None:
    match block:
        case {"type": "tool_result", "tool_use_id": str(call)}:
            content = block.get("content") or ""
            if isinstance(content, list):
                content = "\n".join(part.get("text", f"[{part.get('type')}]") for part in content)
            return ToolFinished(call, str(content), bool(block.get("is_error")))
    return None


def _question(asked: Message) -> Question:
    return Question(
        question=asked["question"],
        header=asked.get("header", ""),
        multiSelect=bool(asked.get("multiSelect")),
        options=[
            Option(label=each["label"], description=each.get("description", ""))
            for each in asked.get("options", [])
        ],
    )
