"""Who may call what. The table is written from the specifications, not from the route table."""

import re
from types import SimpleNamespace

from hive.server.api import answer
from hive.server.reference.replies import key_of
from hive.server.table import ROUTES
from tests.assistant.conftest import start_assistant  # noqa: F401

P, A = "/projects/*", "/projects/*/agents/*"

ALLOWED = {
    "user api agent assistant viewer": f"""
        GET /status /docs/agent-api /workspace /workspaces /providers /guidance /mcp /metrics
        GET /projects {P} {P}/sessions {P}/usage {P}/merge-slot {A} {A}/activity {A}/deliveries
        GET /settings /settings/* /skills /skills/* /console/sources /console/events /progress
        GET /shared /shared/file /shared/handovers /shared/history
        GET /tasks /tasks/* /tasks/*/comments/latest /lanes /lanes/*
    """,
    "user api agent viewer": "GET /events",
    # Of these, a script's inbox and the Assistant's sessions, stop and input are 400, not 403.
    "user api agent assistant": f"""
        POST {P}/activate {P}/deactivate {P}/sessions {P}/stop {P}/input {P}/handover
        POST /tasks /tasks/*/comments /tasks/batch /tasks/reorder /tasks/wait /agents/wait /inbox
        POST /lanes /lanes/join /lanes/*/end /shared/handovers /notify /progress /progress/*/finish
        PATCH /tasks/* /progress/*
        PUT /shared/file
    """,
    "user assistant": f"""
        POST /projects {P}/agents {A}/start {A}/stop {A}/prompt {A}/message /tasks/*/start
        PATCH {A} /settings/*
    """,
    "agent": f"POST {P}/merge-slot/claim",
    "user agent": f"POST {P}/merge-slot/release",
    "agent assistant": "POST /metrics/mcp",
    "chat": """
        GET /chat-context /chat-context/file
        POST /chat-context/title
    """,
    "user": f"""
        GET /token /viewers /trust /keys/* /notifications /notifications/stream /console/live
        POST /stop /token /viewers /trust /keys/* /workspaces /progress/*/dismiss
        DELETE /viewers/* /trust /keys/* /shared/file

        GET /assistant /assistant/activity {P}/worktrees {A}/runs/* /lanes/*/live
        POST /assistant/start /assistant/stop /assistant/activity/*/revert {A}/runs
        POST /lanes/run /lanes/*/resume /tasks/archive /tasks/restore /tasks/delete
        PATCH {P} /tasks/*/decisions/*
        DELETE {P} {P}/worktrees {A} {A}/runs/* /tasks/*/decisions/*

        GET /chats /chat-groups /chats/* /chats/*/attachments /chats/*/config /chats/*/assets
        GET /chats/*/live /chats/*/turns/*/deltas /chats/*/carried/* /chat-folders /chat-folders/*
        POST /chats /chats/*/attachments /chats/*/title /chats/*/project /chats/*/read /chats/*/fork
        POST /chats/*/capabilities /chats/*/assets /chats/*/turns /chats/*/approvals /chats/*/stop
        POST /chat-folders /chat-folders/*/scan
        PATCH /chats/*/config
        DELETE /chats/* /chats/*/attachments /chats/*/assets /chats/*/turns/* /chat-folders/*

        GET /log /log/stream /log/export /log/replay /log/verify
        GET /cluster /workspace/outside /files /files/kinds /files/tree /files/content
        POST /cluster/invite /cluster/join /cluster/sync /cluster/leave
        POST /workspace/adopt /workspace/hand-over /workspace/resubmit
        DELETE /cluster/nodes/*
    """,
}


def specified():
    for roles, lines in ALLOWED.items():
        for method, *paths in filter(None, map(str.split, lines.splitlines())):
            yield from ((f"{method} {path}", set(roles.split())) for path in paths)


async def status_of(node, token, route):
    """With a body that no route takes and names that find nothing, little is carried out."""

    async def body():
        return b"[]"

    path = re.sub(r"\{\w+\}", "1", route.path.replace("{project}", "web"))
    exchange = SimpleNamespace(
        method=route.method,
        target=path + "?scope=project&project=web" * (path == "/v1/metrics"),
        headers={b"authorization": f"Bearer {token}".encode()},
        body=body,
        while_connected=lambda work: work(),
    )
    return (await answer(node, exchange)).status


async def test_each_role_reaches_exactly_its_routes(world, start_assistant):  # noqa: F811
    wanted, node, user = dict(specified()), world.node, world.user
    assert set(map(key_of, ROUTES)) == wanted.keys(), "list each route in ALLOWED"

    for each in ("agentApi.allowSessionInput", "agentApi.devConsole", "assistant.changeSettings"):
        await user.patch(f"/settings/{each}", value=True)
    chat = (await user.post("/chats", provider="script"))["id"]
    await user.post(f"/chats/{chat}/capabilities")
    tokens = {
        "nobody": "wrong",
        "chat": node.tokens.for_launch(chat, node.conversations.runner(chat).run_id),
        "viewer": (await user.post("/viewers", name="Wall"))["token"],
        "agent": (await world.agent("Ann")).token,
        "assistant": (await start_assistant()).token,
        "api": world.script.token,
        "user": user.token,  # Last, since it can end the others.
    }
    for role, token in tokens.items():
        statuses = {key_of(each): await status_of(node, token, each) for each in ROUTES}
        assert 500 not in statuses.values()
        refusal = 401 if role == "nobody" else 403
        refused = {key: status for key, status in statuses.items() if status in (401, 403)}
        assert refused == {key: refusal for key in wanted if role not in wanted[key]}, role
