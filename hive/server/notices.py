"""What an agent is told in the header of any reply: new decisions, and messages for it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import quote

from hive.domain.agents.sessions import running
from hive.domain.board import notices
from hive.domain.callers import HIVE, Caller
from hive.domain.deliveries.doorbells import ring_in_reply, urgent
from hive.domain.transaction import Transaction
from hive.errors import NotSaved
from hive.runtime.node import Node
from hive.server.http import Response


async def with_notices(
    node: Node, caller: Caller, respond: Callable[[], Awaitable[Response]]
) -> Response:
    if not (caller.agent and caller.workspace and caller.run):
        return await respond()
    engine, launch = node.engine, (caller.workspace, caller.agent, caller.run)
    began = notices.concerns(engine.state.workspaces[caller.workspace], caller)
    response = await respond()
    lines = [notices.notice(engine.state, engine.state.workspaces[caller.workspace], caller, began)]

    def ring(tx: Transaction) -> str | None:
        return ring_in_reply(tx, *found) if (found := running(tx.state, *launch)) else None

    if (found := running(engine.state, *launch)) and urgent(*found):
        with suppress(NotSaved):
            lines.append(await engine.submit(HIVE, ring))
    if text := " ".join(filter(None, lines)):
        response.headers.append((b"X-Hive-Notice", quote(text).encode()))
    return response
