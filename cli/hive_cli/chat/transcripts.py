"""Taking text out of a chat's transcript."""

import re
from collections.abc import Callable

from hive.errors import NotFound
from hive_cli.chat import wording
from hive_cli.chat.wording import Json
from hive_cli.client import Client, path


def last_reply(api: Client, chat: str) -> str:
    return _latest(api, chat, lambda reply: [reply], "reply")


def last_code(api: Client, chat: str) -> str:
    from hive_cli.chat.code import code_blocks

    return _latest(api, chat, code_blocks, "code block")


def _latest(api: Client, chat: str, find: Callable[[str], list[str]], noun: str) -> str:
    """Reads further back only when the latest turns have none."""
    count = 4
    while True:
        turns = api.read(path("chats", chat), turns=count)["turns"]
        for turn in reversed(turns):
            if turn["reply"] and (found := find(turn["reply"])):
                return found[-1]
        if len(turns) < count:
            raise NotFound(f"That chat has no {noun} yet.")
        count *= 8


def as_markdown(chat: Json, activity: bool) -> str:
    about = " · ".join(filter(None, [chat["provider"], chat["model"], chat["createdAt"]]))
    parts = [f"# {chat['title']}", about]
    for turn in chat["turns"]:
        files = [f"- File: {name}" for name in wording.file_names(turn["items"][0])]
        if turn["prompt"] or files:
            parts += [f"## {turn['by']}, {turn['at']}", turn["prompt"], "\n".join(files)]
        parts.append("## Reply")
        parts += (_step(step, activity) for step in turn["items"])
        if turn["outcome"] != "completed":
            parts.append(f"*({turn['outcome']})* {turn['error'] or ''}".rstrip())
    return "\n\n".join(filter(None, parts)) + "\n"


def _step(step: Json, activity: bool) -> str:
    match step["type"]:
        case "text":
            return str(step["text"])
        case "thinking" if activity:
            return "\n".join(f"> {line}" for line in step["text"].splitlines())
        case "tool" if activity:
            return f"**{step['tool']}**\n\n{_fenced(wording.input_text(step['input']))}"
        case "result" if activity and step["output"]:
            return _fenced(step["output"].rstrip("\n"))
    return ""


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(each) + 1 for each in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
