"""Cards in words, for both people and models."""

from typing import Any

from hive.domain.board.model import TITLES
from hive.domain.wording import counted, numbers, ordinal

Json = dict[str, Any]


def change_sentence(change: Json) -> str:
    """From a short reply: what changed, and where the card is now."""
    where = "Archived"
    if change["position"]:
        where = f"{ordinal(change['position'])} of {change['of']} in {TITLES[change['column']]}"
    agent = f", with {change['agent']}" if change["agent"] else ""
    return f"#{change['number']}: {'; '.join(change['changes']) or 'No change'} ({where}{agent})"


def order_sentence(order: Json) -> str:
    return f"{TITLES[order['column']]} now starts with {numbers(order['top'])}."


def flags(row: Json) -> list[str]:
    """What needs attention on a short row."""
    reviewing = row.get("reviewing") or {}
    found = [
        row["blocked"] and f"blocked: {row['blocked']}",
        row["blockedBy"] and f"needs {numbers(row['blockedBy'])}",
        row["stalled"] and f"stalled: {row['stalled']}",
        reviewing and f"{reviewing['name']} is reviewing",
        reviewing.get("stalled"),
    ]
    return [each for each in found if each]


def row_line(row: Json) -> str:
    agent = row["agent"]
    details = [
        agent and f"{agent['name']} ({agent['status']})",
        ", ".join(row["labels"]),
        *flags(row),
        row["comments"] and counted(row["comments"], "comment"),
    ]
    extra = "; ".join(each for each in details if each)
    return f"#{row['number']} [{row['column']}] {row['title']}" + (f" | {extra}" if extra else "")


def facts(card: Json) -> list[tuple[str, str | None]]:
    agent, review = card["agent"], card.get("review")
    return [
        ("Column", TITLES[card["column"]] + (" (archived)" if card["archived"] else "")),
        ("Project", card["project"]),
        ("Agent", agent and f"{agent['name']} ({agent['status']})"),
        ("Reviewer", review and review["agentName"]),
        ("Stalled", card["stalled"] or card.get("reviewStalled")),
        ("Labels", ", ".join(card["labels"])),
        ("Blocked", card["blocked"]),
        ("Depends on", numbers(card["blockedBy"])),
        ("Links", numbers(card["links"])),
        ("Elsewhere", numbers(card.get("elsewhere", []))),
    ]
