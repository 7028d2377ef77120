"""What the developer console may show of a payload: its shape, and a few named identifiers."""

import re
from itertools import islice
from typing import Any

_IDENTIFIER = re.compile(r"[\w.:@+\[\]-]{1,100}(/[\w.:@+\[\]-]{1,100}){0,2}", re.ASCII)
_PATH = re.compile(r"/?([\w.@+-]+/){0,40}[\w.@+-]{1,200}")
_FIELD = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,39}")
_SECRET = re.compile(
    r"token(?!s$)|^tokens$|secret|passw|authoriz|cookie|credential|login|sign_?in"
    r"|(api|private|access)_?key|(device|user)_?code",
    re.IGNORECASE,
)
_PRIVATE = frozenset({"prompt", "message", "messages", "text", "content", "answers", "questions"})
_KEPT = {
    **dict.fromkeys(("agent", "run", "conversation", "turn", "call", "ask", "tool"), _IDENTIFIER),
    **dict.fromkeys(("status", "outcome", "provider", "model", "mode", "usage.model"), _IDENTIFIER),
    **dict.fromkeys(("input.file_path", "input.filePath", "input.notebook_path"), _PATH),
}
_DEEPEST, _WIDEST = 6, 50


def redacted(value: Any, path: str = "", depth: int = 0, private: bool = False) -> Any:
    if isinstance(value, str):
        shape = _KEPT.get(path)
        return value if shape and len(value) < 500 and shape.fullmatch(value) else _hidden(value)
    if not isinstance(value, dict | list | tuple):
        return value
    if depth == _DEEPEST:
        return f"<{len(value)} items>"
    if not isinstance(value, dict):
        items = [redacted(each, f"{path}[]", depth + 1, private) for each in value[:_WIDEST]]
        return [*items, f"<{len(value) - _WIDEST} more>"] if len(value) > _WIDEST else items
    shown = {}
    for place, (name, each) in enumerate(islice(value.items(), _WIDEST)):
        # A key can be text too, such as the question that an answer is for.
        key = name if not private and _FIELD.fullmatch(name) else f"<field {place + 1}>"
        within = f"{path}.{key}" if path else key
        secret = _SECRET.search(name.replace("-", "_"))
        hide = private or name.lower() in _PRIVATE
        shown[key] = "<redacted>" if secret else redacted(each, within, depth + 1, hide)
    return shown | {"<more>": len(value) - _WIDEST} if len(value) > _WIDEST else shown


def _hidden(text: str) -> str:
    return f"<text: {len(text)} chars>"
