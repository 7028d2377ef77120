"""Tells the metrics and the console of a request: its route's template and numbers, no text."""

from time import perf_counter

from hive.domain.callers import Caller
from hive.runtime.metrics import OTHER
from hive.runtime.node import Node
from hive.server.call import Call
from hive.server.http import Response
from hive.server.table import Route

REPORTS = "/v1/metrics/mcp"


class Observation:
    """Filled in as far as the request gets."""

    __slots__ = ("_began", "_caller", "_node", "call", "response", "route", "size")

    def __init__(self, node: Node, caller: Caller) -> None:
        self._node, self._caller, self._began = node, caller, perf_counter()
        self.route: Route | None = None
        self.call: Call | None = None
        self.response: Response | None = None
        self.size = 0
        node.metrics.in_flight += 1

    def end(self) -> None:
        node, caller, route, response = self._node, self._caller, self.route, self.response
        node.metrics.in_flight -= 1
        if route and route.path == REPORTS:
            return
        ms, label = (perf_counter() - self._began) * 1000, OTHER
        if route:
            label = f"{route.method} {route.path}"
        status = response.status if response else 0
        sent = len(response.body) if response and isinstance(response.body, bytes) else 0
        workspace = caller.workspace or self._workspace()
        key = ("api", workspace, caller.project or "", caller.role, label, "")
        node.metrics.add(key, (status >= 400, not status, self.size, sent), ms)
        if node.console.captures and not label.startswith("GET /v1/console"):
            sizes = {"requestBytes": self.size, "responseBytes": sent}
            measures = {"status": status or None, "ms": round(ms, 1)} | sizes
            node.console.request(workspace, caller, label, measures)

    def _workspace(self) -> str:
        if len(known := self._node.engine.state.workspaces) == 1:
            return next(iter(known))
        return (self.call and self.call.settled_workspace) or ""


def count_refusal(node: Node, reason: str) -> None:
    node.metrics.add(("refused", "", "", "", reason, ""))
