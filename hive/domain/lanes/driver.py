"""The process manager of `hive lanes run`: from where a lane is, what happens next.

It only reads state and emits events, so it can be asked again at any time, also after a crash.
The steps that need git or the check are the runtime's, which reports back through here.
"""

from collections.abc import Callable
from dataclasses import dataclass

from hive.domain.agents.assignments import hand_over
from hive.domain.agents.model import Agent
from hive.domain.agents.sessions import end_session
from hive.domain.board import reviews
from hive.domain.board.editing import change_card
from hive.domain.board.events import ReviewStarted
from hive.domain.board.journal import Entry, entries_since
from hive.domain.board.model import TITLES, Card
from hive.domain.board.requests import CardChange
from hive.domain.board.views import latest_comment
from hive.domain.lanes import briefs
from hive.domain.lanes.decisions import close_lane
from hive.domain.lanes.events import LaneMerged
from hive.domain.lanes.model import Lane, Run, Step
from hive.domain.lanes.run_control import pause
from hive.domain.lanes.run_events import (
    Briefed,
    CardPassed,
    Checked,
    MergePrepared,
    SetBack,
    Stepped,
)
from hive.domain.lanes.views import live_card
from hive.domain.merge_slots.decisions import leave_all, queue
from hive.domain.merge_slots.events import SlotQueued
from hive.domain.notifications import notify
from hive.domain.transaction import Transaction
from hive.domain.wording import counted, cut, first_line, numbers
from hive.domain.workspace import Workspace
from hive.log.events import Event

RUNTIME_STEPS: tuple[Step, ...] = ("prepare", "check", "merge", "land")
MOST_BRIEFINGS = 3


