"""Takes a request through its checks, in the specified order, to its handler."""

import logging
from functools import partial
from hashlib import blake2b
from typing import Any, get_origin
from urllib.parse import parse_qs, unquote

import h11
import orjson
import trio

import hive.server.routes  # noqa: F401 (fills the route table)
from hive import __version__
from hive.domain.assistant.attempts import Attempt
from hive.domain.callers import Caller
from hive.domain.requests import Request, from_json, from_query
from hive.domain.settings.values import Settings
from hive.engine.writer import Repeatable
from hive.errors import Elsewhere, Forbidden, HiveError, Invalid, Queued
from hive.runtime.node import Node
from hive.server.assistant_control import under_control
from hive.server.auth import authenticate
from hive.server.call import Call
from hive.server.forwarding import FORWARDED, answer_peer, forward, require_home
from hive.server.http import ClientGone, Exchange, Response, Stream, error_response
from hive.server.notices import with_notices
from hive.server.observing import REPORTS, Observation, count_refusal
from hive.server.table import USER_ONLY, Route, find_route

_HEALTH = orjson.dumps({"ok": True, "app": "Hive", "version": __version__})
_CONNECTION_TROUBLE = (
    ClientGone,
    h11.RemoteProtocolError,
    trio.BrokenResourceError,
    trio.TooSlowError,
)
_OFF = "The Agent API is off. `hive settings set agentApi.enabled on` turns it on."
_WHO = {"api": "the workspace token", "assistant": "the Assistant", "agent": "an agent"}

logger = logging.getLogger(__name__)


async def answer(node: Node, exchange: Exchange) -> Response:
    path = exchange.target.partition("?")[0]
    if b"origin" in exchange.headers:
        count_refusal(node, "origin")
        return error_response(403, "Requests from a browser (with an Origin header) are refused.")
    off = not Settings(node.engine.state).on("agentApi.enabled")
    if exchange.method == "GET" and path.rstrip("/") == "/v1/health":
        return error_response(403, _OFF) if off else Response(200, _HEALTH)
    try:
        caller = authenticate(node, exchange.headers.get(b"authorization"))
    except HiveError as error:
        count_refusal(node, "token")
        return error_response(error.status, str(error))
    if off and caller.role in ("api", "agent", "viewer"):
        return error_response(403, _OFF)
    if path == REPORTS:  # No model reads this reply, so a notice in it would be lost.
        return await _outcome(node, caller, exchange)
    return await with_notices(node, caller, partial(_outcome, node, caller, exchange))


def serve_peers(node: Node) -> None:
    node.cluster.calls.serve_with(partial(answer_peer, node, _outcome))


async def _outcome(node: Node, caller: Caller, exchange: Exchange) -> Response:
    seen = Observation(node, caller)
    try:
        seen.response = await _guarded(node, caller, exchange, seen)
        return seen.response
    finally:
        seen.end()


async def _guarded(node: Node, caller: Caller, exchange: Exchange, seen: Observation) -> Response:
    try:
        return await _handle(node, caller, exchange, seen)
    except HiveError as error:
        return error_response(error.status, str(error), **error.details)
    except _CONNECTION_TROUBLE:
        raise
    except Exception:
        logger.exception("%s %s failed", exchange.method, exchange.target.partition("?")[0])
        return error_response(500, f"Unexpected fault. {node.home.daemon_output} has the details.")


async def _handle(node: Node, caller: Caller, exchange: Exchange, seen: Observation) -> Response:
    if caller.role == "viewer" and exchange.method != "GET":
        raise Forbidden("A viewer token can only read.")
    route, params = find_route(exchange.method, exchange.target.partition("?")[0])
    seen.route = route
    if caller.role not in route.roles:
        who = _WHO.get(caller.role, f"a {caller.role}")
        whose = "only for the user" if route.roles == USER_ONLY else f"not for {who}"
        raise Forbidden(f"{route.method} {route.path} is {whose}.")
    body = await exchange.body()
    seen.size = len(body)
    serve = partial(_serve, node, caller, exchange, seen, route, params, body)
    if caller.role == "assistant":
        return await under_control(node, caller, route, params, body, serve)
    return await serve(None)


async def _serve(
    node: Node,
    caller: Caller,
    exchange: Exchange,
    seen: Observation,
    route: Route,
    params: dict[str, str],
    body: bytes,
    attempt: Attempt | None,
) -> Response:
    query_text = exchange.target.partition("?")[2]
    query = parse_qs(query_text) if query_text else {}
    arguments = [_request(route, route.request, body, query)] if route.request else []
    named = _header(exchange, b"x-hive-workspace") or query.get("workspace", [""])[-1]
    folder = _header(exchange, b"x-hive-folder")
    once, token = _repeatable(caller, exchange, named, body), exchange.headers[b"authorization"]
    call = Call(node, caller, params, named, folder, once, query, token, attempt=attempt)
    seen.call, call.forwarded = call, FORWARDED in exchange.headers
    call.may_queue = b"respond-async" in exchange.headers.get(b"prefer", b"").lower()
    await node.project_finder.refresh()
    work = partial(route.handler, call, *arguments)
    try:
        require_home(call, route)
        reply = await (exchange.while_connected(work) if route.waits else work())
    except Elsewhere as there:
        return await forward(call, exchange, body, there)
    except Queued as queued:
        return Response(
            202, orjson.dumps({"queued": True, "message": str(queued), **queued.details})
        )
    return Response(200, reply if isinstance(reply, Stream) else orjson.dumps(reply), call.headers)


def _request(
    route: Route, model: type[Request], body: bytes, query: dict[str, list[str]]
) -> Request:
    if route.method not in ("GET", "DELETE") and (body.strip() or not query):
        return from_json(model, body.removeprefix(b"\xef\xbb\xbf").strip() or b"{}")
    given: dict[str, Any] = {}
    for name, described in model.model_fields.items() if query else ():
        if values := query.get(described.alias or name):
            given[name] = values if get_origin(described.annotation) is list else values[-1]
    return from_query(model, given)


def _header(exchange: Exchange, name: bytes) -> str | None:
    value = exchange.headers.get(name)
    return unquote(value) if value else None


def _repeatable(caller: Caller, exchange: Exchange, named: str, body: bytes) -> Repeatable | None:
    key = exchange.headers.get(b"idempotency-key")
    if not key or exchange.method == "GET":
        return None
    if len(key) > 255:
        raise Invalid("An Idempotency-Key takes at most 255 characters.")
    request = f"{exchange.method} {exchange.target} {named}\n".encode() + body
    return Repeatable(_hash(caller.key.encode() + b" " + key), _hash(request))


def _hash(data: bytes) -> str:
    return blake2b(data, digest_size=12).hexdigest()
