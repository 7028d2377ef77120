"""Tells live notifications from those that a node catches up on, with no use of clocks.

The log carries them all. A node also calls out each of its own to whomever it can reach just then.
"""

from collections.abc import Callable

import trio

from hive.cluster.cluster import Cluster
from hive.cluster.frames import Frame
from hive.cluster.link import Link
from hive.domain.notifications.notices import TAG, NoticePosted
from hive.log.events import Record

_SECONDS = 30


class NoticeRelay:
    def __init__(self, cluster: Cluster, on_live: Callable[[list[Record]], None]) -> None:
        self._cluster, self._engine, self._on_live = cluster, cluster.engine, on_live
        self._engine.listen(self._call_out)
        cluster.on("notice", self._heard)

    def _call_out(self, records: list[Record]) -> None:
        for record in records:
            if isinstance(record.event, NoticePosted):
                called = {"t": "notice", "stream": record.stream, "version": record.version}
                for node in filter(self._cluster.reachable, self._engine.state.cluster.nodes()):
                    self._cluster.route(Frame(called | {"to": node}))

    async def _heard(self, link: Link, frame: Frame) -> None:
        engine, stream, version = self._engine, frame.head["stream"], frame.head["version"]
        with trio.move_on_after(_SECONDS):
            await engine.until(
                [TAG], lambda: engine.state.versions.get(stream, 0) >= version or None
            )
            for record in engine.log.read(tag=TAG, newest_first=True):
                if (record.stream, record.version) == (stream, version):
                    self._on_live([record])
                    return
