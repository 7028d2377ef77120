"""Declaring tools. A model pays for every character, so schemas are written short."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hive.errors import Invalid
from hive_cli.client import Client

Json = dict[str, Any]
Run = Callable[[Client, Json], str]

LONGEST_REPLY = 20_000
ROOM = LONGEST_REPLY - 1_500
"""What a tool may fill, leaving space to say what was left out and for a notice."""

TEXT: Json = {"type": "string"}
NUMBER: Json = {"type": "integer"}
SWITCH: Json = {"type": "boolean"}


def one_of(*values: str) -> Json:
    return {"enum": list(values)}


def list_of(item: Json) -> Json:
    return {"type": "array", "items": item}


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Json
    run: Run

    def call(self, api: Client, arguments: Json) -> str:
        """Values are the API's to check."""
        # Models send null for "unused", which to the API would clear a field or move the card.
        arguments = {name: value for name, value in arguments.items() if value is not None}
        if missing := [each for each in self.schema.get("required", []) if each not in arguments]:
            raise Invalid(f"{self.name} needs {', '.join(missing)}.")
        if unknown := arguments.keys() - self.schema["properties"].keys():
            known = ", ".join(self.schema["properties"]) or "nothing"
            raise Invalid(f"{self.name} has no {', '.join(sorted(unknown))}. It takes {known}.")
        return self.run(api, arguments)


TOOLS: dict[str, Tool] = {}


def _declare(
    tools: dict[str, Tool], required: Json | None = None, /, **optional: Json
) -> Callable[[Run], Run]:
    """The function's name and docstring are the tool's."""

    def register(run: Run) -> Run:
        schema: Json = {"type": "object", "properties": (required or {}) | optional}
        if required:
            schema["required"] = list(required)
        tools[run.__name__] = Tool(run.__name__, " ".join((run.__doc__ or "").split()), schema, run)
        return run

    return register


def tools_of(tools: dict[str, Tool]) -> Callable[..., Callable[[Run], Run]]:
    """The decorator that adds a tool to those."""
    return partial(_declare, tools)


tool = tools_of(TOOLS)


def fitting(parts: list[str], room: int = ROOM) -> list[str]:
    """As many of the parts as fit, from the first."""
    for count, part in enumerate(parts):
        if (room := room - len(part) - 1) < 0:
            return parts[:count]
    return parts


def page(text: str, offset: int = 0, room: int = ROOM) -> str:
    """Part of a long text, saying how to get the rest."""
    end = offset + room
    if offset and offset >= len(text):
        return f"[Nothing is past {len(text)} characters.]"
    if end >= len(text):
        return text[offset:]
    rest = f"[Cut at {end} of {len(text)} characters. Call again with offset: {end}.]"
    return f"{text[offset:end]}\n{rest}"


def offset_in(arguments: Json) -> int:
    offset = arguments.pop("offset", 0) or 0
    if not isinstance(offset, int) or offset < 0:
        raise Invalid("offset is a whole number from 0.")
    return offset
