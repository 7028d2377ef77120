"""Dialling each peer, and again with backoff whenever its link is down."""

import random
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

import trio

from hive.cluster.frames import Wire

if TYPE_CHECKING:
    from hive.cluster.cluster import Cluster

Connect = Callable[[], AbstractAsyncContextManager[tuple[Wire, str]]]

_FIRST_RETRY, _LONGEST_RETRY = 0.1, 15


class Dialler:
    def __init__(self, cluster: "Cluster") -> None:
        self.pending: set[str] = set()
        """The peers whose present attempt has neither failed nor linked."""
        self._cluster = cluster
        self._scopes: dict[str, trio.CancelScope] = {}
        self._retry = trio.Event()

    def keep_linked(self, peer: str, connect: Connect) -> None:
        if peer not in self._scopes:
            self._scopes[peer] = trio.CancelScope()
            self.pending.add(peer)
            self._cluster.spawn(self._redial, peer, connect, self._scopes[peer])

    def stop_linking(self, peer: str) -> None:
        if scope := self._scopes.pop(peer, None):
            scope.cancel()
        self.pending.discard(peer)

    def retry_now(self) -> None:
        self.pending.update(peer for peer in self._scopes if peer not in self._cluster.links)
        self._retry.set()
        self._retry = trio.Event()

    async def settled(self) -> None:
        await self._cluster.until(lambda: not self.pending)

    async def _redial(self, peer: str, connect: Connect, scope: trio.CancelScope) -> None:
        cluster, pause = self._cluster, _FIRST_RETRY
        with scope:
            while True:
                await cluster.until(lambda: peer not in cluster.links)
                began = trio.current_time()
                try:
                    async with connect() as (wire, reached):
                        await cluster.serve(wire, reached, dialled=True)
                except Exception as error:
                    retry = self._retry
                    await cluster.failed(peer, error)
                lasted = trio.current_time() - began > _LONGEST_RETRY
                pause = _FIRST_RETRY if lasted else min(pause * 1.5, _LONGEST_RETRY)
                with trio.move_on_after(pause * random.uniform(0.75, 1.25)):
                    await retry.wait()
