"""Keeps each driven lane going: asks the driver after every change, and runs its git steps."""

from functools import partial

import trio

from hive.domain.lanes.driver import RUNTIME_STEPS, Driver
from hive.domain.lanes.model import Lane
from hive.domain.lanes.run_control import too_slow
from hive.domain.lanes.run_events import RunResumed, RunStarted
from hive.domain.lanes.views import live_card
from hive.domain.transaction import Transaction
from hive.domain.wording import numbers
from hive.engine.engine import Engine
from hive.log.events import Record
from hive.log.filters import card_tag
from hive.runtime.faults import explain
from hive.runtime.lane_steps import LaneSteps, Report
from hive.runtime.worktrees import Worktrees


def lane_topics(lane: Lane) -> list[str]:
    return ["lane", "session", "slot", "worktree", "watch", *map(card_tag, lane.cards)]


class LaneRuns:
    def __init__(
        self, engine: Engine, worktrees: Worktrees, stopping: trio.Event, nursery: trio.Nursery
    ) -> None:
        self._engine = engine
        self._worktrees = worktrees
        self._stopping = stopping
        self._nursery = nursery
        self._driving: set[str] = set()
        engine.listen(self._committed)
        for workspace in engine.state.hosted():
            for lane in workspace.lanes.running.values():
                if lane.driven:
                    self._start(workspace.id, lane.id)

    def _committed(self, records: list[Record]) -> None:
        for record in records:
            if isinstance(record.event, RunStarted | RunResumed):
                self._start(record.subject, record.event.lane)

    def _start(self, workspace: str, lane: str) -> None:
        if lane not in self._driving:
            self._driving.add(lane)
            self._nursery.start_soon(self._drive, workspace, lane)

    def _lane(self, workspace: str, lane: str) -> Lane | None:
        found = self._engine.state.workspaces[workspace]
        return found.lanes.get(lane) if self._engine.state.hosts(found) else None

    async def _drive(self, workspace: str, lane_id: str) -> None:
        try:
            while (
                (lane := self._lane(workspace, lane_id))
                and lane.driven
                and not self._stopping.is_set()
            ):
                try:
                    await self._one_step(workspace, lane_id)
                except Exception as error:
                    reason = explain(error)
                    await self._report(
                        workspace, lane_id, None, partial(Driver.pause, reason=reason)
                    )
        finally:
            self._driving.remove(lane_id)

    async def _one_step(self, workspace: str, lane_id: str) -> None:
        seen = await self._report(workspace, lane_id, None, Driver.advance)
        lane = self._lane(workspace, lane_id)
        if not (lane and lane.run and lane.driven):
            return
        run, since = lane.run, lane.run.since
        if run.paused or run.step not in RUNTIME_STEPS:
            await self._engine.until(
                lane_topics(lane),
                lambda: self._engine.state.workspaces[workspace].revision != seen or None,
            )
            return
        step = getattr(self._steps(workspace, lane), run.step)
        if run.step == "land":
            # Once the base may have moved, the cards must follow, whatever became of the lane.
            await self._report(workspace, lane_id, since, await step(), even_if_ended=True)
            return
        async with trio.open_nursery() as nursery:
            nursery.start_soon(
                self._cancel_if_overtaken, workspace, lane_id, since, nursery.cancel_scope
            )
            report: Report = partial(Driver.pause, reason=too_slow(lane, run))
            with trio.move_on_after(lane.wait_minutes * 60):
                report = await step()
            await self._report(workspace, lane_id, since, report)
            nursery.cancel_scope.cancel()

    async def _cancel_if_overtaken(
        self, workspace: str, lane_id: str, since: int, scope: trio.CancelScope
    ) -> None:
        def overtaken() -> bool | None:
            lane = self._lane(workspace, lane_id)
            current = (
                lane
                and lane.run
                and lane.driven
                and not lane.run.paused
                and lane.run.since == since
            )
            return None if current else True

        await self._engine.until(["lane"], overtaken)
        scope.cancel()

    async def _report(
        self,
        workspace_id: str,
        lane_id: str,
        since: int | None,
        report: Report,
        *,
        even_if_ended: bool = False,
    ) -> int:
        """Tell the driver, if the lane is still at that step. Gives the revision that it saw."""

        def tell(tx: Transaction) -> int:
            workspace, lane = tx.state.workspaces[workspace_id], self._lane(workspace_id, lane_id)
            if (
                lane
                and (run := lane.run)
                and since in (None, run.since)
                and not self._stopping.is_set()
            ):
                landed = even_if_ended and report is not Driver.base_moved
                if landed or (lane.driven and not run.paused):
                    report(Driver(tx, workspace, lane, run))
            return workspace.revision

        return await self._engine.insist(tell)

    def _steps(self, workspace_id: str, lane: Lane) -> LaneSteps:
        assert lane.run is not None
        workspace = self._engine.state.workspaces[workspace_id]
        builder = workspace.agents[lane.builder["id"]]
        cards = [card for number in lane.cards if (card := live_card(workspace, lane, number))]
        titles = "\n".join(f"- #{card.number} {card.title}".replace("\0", "") for card in cards)
        message = f"Merge {numbers(card.number for card in cards)} from {builder.name}\n\n{titles}"
        return LaneSteps(
            self._worktrees.git(workspace_id, lane.project), builder.worktree, lane.run, message
        )
