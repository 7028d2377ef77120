"""A node inside the test's own process, on real SQLite and on trio's clock.

Requests go to the API's entry point without a socket, so a mock clock can skip any wait.
"""

from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import trio

from hive.home import Home
from hive.log.store import EventLog
from hive.runtime.node import open_writer, running_node
from hive.server.api import answer
from hive.server.http import Stream
from hive.times import millis
from tests.support.replies import check_reply

EPOCH = millis("2030-01-01T00:00:00Z")


def trio_clock():
    return EPOCH + round(trio.current_time() * 1000)


class Api:
    """One caller. Each verb gives the reply's JSON, having checked its status."""

    def __init__(self, node, token):
        self.node, self.token = node, token

    async def request(self, method, route, json=None, headers=None, **query):
        headers = {"authorization": f"Bearer {self.token}"} | (headers or {})
        request = httpx.Request(method, f"http://node/v1{route}", json=json, params=query or None)

        async def body():
            return request.content

        exchange = SimpleNamespace(
            method=method,
            target=request.url.raw_path.decode(),
            headers={name.lower().encode(): value.encode() for name, value in headers.items()},
            body=body,
            while_connected=lambda work: work(),
        )
        response = await answer(self.node, exchange)
        check_reply(method, exchange.target, response)
        content = response.body
        if isinstance(content, Stream):
            chunks = []

            async def send(chunk):
                chunks.append(chunk)

            await content.write(send)
            content = b"".join(chunks)
        return httpx.Response(response.status, content=content, headers=response.headers)

    async def _checked(self, status, *arguments, **options):
        response = await self.request(*arguments, **options)
        assert response.status_code == status, response.text
        return response.json()

    async def get(self, route, /, status=200, **query):
        return await self._checked(status, "GET", route, **query)

    async def delete(self, route, /, status=200, **query):
        return await self._checked(status, "DELETE", route, **query)

    async def post(self, route, /, status=200, **body):
        return await self._checked(status, "POST", route, body)

    async def patch(self, route, /, status=200, **body):
        return await self._checked(status, "PATCH", route, body)


class World:
    """A workspace with the projects `web` and `api`."""

    def __init__(self, node, folder):
        self.node, self.folder = node, folder
        self.user, self.script = Api(node, node.tokens.user), Api(node, node.tokens.workspace)

    @property
    def workspace(self):
        [only] = self.node.engine.state.workspaces.values()
        return only

    async def agent(self, name, project="web", scenario=None):
        """Add and start a `script` agent, and give a client with its token."""
        model = None
        if scenario:
            (model := self.folder.parent / f"{name}.toml").write_text(scenario)
        route = f"/projects/{project}/agents"
        await self.user.post(route, name=name, provider="script", model=model and str(model))
        return await self.start(name, project)

    async def start(self, name, project="web", **body):
        live = await self.user.post(f"/projects/{project}/agents/{name}/start", **body)
        agent = self.workspace.agents[live["agentId"]]
        await self.node.engine.until(
            ["session"], lambda: agent.session.status != "starting" or None
        )
        return Api(
            self.node, self.node.tokens.for_launch(self.workspace.id, agent.id, live["runId"])
        )


@asynccontextmanager
async def open_world(root: Path):
    """Opening the same folder again is a restart after a crash."""
    (home := Home(root / "node")).create()
    for project in ("web", "api"):
        (root / "work" / project).mkdir(parents=True, exist_ok=True)
    with EventLog(home.log) as log:
        async with running_node(
            home, open_writer(home, log, trio_clock), "http://127.0.0.1:0"
        ) as node:
            world = World(node, root / "work")
            await world.user.post("/workspaces", path=str(world.folder))
            yield world
