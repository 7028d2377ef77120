"""What other nodes' events mean for the workspaces whose home this node is, or was."""

from functools import partial

import trio

from hive.cluster.cluster import Cluster
from hive.domain.cluster.homes import end_work
from hive.domain.cluster.requests import decide_request, requester, waiting_here
from hive.domain.notifications import notify
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.log.events import Record
from hive.runtime.conversations import Conversations
from hive.runtime.faults import explain


def outside_counts(state: State) -> dict[str, int]:
    return {each.id: state.outside(each.id) for each in state.hosted()}


class Hosting:
    def __init__(
        self,
        cluster: Cluster,
        conversations: Conversations,
        before: dict[str, int],
        nursery: trio.Nursery,
    ) -> None:
        """`before` is `outside_counts` from before the node caught up as it started."""
        self._engine = engine = cluster.engine
        self._conversations = conversations
        self._nursery = nursery
        self._hosted = {each.id for each in engine.state.hosted()}
        self._outside = before
        self._alarms: set[tuple[str, str]] = set()
        cluster.on_alarm = self._alarm
        engine.listen(self._written)
        engine.listen(self._arrived, foreign=True)
        nursery.start_soon(self._decide_requests)
        for workspace in before.keys() - self._hosted:
            nursery.start_soon(engine.insist, partial(_overtaken, workspace))
        self._tell_of_outside()

    async def _decide_requests(self) -> None:
        engine = self._engine
        while True:
            waiting = await engine.until(
                ["request", "workspace", "stream"], lambda: waiting_here(engine.state) or None
            )
            for workspace, request in waiting:
                decide = partial(decide_request, workspace_id=workspace, request_id=request.id)
                try:
                    await engine.insist(decide, requester(request))
                except Exception as error:
                    # It would fail again at every start, so it must not take the daemon with it.
                    await engine.insist(partial(decide, fault=explain(error)))

    def _written(self, records: list[Record]) -> None:
        if any(record.event.kind.startswith("workspace.") for record in records):
            self._hosted = {each.id for each in self._engine.state.hosted()}

    def _arrived(self, records: list[Record]) -> None:
        """Only a deposed home, or a restored one, is sent new events of its own workspace."""
        state, run = self._engine.state, f"/{self._engine.writer.run}"
        touched = {each.subject for each in records if run not in each.stream}
        for workspace in touched & self._hosted:
            for conversation in state.conversations.values():
                if conversation.agent and conversation.workspace == workspace:
                    self._conversations.end(conversation.id)
            self._nursery.start_soon(self._engine.insist, partial(_overtaken, workspace))
        if not touched.isdisjoint(state.workspaces):
            self._hosted = {each.id for each in state.hosted()}
        if touched or not records:  # With none, what came is outside a history.
            self._tell_of_outside()

    def _tell_of_outside(self) -> None:
        for workspace, count in outside_counts(self._engine.state).items():
            if count > self._outside.get(workspace, 0):
                self._outside[workspace] = count
                self._nursery.start_soon(self._engine.insist, partial(_left_outside, workspace))

    async def _alarm(self, peer: str, why: str) -> None:
        if (peer, why) not in self._alarms:
            self._alarms.add((peer, why))
            title = f"The link to {self._engine.state.cluster.name_of(peer)} was stopped"
            await self._engine.insist(lambda tx: notify(tx, title, why, "error"))


def _overtaken(workspace_id: str, tx: Transaction) -> None:
    workspace = tx.state.workspaces[workspace_id]
    end_work(tx, workspace, "Another history of the workspace took over.")
    if not tx.state.hosts(workspace):
        title = f"{workspace.name} has moved to {tx.state.cluster.name_of(workspace.home)}"
        notify(tx, title, "Its agents here were stopped.", "warning", workspace=workspace.id)


def _left_outside(workspace_id: str, tx: Transaction) -> None:
    title = f"Some changes to {tx.state.workspaces[workspace_id].name} are outside its history"
    message = "`hive workspace outside` lists them, and `hive workspace resubmit` makes them again."
    notify(tx, title, message, "warning", workspace=workspace_id)
