"""From a bearer token to a caller."""

from hive.domain.agents.sessions import caller_for, running
from hive.domain.callers import SCRIPT, USER, Caller
from hive.errors import Unauthorized
from hive.runtime.node import Node
from hive.runtime.tokens import same


def authenticate(node: Node, authorization: bytes | None) -> Caller:
    scheme, _, token = (authorization or b"").decode("latin-1").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthorized("This needs the header Authorization: Bearer <token>.")
    token = token.strip()
    if same(token, node.tokens.user):
        return USER
    if same(token, node.tokens.workspace):
        return SCRIPT
    match node.tokens.claim(token):
        case [workspace, agent, run]:
            if found := running(node.engine.state, workspace, agent, run):
                return caller_for(*found)
        case [viewer]:
            if known := node.engine.state.local.viewers.get(viewer):
                return Caller("viewer", known["name"])
            raise Unauthorized("This viewer token was revoked.")
        case [chat, run]:
            if (runner := node.conversations.runner(chat)) and runner.run_id == run:
                return Caller("chat", "Chat", chat, run=run)
        case _:
            raise Unauthorized("The token is wrong.")
    raise session_over()


def session_over() -> Unauthorized:
    return Unauthorized("This token's session has ended.")
