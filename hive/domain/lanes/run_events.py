"""The steps of a lane that Hive drives. Each may add a line to the lane's story."""

from hive.domain.conversations.model import Outcome
from hive.domain.lanes.events import LaneEvent
from hive.domain.lanes.model import Lane, MergeStyle, Run, Step
from hive.domain.wording import first_line
from hive.domain.workspace import Workspace
from hive.log.events import Record, event
from hive.log.filters import card_tag


class RunEvent(LaneEvent):
    def tag(self, subject: str) -> str | None:
        return card_tag(card) if (card := vars(self).get("card")) else None

    def change(self, lane: Lane, workspace: Workspace, record: Record) -> None:
        assert lane.run is not None
        if line := self.advance(lane.run, lane, workspace, record):
            lane.run.story.append((record.at, self.kind, line))

    def advance(self, run: Run, lane: Lane, workspace: Workspace, record: Record) -> str | None:
        raise NotImplementedError


@event("lane.run_started", text=("check",))
class RunStarted(LaneEvent):
    lane: str
    check: str | None
    merge: MergeStyle | None
    base: str | None
    passed: list[int]

    def change(self, lane: Lane, workspace: Workspace, record: Record) -> None:
        earlier = lane.run
        lane.run = run = Run(self.check, self.merge, self.base, list(self.passed))
        run.since, run.since_at = workspace.revision, record.at
        if earlier:
            run.leftovers, run.started = earlier.leftovers, earlier.started
        if self.passed:
            run.approved = workspace.lanes.approved.get(lane.builder["id"])


@event("lane.stepped", text=("feedback",))
class Stepped(RunEvent):
    lane: str
    step: Step
    card: int | None = None
    feedback: str | None = None

    def advance(self, run: Run, lane: Lane, workspace: Workspace, record: Record) -> str | None:
        run.step, run.card, run.feedback, run.paused = self.step, self.card, self.feedback, None
        run.since, run.since_at, run.briefings = workspace.revision, record.at, 0
        run.turn = run.outcome = run.error = None
        reviewer = lane.reviewer["name"] if lane.reviewer else ""
        card = workspace.board.cards.get(self.card or 0)
        if card and (card.blocked or card.column == "hold"):
            return None  # Nobody begins on it: the run pauses.
        return {
            "build": f"#{self.card}: {lane.builder['name']} is building it",
            "check": run.check and f"#{self.card}: running the check",
            "review": f"#{self.card}: {reviewer} is reviewing it",
            "queue": f"Taking the merge slot for {run.base}",
            "merge": f"Merging with {run.base}" + (" and running the check" if run.check else ""),
            "finished": None if run.merge else "Every card has passed, and waits to be merged",
        }.get(self.step)


@event("lane.briefed")
class Briefed(RunEvent):
    """`turn` is null for an agent under `hive agents exec`, which gets a delivery."""

    lane: str
    agent: str
    turn: str | None

    def advance(self, run: Run, lane: Lane, workspace: Workspace, record: Record) -> None:
        # A turn cut short by Hive itself is not held against the agent.
        run.briefings += run.outcome != "interrupted"
        run.turn, run.outcome, run.error = self.turn, None, None
        run.since_at = record.at
        if self.agent not in run.started:
            run.started.append(self.agent)


@event("lane.turn_ended", text=("error",))
class BriefAnswered(RunEvent):
    lane: str
    outcome: Outcome
    error: str | None

    def advance(self, run: Run, lane: Lane, workspace: Workspace, record: Record) -> str | None:
        run.outcome, run.error = self.outcome, self.error
        return "Carrying on after a restart of Hive" if self.outcome == "interrupted" else None


@event("lane.checked")
class Checked(RunEvent):
    lane: str
    card: int | None
    commit: str | None
    leftovers: list[str]

    def advance(self, run: Run, lane: Lane, workspace: Workspace, record: Record) -> None:
        run.checked, run.leftovers = self.commit, self.leftovers


@event("lane.card_passed")
class CardPassed(RunEvent):
    lane: str
    card: int
    commit: str | None

    def advance(self, run: Run, lane: Lane, workspace: Workspace, record: Record) -> str:
        run.passed.append(self.card)
        if self.commit:
            run.approved = workspace.lanes.approved[lane.builder["id"]] = self.commit
        return f"#{self.card} passed"


@event("lane.set_back", text=("why",))
class SetBack(RunEvent):
    """A failed review, check or merge. Each uses one of the card's rounds."""

    lane: str
    card: int
    why: str

    def advance(self, run: Run, lane: Lane, workspace: Workspace, record: Record) -> str:
        run.setbacks[self.card] = run.setbacks.get(self.card, 0) + 1
        run.passed = [number for number in run.passed if number != self.card]
        return f"#{self.card} goes back: {first_line(self.why, 200)}"


@event("lane.merge_prepared")
class MergePrepared(RunEvent):
    lane: str
    commit: str

    def advance(self, run: Run, lane: Lane, workspace: Workspace, record: Record) -> None:
        run.candidate = self.commit


@event("lane.paused", text=("reason",))
class RunPaused(RunEvent):
    lane: str
    reason: str

    def advance(self, run: Run, lane: Lane, workspace: Workspace, record: Record) -> str:
        run.paused = self.reason
        return f"Paused: {self.reason}"


@event("lane.resumed")
class RunResumed(RunEvent):
    lane: str

    def advance(self, run: Run, lane: Lane, workspace: Workspace, record: Record) -> str:
        run.paused = run.turn = run.outcome = run.error = None
        run.briefings, run.since_at = 0, record.at
        run.setbacks.clear()
        return "Resumed"
