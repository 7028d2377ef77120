"""A change that the Assistant asks for: checked, counted and listed in the commit that makes it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from hive.domain.agents.events import AgentAdded
from hive.domain.assistant import targets
from hive.domain.assistant.activity import record_action, short_reason
from hive.domain.assistant.control import require_budget, require_control
from hive.domain.assistant.events import ChangesCounted
from hive.domain.board.events import CardEvent
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import HiveError

Json = dict[str, Any]
T = TypeVar("T")


@dataclass(slots=True)
class Attempt:
    workspace: str
    kind: str
    given: Json
    """The request's body and path."""
    counted: bool = False
    """A request is one change, though it may take two commands."""

    def check(self, state: State) -> None:
        require_control(state, self.kind)
        if not self.counted:
            require_budget(state.workspaces[self.workspace])

    def carry_out(self, tx: Transaction, decide: Callable[[Transaction], T]) -> T:
        self.check(tx.state)
        result, workspace = decide(tx), tx.state.workspaces[self.workspace]
        self._list(tx, workspace, result)
        if not self.counted:
            tx.emit(workspace.id, ChangesCounted(workspace.assistance.changes + 1))
            self.counted = True
        return result

    def refuse(self, tx: Transaction, error: HiveError) -> None:
        workspace = tx.state.workspaces[self.workspace]
        named = targets.named_in(workspace, self.kind, self.given)
        record_action(tx, workspace, self.kind, named, error=short_reason(error), detail=str(error))

    def _list(self, tx: Transaction, workspace: Workspace, result: Any) -> None:
        kind, cards = self.kind, workspace.board.cards
        events = [record.event for record in tx.records]
        added = next((each for each in events if isinstance(each, AgentAdded)), None)
        if added:
            agent = workspace.agents[added.agent]
            record_action(tx, workspace, "add-agent", targets.of_agent(workspace, agent))
            if not any(isinstance(each, CardEvent) for each in events):
                return
        named = targets.named_in(workspace, kind, self.given)
        match kind:
            case "setting" | "deactivate-project":
                return  # The first is listed with its values, and the second only if refused.
            case "update-tasks":
                self._list_batch(tx, workspace, named["cards"], result)
                return
            case "create-task":
                named = targets.of_card(workspace, cards[result])
            case "start-task" | "update-task":
                named = targets.of_card(workspace, cards[named["card"]])
            case "create-project":
                named = {"project": workspace.project_name(result)}
            case "lane-start" | "lane-join" if lane := workspace.lanes.get(result["lane"]):
                named = targets.of_lane(workspace, lane, joining=kind == "lane-join")
            case "update-agent" | "start-agent":
                named = targets.of_agent(workspace, workspace.agents[result[1]])
        record_action(tx, workspace, kind, named)

    def _list_batch(
        self, tx: Transaction, workspace: Workspace, known: list[int], refused: list[Json]
    ) -> None:
        errors = {each["number"]: each["error"] for each in refused}
        for number in dict.fromkeys([*known, *errors]):
            card, why = workspace.board.cards.get(number), errors.get(number)
            named = (targets.of_card(workspace, card) if card else {}) | {"cards": known}
            record_action(tx, workspace, self.kind, named, error=why and "Refused", detail=why)
