"""The live side of progress runs: their ticks, and whether their reporters still exist."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import psutil
import trio

from hive.domain.agents.events import SessionEnded
from hive.domain.callers import Caller
from hive.domain.progress import runs, views
from hive.domain.progress.model import Run, StopReason
from hive.domain.progress.requests import Finish, NewRun, Report
from hive.domain.progress.ticks import Tick
from hive.domain.progress.views import Json
from hive.domain.settings.values import SettingChanged
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.engine.engine import Engine
from hive.errors import NotFound
from hive.log.events import Record

# Ticks that come faster than this are merged.
_PAUSE_SECONDS = 0.25
_REPORTER_CHECK_SECONDS = 1


@dataclass(slots=True)
class _Live:
    tick: Tick
    reporter: psutil.Process | None = None
    must_stop: StopReason | None = None


class LiveProgress:
    def __init__(self, engine: Engine, nursery: trio.Nursery) -> None:
        self.on_change: Callable[[list[str]], None] = lambda _: None
        """Gets the workspaces whose runs may have changed."""
        self._engine = engine
        self._live: dict[str, _Live] = {}
        self._changed = trio.Event()
        engine.listen(self._committed)
        nursery.start_soon(self._follow)

    def listing(self, workspace: Workspace, *, private: bool = False) -> list[Json]:
        """Newest first."""
        state, now = self._engine.state, self._engine.now()
        return [
            views.public_view(workspace, run, self._tick(run), now)
            | (views.private_view(state, run, self._tick(run)) if private else {})
            for run in reversed(workspace.progress.runs.values())
            if runs.enabled(state)
        ]

    def of_agent(self, workspace: Workspace, agent: str) -> Json | None:
        """The agent's newest open run, for its status."""
        for run in reversed(workspace.progress.open_runs()):
            if run.agent == agent and (tick := self._tick(run)) and not self.ignores(run.id):
                return views.status_view(run, tick, self._engine.now())
        return None

    def ignores(self, run: str) -> bool:
        """Whether progress is turned off, or has been since this run started."""
        live = self._live.get(run)
        return not runs.enabled(self._engine.state) or bool(live and live.must_stop == "turned-off")

    def start(self, tx: Transaction, workspace: Workspace, new: NewRun) -> str:
        run, tick = runs.start_run(tx, workspace, new)
        self._live[run] = live = _Live(tick)
        try:
            live.reporter = psutil.Process(new.pid) if new.pid else None
        except psutil.NoSuchProcess:
            live.must_stop = "no-report"
        return run

    def update(self, workspace: Workspace, caller: Caller, name: str, report: Report) -> None:
        run, live = self._own(workspace, caller, name)
        runs.require_open(run)
        live.tick = live.tick.after(report, self._engine.now())
        self._changed.set()

    def finish(self, tx: Transaction, workspace: Workspace, name: str, finish: Finish) -> None:
        run, live = self._own(workspace, tx.caller, name)
        runs.finish_run(tx, workspace, run, live.tick, finish)

    def dismiss(self, tx: Transaction, workspace: Workspace, name: str) -> None:
        if (run := workspace.progress.runs.get(name)) is None:
            raise _unknown(name)
        runs.dismiss_run(tx, workspace, run, self._tick(run))

    def _tick(self, run: Run) -> Tick | None:
        return live.tick if (live := self._live.get(run.id)) else None

    def _own(self, workspace: Workspace, caller: Caller, name: str) -> tuple[Run, _Live]:
        run, live = workspace.progress.runs.get(name), self._live.get(name)
        if run is None or live is None or not runs.may_report(caller, run):
            raise _unknown(name)
        return run, live

    def _open(self) -> Iterator[tuple[Workspace, Run, _Live]]:
        for workspace in self._engine.state.hosted():
            for run in workspace.progress.open_runs():
                if live := self._live.get(run.id):
                    yield workspace, run, live

    def _committed(self, records: list[Record]) -> None:
        for record in records:
            event = record.event
            if isinstance(event, SessionEnded):
                for _, run, live in self._open():
                    if run.agent == event.agent:
                        live.tick = replace(live.tick, agent_stopped=True)
                        self._changed.set()
            elif isinstance(event, SettingChanged) and event.setting == "general.progressPanel":
                for *_, live in self._open() if event.value is False else ():
                    live.must_stop = "turned-off"
                self._changed.set()
            elif event.kind.startswith("progress."):
                self._changed.set()

    async def _follow(self) -> None:
        next_look = math.inf
        while True:
            with trio.move_on_at(next_look):
                await self._changed.wait()
            self._changed = trio.Event()
            for *_, live in self._open():
                if live.reporter and not _alive(live.reporter):
                    live.must_stop = live.must_stop or "no-report"
            if any(live.must_stop for *_, live in self._open()):
                await self._engine.insist(self._stop_abandoned)
            workspaces = self._engine.state.hosted()
            kept = {run for each in workspaces for run in each.progress.runs}
            self._live = {run: live for run, live in self._live.items() if run in kept}
            self.on_change([each.id for each in workspaces if each.progress.runs])
            next_look = trio.current_time() + self._seconds_to_next_look()
            await trio.sleep(_PAUSE_SECONDS)

    def _stop_abandoned(self, tx: Transaction) -> None:
        for workspace, run, live in list(self._open()):
            if live.must_stop:
                runs.stop_run(tx, workspace, run, live.tick, live.must_stop)

    def _seconds_to_next_look(self) -> float:
        now, seconds = self._engine.now(), math.inf
        for *_, live in self._open():
            if live.reporter:
                seconds = min(seconds, _REPORTER_CHECK_SECONDS)
            if (stale_at := live.tick.stale_at) and stale_at > now:
                seconds = min(seconds, (stale_at - now) / 1000)
        return seconds


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)


def _unknown(run: str) -> NotFound:
    return NotFound(f'Unknown progress run "{run[:60]}".')
