from typing import Any

from hive.domain.agents.status import status_message, status_of
from hive.domain.board.model import Card
from hive.domain.callers import Caller
from hive.domain.lanes.model import Lane, LaneCard, Run
from hive.domain.merge_slots.views import slot_status
from hive.domain.workspace import Workspace
from hive.times import DAY, HOUR, millis

Json = dict[str, Any]

FINISHED = ("passed", "done", "gone")


def live_card(workspace: Workspace, lane: Lane, number: int) -> Card | None:
    card = workspace.board.cards.get(number)
    return card if card and not card.archived and card.project == lane.project else None


def lane_cards(workspace: Workspace, lane: Lane) -> list[LaneCard]:
    if lane.ended_at:
        return lane.final
    return [_lane_card(number, live_card(workspace, lane, number)) for number in lane.cards]


def listed_lanes(
    workspace: Workspace, project: str | None, everything: bool, now: int
) -> list[Lane]:
    def listed(lane: Lane) -> bool:
        if lane.ended_at is None:
            return True
        age = now - millis(lane.ended_at)
        return age < DAY if everything else age < HOUR and not lane.superseded

    return [
        each for each in workspace.lanes.every() if project in (None, each.project) and listed(each)
    ]


def lane_view(workspace: Workspace, caller: Caller, lane: Lane) -> Json:
    cards = lane_cards(workspace, lane)
    left = [each for each in cards if each["column"] not in FINISHED]
    worked = [each for each in left if each["column"] in ("doing", "review")]
    blocked = bool(left and left[0]["blocked"] and all(each is left[0] for each in worked))
    doing = [each for each in worked if each["column"] == "doing" and not each["blocked"]]
    current = [*doing, *(each for each in worked if each["column"] == "review"), *left]
    if lane.ended_at:
        state = "abandoned" if lane.abandoned else "ended"
    else:
        state = "paused" if blocked or (lane.run and lane.run.paused) else "active"
    view: Json = {
        "id": lane.id,
        "project": workspace.project_name(lane.project),
        "name": lane.name,
        "builder": lane.builder,
        "reviewer": lane.reviewer,
        "cards": cards,
        "current": current[0]["number"] if current else None,
        "state": state,
        "pausedOn": left[0]["number"] if state == "paused" and left else None,
        "rounds": lane.rounds,
        "waitMinutes": lane.wait_minutes,
        "startedBy": lane.started_by,
        "startedAt": lane.started_at,
        "updatedAt": lane.updated_at,
        "endedAt": lane.ended_at,
        "mergeCommit": lane.merge_commit,
    }
    return view | {"run": _run_view(workspace, caller, lane, lane.run)} if lane.run else view


def _run_view(workspace: Workspace, caller: Caller, lane: Lane, run: Run) -> Json:
    agents = (workspace.agents[each] for each in lane.members if each in workspace.agents)
    view = {
        "step": run.step,
        "card": run.card,
        "since": run.since_at,
        "paused": run.paused,
        "merge": run.merge,
        "base": run.base,
        "mergeSlot": slot_status(workspace, lane.id),
        "agents": [
            {"name": each.name, "status": status_of(workspace, each)}
            | {"statusMessage": status_message(workspace, each)}
            for each in agents
        ],
    }
    # A command line can hold a secret, and the story quotes it.
    story = [{"at": at, "type": kind, "text": text} for at, kind, text in run.story]
    return view | {"check": run.check, "story": story} if caller.role == "user" else view


def _lane_card(number: int, card: Card | None) -> LaneCard:
    return {
        "number": number,
        "title": card.title if card else None,
        "column": card.column if card else "gone",
        "blocked": card.blocked if card else None,
        "round": card.failures + 1 if card else 1,
        "reviewing": bool(card and card.review),
    }
