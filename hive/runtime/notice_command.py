"""Runs the user's command for each notification, apart from everything else."""

import logging
import os
from typing import Any

import trio

from hive.domain.notifications.notices import NoticePosted, notice_view
from hive.domain.settings.values import Settings
from hive.engine.engine import Engine
from hive.errors import HiveError
from hive.home import anonymous_environment
from hive.log.events import Record
from hive.runtime.processes import run_command

SECONDS = 30
_AT_ONCE, _BACKLOG = 4, 200
_FIELDS = ("id", "kind", "level", "title", "message", "workspace", "project", "agent", "chat")
_VARIABLES = {f"HIVE_NOTICE_{name.upper()}": name for name in _FIELDS}
_VARIABLES["HIVE_NOTICE_CHAT_TITLE"] = "chatTitle"

logger = logging.getLogger(__name__)


class NoticeCommand:
    def __init__(self, engine: Engine, nursery: trio.Nursery) -> None:
        self._engine = engine
        self._send, self._receive = trio.open_memory_channel[tuple[str, dict[str, Any]]](_BACKLOG)
        engine.listen(self.ring)
        for _ in range(_AT_ONCE):
            nursery.start_soon(self._work)

    def ring(self, records: list[Record]) -> None:
        state = self._engine.state
        for record in records:
            if not isinstance(record.event, NoticePosted):
                continue
            if command := Settings(state).text("notifications.command").strip():
                try:
                    self._send.send_nowait((command, notice_view(state, record)))
                except trio.WouldBlock:
                    logger.warning(
                        "notifications.command is behind: skipped %s", record.event.notice
                    )

    async def _work(self) -> None:
        async for command, notice in self._receive:
            if problem := await _run(command, notice):
                logger.warning("notifications.command failed for %s: %s", notice["id"], problem)


async def _run(command: str, notice: dict[str, Any]) -> str | None:
    """The text goes in variables, so the shell never parses it."""
    env = anonymous_environment() | {
        variable: (notice[name] or "").replace("\0", "") for variable, name in _VARIABLES.items()
    }
    with trio.move_on_after(SECONDS):
        try:
            done = await run_command(["/bin/sh", "-c", command], os.path.expanduser("~"), env, 500)
        except (HiveError, OSError) as error:
            return str(error)
        return f"exit code {done.code}: {done.output!r}" if done.code else None
    return f"it was ended after {SECONDS} s"
