"""The OpenAPI document."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from hive.server.http import Stream
from hive.server.reference.node_shapes import Health
from hive.server.reference.replies import REPLIES, key_of
from hive.server.reference.shape import Error, Queued
from hive.server.routes.node import API_VERSION
from hive.server.table import ROUTES, Route

Json = dict[str, Any]

INTRODUCTION = """\
Hive listens on 127.0.0.1. Every call but `GET /v1/health` needs the header
`Authorization: Bearer TOKEN`, and the token alone decides the caller's role. A session has
`HIVE_API_URL` and `HIVE_API_TOKEN`; `hive token` prints a script's token.

Bodies and replies are JSON. GET and DELETE take their fields in the query, as may any call that
has no body. With several workspaces, name one with `?workspace=` or the header
`X-Hive-Workspace`. A write with an `Idempotency-Key` header is safe to repeat. An error is
`{"error": "message"}`. A reply may have more fields than are listed here."""

ERRORS = {
    "400": "Bad JSON, a missing or invalid field, or an ambiguous workspace or agent.",
    "401": "The token is missing or wrong, or its session has ended.",
    "403": "The caller may not do that, or the request has an Origin header.",
    "404": "There is no such thing that this caller can see.",
    "409": "The present state forbids it.",
    "413": "The body or the file is too large.",
    "429": "A limit on changes, or on things open at once, is reached.",
    "503": "The node that must do it can't be reached.",
    "default": "Another refusal, or a fault.",
}

_TEXT = {"type": "string"}
_SHARED_PARAMETERS = {
    "workspace": ("query", "The workspace's name or path."),
    "X-Hive-Workspace": ("header", "The same, URL-encoded."),
    "Idempotency-Key": ("header", "A repeat with the same key gets the first outcome."),
}
_QUERY_BESIDE_BODY = {"PUT /shared/file": "path"}
_NOT_JSON_LINES = {"GET /events": "text/event-stream", "GET /log": "application/json"}


class _Schemas(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> Json:
        found = super().str_schema(schema)
        if pattern := found.get("pattern"):  # Few clients' regular expressions have \p.
            pattern = pattern.replace(r"\P{Cc}", r"[^\p{Cc}]")
            found["pattern"] = pattern.replace(r"\p{Cc}", r"\x00-\x1f\x7f-\x9f")
        return found


def subject(route: Route) -> str:
    return route.handler.__module__.rpartition(".")[2].replace("_", " ").capitalize()


def purpose(route: Route) -> str:
    return " ".join((route.handler.__doc__ or "").split())


def document() -> Json:
    schemas, definitions = _schemas()
    health = {"operationId": "health", "summary": "Whether Hive is there.", "security": []}
    responses = {"200": _reply("It is.", schemas["health"]), "default": _error("default")}
    paths: Json = {"/v1/health": {"get": health | {"responses": responses}}}
    for route in ROUTES:
        operation = _operation(route, schemas, definitions)
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Hive Agent API",
            "version": str(API_VERSION),
            "description": INTRODUCTION,
        },
        "servers": [{"url": "http://127.0.0.1:47821"}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "parameters": {
                name: {"name": name, "in": place, "description": meaning, "schema": _TEXT}
                for name, (place, meaning) in _SHARED_PARAMETERS.items()
            },
            "responses": {code: _reply(why, schemas["error"]) for code, why in ERRORS.items()},
            "schemas": definitions,
        },
    }


def _schemas() -> tuple[Json, Json]:
    types: Json = {"health": Health, "error": Error, "queued": Queued} | REPLIES
    types |= {f"request {key_of(each)}": each.request for each in ROUTES if each.request}
    schemas, shared = TypeAdapter.json_schemas(
        [(name, "validation", TypeAdapter(each)) for name, each in sorted(types.items())],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Schemas,
    )
    return {name: schema for (name, _), schema in schemas.items()}, shared["$defs"]


def _operation(route: Route, schemas: Json, definitions: Json) -> Json:
    key, writes = key_of(route), route.method != "GET"
    parameters = [_required(name, "path") for name in re.findall(r"\{(\w+)\}", route.path)]
    operation: Json = {
        "operationId": "_".join([route.method.lower(), *re.findall(r"\w+", route.path)[1:]]),
        "summary": purpose(route),
        "tags": [subject(route)],
        "x-roles": sorted(route.roles),
        "responses": {"200": _success(route, schemas.get(key))}
        | (
            {"202": _reply("Queued, after Prefer: respond-async.", schemas["queued"])}
            if writes
            else {}
        )
        | {code: _error(code) for code in ERRORS},
    }
    if request := schemas.get(f"request {key}"):
        fields = definitions[request["$ref"].rpartition("/")[2]]
        if route.method in ("GET", "DELETE"):
            parameters += _query(fields)
        else:
            operation["requestBody"] = {"required": "required" in fields} | _json(request)
    if name := _QUERY_BESIDE_BODY.get(key):
        parameters.append(_required(name, "query"))
    own = {each["name"] for each in parameters} | (set() if writes else {"Idempotency-Key"})
    shared = (name for name in _SHARED_PARAMETERS if name not in own)
    parameters += ({"$ref": f"#/components/parameters/{name}"} for name in shared)
    return operation | {"parameters": parameters}


def _query(fields: Json) -> Iterator[Json]:
    """A query has no null: a field is left out instead."""
    for name, field in fields["properties"].items():
        schema = {key: value for key, value in field.items() if value is not None}
        if kinds := [each for each in schema.pop("anyOf", ()) if each != {"type": "null"}]:
            schema |= kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
        required = name in fields.get("required", ())
        yield {"name": name, "in": "query", "required": required, "schema": schema}


def _success(route: Route, schema: Json | None) -> Json:
    if inspect.signature(route.handler).return_annotation is Stream:
        media = _NOT_JSON_LINES.get(key_of(route), "application/x-ndjson")
        return {"description": "A stream.", "content": {media: {}}}
    if schema is None:
        return _reply("JSON whose shape is not declared, and may change.", {})
    return _reply("Done.", schema)


def _required(name: str, place: str) -> Json:
    return {"name": name, "in": place, "required": True, "schema": _TEXT | {"minLength": 1}}


def _error(code: str) -> Json:
    return {"$ref": f"#/components/responses/{code}"}


def _reply(description: str, schema: Json) -> Json:
    return {"description": description} | _json(schema)


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
