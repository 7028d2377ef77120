"""Sessions of `hive agents exec`. Each lasts while its client holds a connection open."""

from collections import Counter
from functools import partial

import trio

from hive.domain.agents.events import SessionStarted
from hive.domain.agents.sessions import end_session, running
from hive.domain.transaction import Transaction
from hive.engine.engine import Engine
from hive.log.events import Record

# How long a client has to take hold, after the start and after a restart of the daemon.
GRACE_SECONDS = 10


class ExternalSessions:
    def __init__(self, engine: Engine, nursery: trio.Nursery) -> None:
        self._engine = engine
        self._nursery = nursery
        self._holds: Counter[str] = Counter()
        engine.listen(self._committed)
        for workspace in engine.state.hosted():
            for agent in workspace.agents.values():
                if agent.session and agent.session.conversation is None:
                    self._expect(workspace.id, agent.id, agent.session.run, GRACE_SECONDS)

    async def hold(self, workspace: str, agent: str, run: str) -> None:
        """Returns when the session ends. Cancelling it ends the session."""
        self._holds[run] += 1
        try:
            await self._engine.until(
                ["session"], lambda: not running(self._engine.state, workspace, agent, run) or None
            )
        finally:
            self._holds -= Counter([run])
            self._expect(workspace, agent, run, 0)

    def _committed(self, records: list[Record]) -> None:
        for record in records:
            if isinstance(event := record.event, SessionStarted) and event.conversation is None:
                self._expect(record.subject, event.agent, event.run, GRACE_SECONDS)

    def _expect(self, workspace: str, agent: str, run: str, seconds: float) -> None:
        async def end_unless_held() -> None:
            await trio.sleep(seconds)
            if not self._holds[run]:
                await self._engine.insist(partial(_end, workspace, agent, run))

        self._nursery.start_soon(end_unless_held)


def _end(workspace: str, agent: str, run: str, tx: Transaction) -> None:
    if found := running(tx.state, workspace, agent, run):
        end_session(tx, *found, problem="Its `hive agents exec` is gone.")