@dataclass(frozen=True)
class Driver:
    tx: Transaction
    workspace: Workspace
    lane: Lane
    run: Run

    def advance(self) -> None:
        """Take every step that needs nothing from outside."""
        revision = None
        while revision != self.workspace.revision and self.lane.driven and not self.run.paused:
            revision = self.workspace.revision
            if self.run.step == "queue":
                self._queue()
            elif self.run.step in ("build", "review"):
                self._work()

    def next_card(self) -> None:
        cards = self._cards()
        if left := [card for card in cards if card.number not in self.run.passed]:
            self._step("build", left[0].number)
        elif not cards:
            close_lane(self.tx, self.workspace, self.lane, "abandoned (its cards are gone)")
        elif self.run.merge:
            self._step("queue")
        else:
            self._step("finished")
            self._tell(f"{numbers(card.number for card in cards)} passed review")

    def checked(self, commit: str | None, leftovers: list[str], problem: str | None) -> None:
        self._emit(Checked(self.lane.id, self.run.card, commit, leftovers))
        if problem:
            self.set_back(problem)
        else:
            self._step("review", self.run.card)

    def set_back(self, why: str, card: Card | None = None, *, comment: bool = True) -> None:
        """Send a card back to its builder: by default the current one, or at the merge the last."""
        card = card or self._card() or next(reversed(self._cards()), None)
        if card is None:
            self.next_card()
            return
        leave_all(self.tx, self.workspace, self.lane.id)
        self._emit(SetBack(self.lane.id, card.number, first_line(why, 300)))
        if comment:
            self._change(card, CardChange(comment=cut(why, 20_000)))
        if (rounds := self.run.setbacks[card.number]) >= self.lane.rounds:
            reason = f"Still not through after {counted(rounds, 'round')}: {first_line(why, 300)}"
            self._change(card, CardChange(blocked=reason))
        self._step("build", card.number, why)

    def review_again(self) -> None:
        """The branch has commits that no review has seen."""
        self.set_back("The branch has commits that came after its last review.")
        if self.run.step == "build" and (card := self._card()) and not card.blocked:
            self._step("check", card.number)

    def merge_prepared(self, commit: str) -> None:
        if not self._send_back_withdrawn():
            self._emit(MergePrepared(self.lane.id, commit))
            self._step("land")

    def base_moved(self) -> None:
        self._step("merge")

    def merged(self, commit: str | None) -> None:
        """With no commit, the base had all of the work already."""
        if commit:
            self._emit(LaneMerged(self.lane.id, commit))
        cards = self._cards()
        for card in cards:
            self._change(card, CardChange(column="done"))
        if self.lane.ended_at is None:
            self._step("finished")
            close_lane(self.tx, self.workspace, self.lane, None)
        self._tell(f"{numbers(card.number for card in cards)} merged")

    def pause(self, reason: str) -> None:
        pause(self.tx, self.workspace, self.lane, reason)

    def _work(self) -> None:
        card = self._card()
        if card is None:
            self.next_card()
            return
        entries = entries_since(card, self.run.since)
        # The builder's own word passes nothing.
        judged = [each for each in entries if each.actor not in (self.lane.builder["id"], "hive")]
        if any(each.detail in ("passed", "done") for each in judged):
            self._passed(card)
        elif self.run.step == "review" and any(
            each.detail in ("failed", "doing", "todo") for each in judged
        ):
            comment = (
                latest_comment(card) if any(each.kind == "comment" for each in judged) else None
            )
            findings = comment["text"] if comment else "The reviewer left no findings."
            self.set_back(f"It failed review: {findings}", comment=False)
        elif card.column == "hold":
            self.pause(f"#{card.number} was put On Hold.")
        elif card.blocked:
            self.pause(f"#{card.number} is blocked: {card.blocked}")
        elif self.run.step == "review":
            assert self.lane.reviewer is not None
            self._ask(self.workspace.agents[self.lane.reviewer["id"]], card, self._brief_reviewer)
        elif self._built(entries):
            self._step("check", card.number)
        elif self.run.outcome != "completed":
            self._ask(self._builder, card, self._brief_builder)

    def _built(self, entries: list[Entry]) -> bool:
        offered = any(each.detail == "review" and each.actor != "hive" for each in entries)
        if self.run.turn is None:
            return offered
        if self.run.outcome == "completed":
            return offered or not self._still_at_it(self._builder)
        return offered and self.run.outcome == "interrupted"

    def _still_at_it(self, agent: Agent) -> bool:
        """Its turn has ended, but a background task or another turn may yet change its work."""
        conversation = self.tx.state.conversations.get(agent.conversation or "")
        return bool(agent.background_tasks or (conversation and conversation.busy))

    def _ask(self, agent: Agent, card: Card, brief: Callable[[Agent, Card], str]) -> None:
        run = self.run
        if run.briefings and run.outcome is None:
            if run.turn is None and not agent.external:
                self.pause(f"{agent.name}'s `hive agents exec` ended while on #{card.number}.")
        elif run.outcome == "completed" and agent.background_tasks:
            return
        elif run.outcome == "stopped":
            self.pause(f"{agent.name} was stopped while on #{card.number}.")
        elif run.outcome == "signin":
            end_session(self.tx, self.workspace, agent)
            self.pause(f"{agent.name} needs you to sign in: {run.error}")
        elif run.briefings >= MOST_BRIEFINGS and run.outcome != "interrupted":
            why = run.error or "it gave no verdict."
            self.pause(f"{agent.name} was asked {run.briefings} times about #{card.number}: {why}")
        elif agent.session or agent.worktree is None or agent.worktree.ready:
            text, resume = brief(agent, card), agent.id in run.started
            turn = hand_over(self.tx, self.workspace, agent, text, card.number, resume=resume)
            self._emit(Briefed(self.lane.id, agent.id, turn))

    def _brief_builder(self, builder: Agent, card: Card) -> str:
        self._change(card, CardChange(column="doing", agent=builder.id))
        return briefs.for_builder(self.workspace, self.run, card, builder)

    def _brief_reviewer(self, reviewer: Agent, card: Card) -> str:
        self._change(card, CardChange(column="review"))
        if not (card.review and card.review.agent == reviewer.id):
            started = ReviewStarted(card.number, reviewer.id, reviewer.name, card.reviewer)
            self._emit(*reviews.stopped(card), started)
        return briefs.for_reviewer(self.workspace, self.run, card, self._builder)

    def _passed(self, card: Card) -> None:
        # Done means merged, so a reviewer that moved it there was early.
        if card.column != "done" or self.run.merge:
            self._change(card, CardChange(column="passed"))
        self._emit(CardPassed(self.lane.id, card.number, self.run.checked))
        self.next_card()

    def _queue(self) -> None:
        lane, base = self.lane, self.run.base or ""
        slot = self.workspace.merge_slots.get(lane.project, base)
        if self._send_back_withdrawn():
            return
        if slot.held_by(lane.id):
            self._step("merge")
        elif slot.claim_of(lane.id) is None:
            queued = SlotQueued(
                lane.project, base, lane.id, f"Hive ({lane.id})", lane.cards[:20], None
            )
            queue(self.tx, self.workspace, queued)

    def _send_back_withdrawn(self) -> bool:
        """Taking a card out of Passed withdraws its pass, so it must not be merged as it is."""
        card = next((each for each in self._cards() if each.column not in ("passed", "done")), None)
        if card:
            why = f"It was moved to {TITLES[card.column]} after it passed."
            self.set_back(why, card, comment=False)
        return card is not None

    @property
    def _builder(self) -> Agent:
        return self.workspace.agents[self.lane.builder["id"]]

    def _card(self) -> Card | None:
        return live_card(self.workspace, self.lane, self.run.card or 0)

    def _cards(self) -> list[Card]:
        found = (live_card(self.workspace, self.lane, number) for number in self.lane.cards)
        return [card for card in found if card]

    def _step(self, step: Step, card: int | None = None, feedback: str | None = None) -> None:
        self._emit(Stepped(self.lane.id, step, card, feedback))

    def _change(self, card: Card, change: CardChange) -> None:
        self._emit(*change_card(self.workspace, self.tx.caller, card.number, change))

    def _tell(self, what: str) -> None:
        title, lane = f"{self.lane.id}: {what}", self.lane
        notify(self.tx, title, None, "success", workspace=self.workspace.id, project=lane.project)

    def _emit(self, *events: Event) -> None:
        self.tx.emit(self.workspace.id, *events)
