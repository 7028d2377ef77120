"""Lanes and merge slots in words, for both people and models."""

import shlex
from typing import Any

from hive.domain.wording import numbers

Json = dict[str, Any]


def lane_line(lane: Json) -> str:
    name = f' "{lane["name"]}"' if lane["name"] else ""
    return f"{lane['id']}{name} is {lane['state']}: {pair(lane)}; {card_states(lane)}"


def pair(lane: Json) -> str:
    reviewer = lane["reviewer"]["name"] if lane["reviewer"] else "nobody"
    return f"{lane['builder']['name']} builds, {reviewer} reviews"


def card_states(lane: Json) -> str:
    return ", ".join(f"#{card['number']} {card_state(card)}" for card in lane["cards"])


def card_state(card: Json) -> str:
    notes = [card["round"] > 1 and f"round {card['round']}", card["blocked"] and "blocked"]
    return " ".join([card["column"], *(f"({each})" for each in notes if each)])


def needs_of(lane: Json) -> list[str]:
    """What a run's agents are asking the user."""
    return [
        f"{agent['statusMessage']}. See `hive agents attach {shlex.quote(agent['name'])}`."
        for agent in lane.get("run", {}).get("agents", [])
        if agent["status"] == "waiting"
    ]


def lane_outcome(reply: Json) -> str:
    lane = reply["lane"]
    terms = f"Up to {lane['rounds']} rounds; wait {lane['waitMinutes']} minutes at a time."
    replaced = reply.get("replaced") and f"It ended {reply['replaced']['id']}."
    parts = [f"{reply['did'].title()}: {lane_line(lane)}.", terms, replaced, reply.get("note")]
    return " ".join(filter(None, parts))


def slot_words(reply: Json) -> str:
    """Any reply of the merge slot's routes."""
    where = f"the merge slot for {reply['branch']}"
    if reply.get("held"):
        words = (
            f"You hold {where}{' (extended)' * reply['extended']}. Release it when you are done."
        )
    elif "held" in reply:
        words = (
            f"Not yours yet: you are number {reply['position']} in line. {_holder(reply['slot'])}"
        )
    elif reply.get("released"):
        words = f"Released {where}." + (f" {reply['next']} has it now." if reply["next"] else "")
    elif reply.get("left") or reply.get("none"):
        words = (
            f"You left the line for {where}."
            if reply.get("left")
            else f"You had no claim on {where}."
        )
    else:
        words = _holder(reply)
    lost = reply.get("lost")
    return f"You lost the slot for {lost['branch']}: {lost['why']}. {words}" if lost else words


def _holder(slot: Json) -> str:
    if (holder := slot["holder"]) is None:
        return f"The merge slot for {slot['branch']} is free."
    cards = f" for {numbers(holder['cards'])}" if holder["cards"] else ""
    waiting = ", ".join(each["name"] for each in slot["waiting"])
    return f"{holder['name']} holds {slot['branch']}{cards}." + (
        f" Waiting: {waiting}." if waiting else ""
    )
