from typing import Any

from hive.domain.merge_slots.model import Claim, Slot
from hive.domain.wording import numbers
from hive.domain.workspace import Workspace

Json = dict[str, Any]


def slot_view(workspace: Workspace, slot: Slot) -> Json:
    holder = slot.holder
    return {
        "project": workspace.projects[slot.project].path,
        "branch": slot.branch,
        "holder": holder
        and _claim(workspace, holder) | {"until": holder.until, "taken": holder.taken},
        "waiting": [_claim(workspace, each) for each in slot.line],
    }


def claim_reply(workspace: Workspace, slot: Slot, agent: str, extended: bool) -> Json:
    view = slot_view(workspace, slot)
    if slot.holder and slot.held_by(agent) and slot.holder.taken:
        reply: Json = {"held": True, "until": slot.holder.until, "extended": extended}
    else:
        places = (place for place, each in enumerate(slot.line, 1) if each.owner == agent)
        reply = {"held": False, "position": next(places, 0), "holder": view["holder"]}
    return reply | {"branch": slot.branch, "slot": view}


def slot_status(workspace: Workspace, agent: str) -> str | None:
    """An agent's part in a merge slot, in Hive's own words."""
    for slot in workspace.merge_slots.involving(agent):
        assert slot.holder is not None
        cards = f" {numbers(slot.holder.cards)}" if slot.holder.cards else ""
        if slot.held_by(agent):
            return f"Merging{cards} into {slot.branch}"
        return f"Waiting for the merge slot ({slot.holder.name} is merging{cards})"
    return None


def _claim(workspace: Workspace, claim: Claim) -> Json:
    kind = "agent" if claim.owner in workspace.agents else "user"
    return {"kind": kind, "name": claim.name, "cards": claim.cards, "since": claim.since}
