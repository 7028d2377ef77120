"""Brings an agent whose sign-in was refused back to ready, once its credentials change."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import trio

from hive.domain.agents.events import StatusChanged
from hive.domain.agents.sessions import running, set_status
from hive.domain.deliveries.sending import deliver
from hive.domain.transaction import Transaction
from hive.engine.engine import Engine
from hive.errors import HiveError
from hive.home import Home
from hive.log.events import Record
from hive.runtime.account_files import stamps
from hive.runtime.accounts import account_for
from hive.runtime.keys import key_for
from hive.runtime.providers import Providers

_POLL_SECONDS = 5
_CARRY_ON = "The user has signed in again. Carry on with what the refused sign-in cut short."


class SignIns:
    def __init__(
        self, engine: Engine, home: Home, providers: Providers, nursery: trio.Nursery
    ) -> None:
        self._engine, self._home, self._providers, self._nursery = engine, home, providers, nursery
        engine.listen(self._committed)

    def _committed(self, records: Sequence[Record]) -> None:
        for record in records:
            if isinstance(event := record.event, StatusChanged) and event.status == "signin":
                agent = self._engine.state.workspaces[record.subject].agents.get(event.agent)
                if agent and (session := agent.session):
                    launch = (record.subject, agent.id, session.run)
                    self._nursery.start_soon(self._watch, launch, agent.provider, agent.project)

    async def _watch(self, launch: tuple[str, str, str], provider: str, project: str) -> None:
        def waiting() -> bool:
            found = running(self._engine.state, *launch)
            return bool(found and found[1].session and found[1].session.status == "signin")

        def wake(tx: Transaction) -> None:
            if waiting() and (found := running(tx.state, *launch)):
                set_status(tx, *found, "ready")
                deliver(tx, *found, "control", _CARRY_ON)

        look, refused = partial(self._credentials, provider, launch[0], project), None
        while waiting():
            with suppress(HiveError):
                present = await look()
                if present != (refused := refused or present):
                    await self._engine.insist(wake)
                    return
            await trio.sleep(_POLL_SECONDS)

    async def _credentials(self, provider: str, workspace: str, project: str) -> tuple[object, ...]:
        """A CLI's own files are never read: their times show that it has signed in."""
        account = account_for(self._engine.state, workspace, project or None)
        files = [os.path.join(account.home, f) for f in self._providers.get(provider).sign_in_files]
        return key_for(self._home, provider), files and await account.do(stamps, files)
