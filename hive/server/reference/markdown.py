"""The reference that a running Hive serves: the OpenAPI document, for reading."""

import json
from collections.abc import Iterator
from functools import cache

from hive.server.reference.openapi import ERRORS, INTRODUCTION, Json, document


@cache
def reference() -> str:
    described = document()
    subjects: dict[str, list[str]] = {}
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            [subject] = operation.get("tags", ["Node"])
            lines = "\n".join(_operation(operation))
            subjects.setdefault(subject, []).append(f"### {method.upper()} {path}\n\n{lines}")
    parts = ["# Hive Agent API", INTRODUCTION]
    parts.append("\n".join(f"- {code}: {why}" for code, why in ERRORS.items() if code.isdigit()))
    for subject, operations in sorted(subjects.items()):
        parts += [f"## {subject}", *operations]
    types = described["components"]["schemas"]
    parts += ["## Types", "`?` marks a field that may be left out."]
    parts.append("\n".join(f"- **{name}**: `{_type(each)}`" for name, each in types.items()))
    return "\n\n".join(parts) + "\n"


def _operation(operation: Json) -> Iterator[str]:
    yield f"{operation['summary']}\n"
    yield f"- Roles: {', '.join(operation.get('x-roles', ['anyone, with no token']))}"
    if query := [each for each in operation.get("parameters", ()) if each.get("in") == "query"]:
        fields = (_field(each["name"], each["schema"], each["required"]) for each in query)
        yield f"- Query: `{', '.join(fields)}`"
    if body := operation.get("requestBody"):
        yield f"- Body: `{_content(body)}`"
    yield f"- Reply: `{_content(operation['responses']['200'])}`"


def _content(message: Json) -> str:
    [(media, content)] = message["content"].items()
    return _type(content["schema"]) if content else str(media)


def _field(name: str, schema: Json, required: bool) -> str:
    return f"{name}{'' if required else '?'}: {_type(schema)}"


def _type(schema: Json) -> str:
    match schema:
        case {"$ref": str(target)}:
            return target.rpartition("/")[2]
        case {"anyOf": kinds}:
            return " | ".join(map(_type, kinds))
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"const": value}:
            return json.dumps(value)
        case {"items": item}:
            return f"[{_type(item)}]"
        case {"properties": fields}:
            required = schema.get("required", ())
            shown = (_field(name, each, name in required) for name, each in fields.items())
            return f"{{ {', '.join(shown)} }}"
    return str(schema.get("type", "any JSON"))
