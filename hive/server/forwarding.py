"""Requests that only another node can carry out, and theirs that only this one can."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar, cast
from urllib.parse import quote

from hive.cluster.calls import Answer, Pieces, RemoteRequest
from hive.domain.callers import SCRIPT, USER, Caller
from hive.domain.workspace import Workspace
from hive.errors import Elsewhere, Unavailable
from hive.runtime.node import Node
from hive.server.call import Call
from hive.server.http import Exchange, Response, Send, Stream
from hive.server.table import Route

T = TypeVar("T")
FORWARDED = b"\0forwarded"
"""A header that no HTTP client can send."""

# Below these, a change needs the workspace's folder, agents or rules, and so its home.
_ONLY_THE_HOME_KNOWS = ("/v1/mcp", "/worktrees", "/v1/progress", "/v1/progress/{id}")
_OF_A_WORKSPACE = ("/v1/projects", "/v1/lanes", "/v1/shared", "/v1/progress", "/v1/assistant")


def require_home(call: Call, route: Route) -> None:
    """Raises Elsewhere before the handler can decide anything from a copy."""
    state = call.state
    if all(map(state.hosts, state.workspaces.values())):
        return
    if route.method == "GET":
        needs_home = route.path.endswith(_ONLY_THE_HOME_KNOWS)
    else:
        needs_home = (
            route.path.startswith(_OF_A_WORKSPACE) or route.path == "/v1/tasks/{number}/start"
        )
    if needs_home:
        if "project" in call.params and call.params["project"] != ":here":
            call.project()
        if not state.hosts(workspace := call.workspace):
            raise Elsewhere(workspace.home, workspace.id)


def home_workspace(call: Call) -> Workspace:
    """The request's workspace, for a read of what only its home has."""
    if not call.state.hosts(workspace := call.workspace):
        raise Elsewhere(workspace.home, workspace.id)
    return workspace


async def forward(call: Call, exchange: Exchange, body: bytes, there: Elsewhere) -> Response:
    if call.forwarded or call.caller.role not in ("user", "api"):
        raise Unavailable(f"That needs the node {call.state.cluster.name_of(there.node)}.")
    if exchange.target.partition("?")[0].endswith("/runs"):
        raise Unavailable("`hive agents exec` works only on the workspace's home.")
    headers = {}
    if key := exchange.headers.get(b"idempotency-key"):
        headers["idempotency-key"] = key.decode("latin-1")
    if workspace := there.workspace or call.named_workspace:
        headers["x-hive-workspace"] = quote(workspace)
    if there.workspace and call.folder and (around := call.project_around()):
        headers["x-hive-folder"] = quote(around.path)
    target, body = there.target or exchange.target, there.body or body
    request = RemoteRequest(exchange.method, target, body, headers, call.caller.role)
    await call.node.cluster.seek(there.node)
    with ExitStack() as stack:
        remote = stack.enter_context(call.node.cluster.calls.open(there.node, request))
        answer = await exchange.while_connected(remote.answer)
        passed = [(name.encode(), value.encode()) for name, value in answer.headers.items()]
        if answer.stream_type is None:
            return Response(answer.status, answer.body, passed)
        kept = stack.pop_all()

    async def write(send: Send) -> None:
        with kept:
            async for piece in remote.pieces():
                await send(piece)

    return Response(answer.status, Stream(answer.stream_type.encode(), write), passed)


@dataclass(frozen=True)
class _RemoteExchange:
    method: str
    target: str
    headers: dict[bytes, bytes]
    content: bytes

    async def body(self) -> bytes:
        return self.content

    async def while_connected(self, work: Callable[[], Awaitable[T]]) -> T:
        """The asker's leaving cancels the whole call."""
        return await work()


async def answer_peer(
    node: Node,
    outcome: Callable[[Node, Caller, Exchange], Awaitable[Response]],
    request: RemoteRequest,
) -> tuple[Answer, Pieces | None]:
    headers = {
        name.encode(): value.encode("latin-1") for name, value in (request.headers or {}).items()
    }
    caller, token = (
        (USER, node.tokens.user) if request.role == "user" else (SCRIPT, node.tokens.workspace)
    )
    headers |= {FORWARDED: b"", b"authorization": f"Bearer {token}".encode()}
    exchange: Any = _RemoteExchange(request.method, request.target, headers, request.body)
    response = await outcome(node, caller, cast(Exchange, exchange))
    passed = {name.decode(): value.decode() for name, value in response.headers}
    if isinstance(body := response.body, Stream):
        return Answer(response.status, passed, b"", body.content_type.decode()), body.write
    return Answer(response.status, passed, body), None
