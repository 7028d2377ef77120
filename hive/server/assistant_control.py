"""Every call of the Assistant's that is not a read passes through here. An unlisted one fails."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import orjson
import trio

from hive.domain.agents.model import Agent
from hive.domain.assistant.attempts import Attempt
from hive.domain.assistant.sessions import ask_to_stop, is_busy
from hive.domain.callers import Caller
from hive.domain.conversations.events import ApprovalAnswered, ApprovalWithdrawn
from hive.domain.transaction import Transaction
from hive.errors import Conflict, Forbidden, HiveError, Invalid, NotSaved, Unauthorized
from hive.runtime.node import Node
from hive.server.call import Call, Json
from hive.server.table import Route

T = TypeVar("T")

ANSWER_SECONDS = 600

_PROJECT = "/v1/projects/{project}"
_AGENT = f"{_PROJECT}/agents/{{agent}}"

CHANGES = {
    "POST /v1/tasks": "create-task",
    "PATCH /v1/tasks/{number}": "update-task",
    "POST /v1/tasks/{number}/comments": "comment-task",
    "POST /v1/tasks/{number}/start": "start-task",
    "POST /v1/tasks/batch": "update-tasks",
    "POST /v1/tasks/reorder": "reorder-tasks",
    "POST /v1/lanes": "lane-start",
    "POST /v1/lanes/join": "lane-join",
    "POST /v1/lanes/{lane}/end": "lane-end",
    "POST /v1/projects": "create-project",
    f"POST {_PROJECT}/activate": "activate-project",
    f"POST {_PROJECT}/deactivate": "deactivate-project",
    f"POST {_PROJECT}/handover": "hand-over",
    f"POST {_PROJECT}/agents": "add-agent",
    f"PATCH {_AGENT}": "update-agent",
    f"POST {_AGENT}/start": "start-agent",
    f"POST {_AGENT}/stop": "stop-agent",
    f"POST {_AGENT}/prompt": "prompt-agent",
    f"POST {_AGENT}/message": "message-agent",
    "PATCH /v1/settings/{id}": "setting",
}
AT_ANY_LEVEL = {
    "POST /v1/inbox",
    "POST /v1/tasks/wait",
    "POST /v1/agents/wait",
    "PUT /v1/shared/file",
    "POST /v1/shared/handovers",
    "POST /v1/notify",
    "POST /v1/progress",
    "PATCH /v1/progress/{id}",
    "POST /v1/progress/{id}/finish",
    "POST /v1/metrics/mcp",
}
FOR_SCRIPTS = {f"POST {_PROJECT}/{each}" for each in ("sessions", "stop", "input")}


async def under_control(
    node: Node,
    caller: Caller,
    route: Route,
    params: dict[str, str],
    body: bytes,
    serve: Callable[[Attempt | None], Awaitable[T]],
) -> T:
    name = f"{route.method} {route.path}"
    if route.method == "GET" or name in AT_ANY_LEVEL:
        return await serve(None)
    if name in FOR_SCRIPTS:
        raise Invalid(f"The Assistant uses the calls under {_AGENT} instead.")
    if name not in CHANGES:
        raise Forbidden(f"{name} is not for the Assistant.")
    kind, given = CHANGES[name], _fields(body) | params
    if kind == "message-agent" and given.get("cancel"):
        kind = "cancel-messages"
    attempt = Attempt(caller.workspace or "", kind, given)
    try:
        # The command checks again. This spares git, and the user, a change that can't be made.
        attempt.check(node.engine.state)
        return await serve(attempt)
    except (Unauthorized, NotSaved):
        raise
    except HiveError as error:
        await list_refusal(node, caller, attempt, error)
        raise


async def list_refusal(node: Node, caller: Caller, attempt: Attempt, error: HiveError) -> None:
    with suppress(NotSaved):
        await node.engine.submit(caller, lambda tx: attempt.refuse(tx, error))


async def permission_to_stop(call: Call, agent: Agent, reason: str | None) -> str | None:
    """Ask the user if the agent is busy. Gives the run that they allow to be stopped."""
    if not (agent.session and is_busy(call.workspace, agent)):
        return None
    engine, name, run, began = call.node.engine, agent.name, agent.session.run, call.state.position

    def withdraw(tx: Transaction) -> None:
        if waiting := tx.state.conversations[chat].approvals.get(approval):
            tx.emit(chat, ApprovalWithdrawn(waiting.turn, approval))

    with trio.CancelScope(shield=True):
        chat, approval = await engine.submit(
            call.caller, lambda tx: ask_to_stop(tx, call.workspace, agent, reason)
        )
    try:
        with trio.move_on_after(ANSWER_SECONDS):
            await engine.until(
                [chat], lambda: approval not in call.state.conversations[chat].approvals or None
            )
    finally:
        with trio.CancelScope(shield=True, deadline=trio.current_time() + 5):
            await engine.submit(call.caller, withdraw)
    for record in engine.log.read(began, tag=chat, kinds=[ApprovalAnswered.kind]):
        if isinstance(answer := record.event, ApprovalAnswered) and answer.approval == approval:
            if answer.allowed:
                return run
            why = f" They said: {answer.message}" if answer.message else ""
            raise Conflict(f"The user wants {name} to go on.{why}")
    raise Conflict(f"{name} is busy, and the user did not answer, so it goes on.")


def _fields(body: bytes) -> Json:
    with suppress(orjson.JSONDecodeError):
        if isinstance(given := orjson.loads(body.removeprefix(b"\xef\xbb\xbf")), dict):
            return given
    return {}
