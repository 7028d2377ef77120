"""The three model APIs, as far as agent CLIs need them: requests in, server-sent events out."""

import json
import re
import secrets
from dataclasses import dataclass, field

INPUT_TOKENS, OUTPUT_TOKENS, COST = 100, 20, 0.001
"""What every reply says it used."""


@dataclass
class Asked:
    """One request, in the same form whichever API carried it."""

    body: dict
    headers: dict
    messages: list = field(default_factory=list)
    """(role, text), the role being system, user, assistant, call or result."""
    tools: dict = field(default_factory=dict)
    """Each tool's name, and its namespace if it has one."""

    def texts(self, *roles):
        return [text for role, text in self.messages if role in roles or not roles]

    @property
    def text(self):
        return "\n".join(self.texts())

    @property
    def results(self):
        return self.texts("result")

    def tool(self, name):
        """The offered tool that `name` means: each CLI prefixes an MCP tool in its own way."""
        if name in self.tools:
            return name
        return next((each for each in self.tools if re.search(f"[_-]{name}$", each)), name)


def _text(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


def _id(prefix):
    return f"{prefix}_{secrets.token_hex(8)}"


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


class Messages:
    def read(self, asked):
        asked.tools = {tool["name"]: None for tool in asked.body.get("tools", [])}
        yield "system", _text(asked.body.get("system"))
        for message in asked.body["messages"]:
            content = message["content"]
            for block in content if isinstance(content, list) else [{"text": content}]:
                match block:
                    case {"type": "tool_use"}:
                        yield "call", block["name"]
                    case {"type": "tool_result"}:
                        yield "result", _text(block.get("content"))
                    case {"text": text}:
                        yield message["role"], text

    def write(self, asked, reply):
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
        message = {"id": _id("msg"), "type": "message", "role": "assistant", "content": []}
        yield _event(
            "message_start", message=message | {"model": asked.body["model"], "usage": usage}
        )
        for index, (block, kind, key, pieces) in enumerate(self._blocks(asked, reply)):
            yield _event("content_block_start", index=index, content_block=block)
            for piece in pieces:
                yield _event("content_block_delta", index=index, delta={"type": kind, key: piece})
            yield _event("content_block_stop", index=index)
        reason = {"stop_reason": "tool_use" if reply.calls else "end_turn"}
        yield _event("message_delta", delta=reason, usage={"output_tokens": OUTPUT_TOKENS})
        yield _event("message_stop")

    def _blocks(self, asked, reply):
        if reply.thinking:
            block = {"type": "thinking", "thinking": "", "signature": "scripted"}
            yield block, "thinking_delta", "thinking", [reply.thinking]
        if reply.has_text:
            yield {"type": "text", "text": ""}, "text_delta", "text", reply.pieces()
        for call in reply.calls:
            block = {"type": "tool_use", "id": _id("toolu"), "name": asked.tool(call.tool)}
            yield block | {"input": {}}, "input_json_delta", "partial_json", [call.arguments]


class Responses:
    def read(self, asked):
        for tool in asked.body.get("tools", []):
            inner = {each["name"]: tool["name"] for each in tool.get("tools", [])}
            asked.tools |= inner or {tool.get("name", tool["type"]): None}
        yield "system", asked.body.get("instructions", "")
        for item in asked.body["input"]:
            match item:
                case {"type": "function_call"}:
                    yield "call", item["name"]
                case {"type": "function_call_output"}:
                    yield "result", _text(item["output"])
                case {"role": role, "content": content}:
                    yield role.replace("developer", "system"), _text(content)

    def write(self, asked, reply):
        response = {"id": _id("resp")}
        yield _event("response.created", response=response)
        if reply.thinking:
            item = {"type": "reasoning", "id": _id("rs"), "summary": []}
            yield _event("response.output_item.added", item=item)
            summary = [{"type": "summary_text", "text": reply.thinking}]
            yield _event(
                "response.reasoning_summary_text.delta", delta=reply.thinking, summary_index=0
            )
            yield _event("response.output_item.done", item=item | {"summary": summary})
        if reply.has_text:
            item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": []}
            yield _event("response.output_item.added", item=item)
            said = []
            for piece in reply.pieces():
                said.append(piece)
                yield _event("response.output_text.delta", item_id=item["id"], delta=piece)
            content = [{"type": "output_text", "text": "".join(said)}]
            yield _event("response.output_item.done", item=item | {"content": content})
        for call in reply.calls:
            name = asked.tool(call.tool)
            item = {"type": "function_call", "call_id": _id("call"), "name": name}
            item |= {"arguments": call.arguments, "namespace": asked.tools.get(name)}
            yield _event("response.output_item.done", item=item)
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
        yield _event("response.completed", response=response | {"usage": usage})


class ChatCompletions:
    def read(self, asked):
        asked.tools = {tool["function"]["name"]: None for tool in asked.body.get("tools") or []}
        for message in asked.body["messages"]:
            if (text := _text(message.get("content"))) or message["role"] == "tool":
                yield message["role"].replace("tool", "result"), text
            for call in message.get("tool_calls") or []:
                yield "call", call["function"]["name"]

    def write(self, asked, reply):
        head = {"id": _id("gen"), "object": "chat.completion.chunk", "created": 1}

        def chunk(delta, finish=None, **more):
            choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
            body = head | {"model": asked.body["model"], "choices": choices, **more}
            return f"data: {json.dumps(body)}\n\n"

        yield ": PROCESSING\n\n"
        yield chunk({"role": "assistant"})
        if reply.thinking:
            details = [{"type": "reasoning.text", "text": reply.thinking, "index": 0}]
            yield chunk({"reasoning": reply.thinking, "reasoning_details": details})
        for piece in reply.pieces():
            yield chunk({"content": piece})
        for index, call in enumerate(reply.calls):
            function = {"name": asked.tool(call.tool), "arguments": call.arguments[:1]}
            start = {"index": index, "id": _id("call"), "type": "function", "function": function}
            yield chunk({"tool_calls": [start]})
            rest = {"index": index, "function": {"arguments": call.arguments[1:]}}
            yield chunk({"tool_calls": [rest]})
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "cost": COST}
        usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
        yield chunk({}, "tool_calls" if reply.calls else "stop", usage=usage)
        yield "data: [DONE]\n\n"


APIS = {
    "/v1/messages": Messages(),
    "/v1/responses": Responses(),
    "/v1/chat/completions": ChatCompletions(),
}
