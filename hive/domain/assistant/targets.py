"""What an action was about. A name that Hive does not know is never repeated."""

from contextlib import suppress
from typing import Any

from hive.domain.agents.model import Agent
from hive.domain.board.model import COLUMNS, Card
from hive.domain.lanes.model import Lane
from hive.domain.requests import card_number
from hive.domain.settings.catalog import find_setting
from hive.domain.workspace import Workspace
from hive.errors import HiveError

Json = dict[str, Any]


def of_agent(workspace: Workspace, agent: Agent) -> Json:
    return {"project": workspace.project_name(agent.project), "agent": _member(agent)}


def of_card(workspace: Workspace, card: Card) -> Json:
    found: Json = {"card": card.number, "column": card.column}
    if agent := workspace.agents.get(card.agent or ""):
        return found | of_agent(workspace, agent)
    return found | ({"project": workspace.project_name(card.project)} if card.project else {})


def of_lane(workspace: Workspace, lane: Lane, *, joining: bool = False) -> Json:
    member = (joining and lane.reviewer) or lane.builder
    return {
        "lane": lane.id,
        "project": workspace.project_name(lane.project),
        "cards": list(lane.cards),
        "agent": {"id": member["id"], "name": member["name"]},
    }


def named_in(workspace: Workspace, kind: str, given: Json) -> Json:
    """`given` is a request's body and path, which may be wrong in any way."""
    if kind == "setting":
        with suppress(HiveError):
            return {"settingId": find_setting(given["id"]).id}
        return {}
    if kind == "lane-end":
        lane = workspace.lanes.get(given["lane"].lower())
        return of_lane(workspace, lane) if lane else {}
    found: Json = {}
    if card := find_card(workspace, given.get("number") or given.get("card")):
        found = {"card": card.number} if kind == "message-agent" else of_card(workspace, card)
    listed = given.get("numbers") or given.get("cards")
    if isinstance(listed, list):
        cards = (find_card(workspace, each) for each in listed[:500])
        found["cards"] = [each.number for each in cards if each]
    if kind == "reorder-tasks" and (column := str(given.get("column")).lower()) in COLUMNS:
        found["column"] = column
    where = found.get("project") or str(given.get("project", "")).rpartition("/")[2]
    if project := workspace.find_project(where):
        found["project"] = project.name
        field = {"hand-over": "from", "lane-start": "builder", "lane-join": "reviewer"}
        for target, name in (("agent", field.get(kind, "agent")), ("toAgent", "to")):
            if agent := workspace.find_agent(project.id, str(given.get(name, ""))):
                found[target] = _member(agent)
    return found


def find_card(workspace: Workspace, given: object) -> Card | None:
    with suppress(HiveError):
        return workspace.board.cards.get(card_number(str(given)))
    return None


def _member(agent: Agent) -> Json:
    return {"id": agent.id, "name": agent.name}
