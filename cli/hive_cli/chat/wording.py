"""How steps and requests are put into words. Nothing here draws."""

import re
from typing import Any

import orjson

from hive.domain.wording import counted, first_line

Json = dict[str, Any]

_UNUSUAL = re.compile(r"[^\n\t -~]")


def tool_summary(step: Json) -> str:
    given = step["input"]
    values = given.values() if isinstance(given, dict) else ()
    text = next((each for each in values if isinstance(each, str)), "")
    return f"{step['tool']} {first_line(text, 100)}".rstrip()


def steps_summary(count: int, tools: list[str]) -> str:
    return " · ".join(filter(None, [counted(count, "step"), ", ".join(tools)]))


def input_text(given: Any) -> str:
    """A tool's complete input. Text of several lines is indented, so it can't pose as a field."""
    if not isinstance(given, dict):
        return _value(given)
    fields = ((name if name.isprintable() else repr(name), _value(v)) for name, v in given.items())
    return "\n".join(
        "\n  ".join([f"{name}:", *text.split("\n")]) if "\n" in text else f"{name}: {text}"
        for name, text in fields
    )


def request_text(approval: Json) -> str:
    """A waiting approval with its complete input, so that nothing is allowed unseen."""
    if approval["questions"]:
        return "\n".join(map(_question_text, approval["questions"]))
    return f"Permission needed for {approval['tool']}:\n{input_text(approval['input'])}"


def how_to_answer(chat: str, approval: Json) -> str:
    if approval["questions"]:
        return f"Answer with `hive chat answer {chat} ANSWER`."
    return f"Allow it with `hive chat approve {chat}`, or refuse it with `hive chat deny {chat}`."


def picked(questions: list[Json], typed: list[str]) -> dict[str, list[str]]:
    """Answers by question. A number picks an option; any other text is the user's own answer."""
    answers = {}
    for question, text in zip(questions, typed, strict=True):
        labels = {str(place): each["label"] for place, each in enumerate(question["options"], 1)}
        labels |= {label: label for label in labels.values()}  # Options can be numbers themselves.
        parts = [each.strip() for each in text.split(",")]
        by_number = all(each in labels for each in parts)
        answers[question["question"]] = [labels[each] for each in parts] if by_number else [text]
    return answers


def ending_text(ended: Json) -> str:
    return str(ended["error"] or f"The reply was {ended['outcome']}.")


def elapsed(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def usage_text(usage: Json | None) -> list[str]:
    usage = usage or {}
    parts = [f"{usage['outputTokens']:,} tokens out"] if usage.get("outputTokens") else []
    return [*parts, f"${usage['costUsd']:.3f}"] if usage.get("costUsd") else parts


def file_names(prompt: Json) -> list[str]:
    return [each["name"] for each in prompt.get("files") or []]


def _value(value: Any) -> str:
    """With every invisible character spelled out."""
    if not isinstance(value, str):
        value = orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()
    return _UNUSUAL.sub(
        lambda each: each[0] if each[0].isprintable() else ascii(each[0])[1:-1], value
    )


def _question_text(question: Json) -> str:
    options = (
        f"  {place}. {each['label']}" + (f": {each['description']}" if each["description"] else "")
        for place, each in enumerate(question["options"], 1)
    )
    several = " (one or more, with commas between)" if question["multiSelect"] else ""
    return "\n".join([question["question"] + several, *options])


def on_node(name: str | None) -> str:
    """Only other nodes are named."""
    return f" on {name}" if name else ""


def away_text(step: Json) -> str:
    return f"{step['node']} is away. The rest of this reply comes when it is back."
